"""Makes `check`'s report: a site's facts, their conflicts, and the scores of its visits."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from edge_agent.config import Config
from edge_agent.evaluation.visits import Outcome, play_visits, read_visits, summarise
from edge_agent.facts.reading import SourcedFact, read_facts
from edge_agent.runtime.chat import Chat
from edge_agent.runtime.components import load_knowledge
from edge_agent.understanding.contents import hours_of
from edge_agent.understanding.names import subject_of
from edge_agent.understanding.review import conflicts

FORMAT = 1


def _fact(sourced: SourcedFact) -> dict[str, Any]:
    fact, hours = sourced.fact, hours_of(sourced.fact)
    understood = {"label": subject_of(fact), "hours": str(hours) if hours else None}
    return fact.model_dump() | understood | {"origin": sourced.origin}


def _scores(outcomes: Sequence[Outcome]) -> dict[str, Any]:
    kinds: dict[str, dict[str, int]] = {}
    for each in outcomes:
        row = kinds.setdefault(each.turn.kind or "other", {"count": 0, "of": 0})
        row["count"] += each.right
        row["of"] += 1
    turns = [
        {"visit": each.visit, **each.turn.model_dump(exclude_none=True)}
        | {"reply": each.reply["text"], "basis": each.reply["basis"]}
        | {"asked_back": each.asked_back, "right": each.right, "wrong_fact": each.wrong_fact}
        for each in outcomes
    ]
    scores = {name: {"count": count, "of": of} for name, (count, of) in summarise(outcomes).items()}
    return {"scores": scores, "kinds": kinds, "turns": turns}


def check_site(config: Config, visits_file: Path | None) -> dict[str, Any]:
    """Return the report as plain data. A conflict names its facts by their places in `facts`."""
    sourced, visits = read_facts(config.site), visits_file and read_visits(visits_file)
    facts, knowledge = [each.fact for each in sourced], load_knowledge(config)
    chat = Chat(config, knowledge)
    found = conflicts(facts, knowledge.embed([fact.text for fact in facts]))
    report = {
        "format": FORMAT,
        "facts": [_fact(each) for each in sourced],
        "conflicts": [{"kind": each.kind, "facts": [each.first, each.second]} for each in found],
    }
    return report | (_scores(list(play_visits(chat, visits, config.site.zone))) if visits else {})
