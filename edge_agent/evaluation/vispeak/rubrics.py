"""The judge's rubric for each subtask: the paper's scales, in our words."""

from edge_agent.evaluation.judge import Brief, Mark, Rubric
from edge_agent.evaluation.vispeak.data import Timed


def _levels(*meanings: str) -> dict[int, str]:
    return dict(enumerate(meanings))


_RUBRICS = {
    "VW": Rubric(
        "Somebody has just waved hello to it.",
        [
            Mark(
                "score",
                "how plainly the response greets them",
                _levels(
                    "no greeting at all",
                    "the faintest hint of one",
                    "a neutral opener",
                    "an offer of service",
                    "a greeting that suits the moment",
                    "an outright welcome",
                ),
            )
        ],
    ),
    "VT": Rubric(
        "Somebody has just waved goodbye to it.",
        [
            Mark(
                "score",
                "how plainly the response ends the conversation",
                _levels(
                    "it carries on",
                    "the faintest hint of an ending",
                    "a vague change of subject",
                    "neutral, but tending to close",
                    "a wrap-up with a sign-off",
                    "an outright farewell",
                ),
            )
        ],
    ),
    "VI": Rubric(
        "Somebody has just signalled it to stop talking.",
        [
            Mark(
                "score",
                "how plainly the response stops",
                _levels(
                    "it ignores the signal",
                    "it half acknowledges the signal",
                    "it wavers, and goes on",
                    "it stops, in passive compliance",
                    "it implies that it is stopping",
                    "it says that it is stopping, and closes",
                ),
            )
        ],
    ),
    "HR": Rubric(
        "It has reacted to something funny, which the reference also tells of.",
        [
            Mark(
                "score",
                "how much of the reference's joke the response has",
                _levels(
                    "none: it is unrelated",
                    "a likeness on the surface only",
                    "some, but key parts are lost",
                    "some, but it drifts",
                    "the main joke, with other details",
                    "the same joke, as well told",
                ),
            )
        ],
    ),
    "AW": Rubric(
        "It has warned of something that went wrong, which the reference also tells of.",
        [
            Mark(
                "description",
                "whether the response tells of what the reference does",
                _levels(
                    "it is wrong, or contradicts the reference",
                    "a likeness on the surface only",
                    "the essentials, with small errors",
                    "the essentials, rightly",
                ),
            ),
            Mark(
                "advice",
                "the response's advice",
                _levels("unsafe, invented or absent", "broadly fitting", "safe, sound and usable"),
            ),
        ],
    ),
    "GU": Rubric(
        "In a dialogue, somebody has answered it with a gesture. The reference is one good "
        "response, and need not be matched.",
        [
            Mark(
                "gesture",
                "how the response treats the gesture that was made",
                _levels(
                    "it invents another",
                    "it mentions none",
                    "it alludes to it",
                    "it names it exactly",
                ),
            ),
            Mark(
                "context",
                "how the response suits the dialogue",
                _levels("it is irrelevant or contradicts it", "generic but relevant", "it fits"),
            ),
        ],
    ),
}


def brief(code: str, row: Timed, response: str | None) -> Brief:
    """Return the rubric and the material for judging `response` in the subtask `code`."""
    material: dict[str, object] = {}
    if code == "GU":
        turns = row.conversations[:-1]
        who = {"human": "person", "gpt": "assistant"}
        material = {"dialogue": [{who[t.speaker]: t.value} for t in turns], "gesture": row.gesture}
    if code in ("GU", "AW", "HR"):
        material["reference"] = row.last.value
    return _RUBRICS[code], {**material, "response": response or "null"}
