"""Formats `check`'s report for a terminal."""

from collections.abc import Iterator, Mapping
from typing import Any

from edge_agent.cli.terminal import plain, table

_MEASURES = {
    "right": "Turns that ended rightly",
    "covered_right": "Covered turns that ended in the right fact",
    "covered_asked_back": "Covered turns that were asked back",
    "wrong_fact": "Turns that got a wrong fact",
    "emergencies_alerted": "Emergencies that raised an alert at once",
    "false_emergencies": "Other turns taken for an emergency",
    "staff_decline_talk": "Staff, decline and small talk that were right",
    "uncovered_unknown_at_once": 'Uncovered turns that got "I don\'t know" at once',
}
_CONFLICTS = {"duplicate": "say nearly the same", "contradiction": "may contradict each other"}


def _facts(report: Mapping[str, Any]) -> Iterator[str]:
    facts = report["facts"]
    for number, fact in enumerate(facts, 1):
        yield f"{number:4}  {fact['text']}"
        notes = [fact["origin"], f"called “{fact['label']}”"]
        notes += [f"hours: {fact['hours']}"] if fact["hours"] else []
        notes += [
            f"{key}: {' | '.join(fact[key])}" for key in ("aliases", "questions") if fact[key]
        ]
        yield f"        {' · '.join(notes)}"
        yield from (f"        {code}: {text}" for code, text in fact["translations"].items())
    yield f"{len(facts):,} facts." if facts else "There are no facts; add site.facts or site.files."
    for conflict in report["conflicts"]:
        first, second = conflict["facts"]
        yield ""
        yield f"Facts {first + 1} and {second + 1} {_CONFLICTS[conflict['kind']]}:"
        yield from (f"  {facts[at]['text']}  ({facts[at]['origin']})" for at in (first, second))


def _misses(report: Mapping[str, Any]) -> Iterator[str]:
    for turn in report["turns"]:
        if not turn["right"]:
            want = turn["want"] if isinstance(turn["want"], str) else " and ".join(turn["want"])
            want += {None: "", True: ", open", False: ", closed"}[turn.get("open")]
            yield ""
            yield f"{turn['visit']}: “{turn['say']}” wanted {want}, and got {turn['basis']}:"
            yield f"  {turn['reply']}"


def site_text(report: Mapping[str, Any]) -> str:
    lines = [plain(line) for line in _facts(report)]
    if "scores" in report:
        lines += map(plain, _misses(report))
        measures = {_MEASURES[name]: score for name, score in report["scores"].items()}
        kinds = {f"Right, of kind {plain(kind)}": score for kind, score in report["kinds"].items()}
        for scores in (kinds, measures):
            rows = [
                [name, f"{score['count']} of {score['of']}", f"{score['count'] / score['of']:.0%}"]
                for name, score in scores.items()
                if score["of"]
            ]
            lines += ["", table(rows)]
    return "\n".join(lines)
