"""Names facts in a few words each, so that the kiosk can ask which one is meant."""

import re
from collections.abc import Mapping, Sequence

from edge_agent.config.site import Fact
from edge_agent.understanding.contents import contents_of

_MOST_WORDS = 7
_OPENING = re.compile(
    r"^(there (is|are)|we (have|offer|sell)|you can|please|for|to|in|if)\s+", re.I
)
_PREDICATE = re.compile(
    r"[:;,.!?](\s|$)|\s[-\u2013\u2014]\s|\s(is|are|was|can|cannot|may|must|will|has|have|costs?|"
    r"opens?|closes?|runs?|leaves?|starts?|sells?|serves?|takes?|go|goes|stands?|departs?|lasts?|"
    r"offers?|needs?|begins?|meets?|gets?|works?)\s",
    re.I,
)
_JOINT = re.compile(r"(in|on|at|by|from|to|for|of|with|and|or|the|a|an|near|beside)$", re.I)


def subject_of(fact: Fact) -> str:
    """Return the operator's label, or else the words before the fact's first verb."""
    if fact.label:
        return fact.label
    text = _OPENING.sub("", fact.text)
    ends = (found.start() for found in _PREDICATE.finditer(text))
    # "Dr." and "St." end no subject.
    end = next((at for at in ends if not re.search(r"\b[A-Z][a-z]?$|^\w?\w$", text[:at])), None)
    words = text[:end].split() or fact.text.split()
    if len(words) > _MOST_WORDS:
        joints = [at for at in range(2, _MOST_WORDS + 1) if _JOINT.match(words[at])]
        words = words[: max(joints, default=_MOST_WORDS)]
    while len(words) > 1 and _JOINT.match(words[-1]) and words[-1].islower():
        words.pop()
    return re.sub(r"^(The|An?)\b", lambda article: article[0].lower(), " ".join(words))[:80]


def names_of(facts: Sequence[Fact], qualifiers: Mapping[str, str]) -> list[str]:
    """Return a different name for each fact. `qualifiers` has a word for each kind of content."""
    names = [subject_of(fact) for fact in facts]

    def shared() -> list[int]:
        plain = [name.lower().removeprefix("the ") for name in names]
        return [index for index, name in enumerate(plain) if plain.count(name) > 1]

    for index in shared():
        held = contents_of(facts[index])
        kind = next((kind for kind in ("hours", "price", "time") if kind in held), "place")
        names[index] = f"{names[index]} ({qualifiers[kind]})"
    for index in shared():
        names[index] = facts[index].text.rstrip(".")
    return names
