"""Generates a building's directory of made-up names, with questions about it."""

import random

from training.corpus import Query

_SYLLABLES = """al an ar bel bo bri car cor da del dor el en fa fen gar gil hal har in ka kel la
lin lo ma mer mon na nor o pa pen ra ren ri ro sa sel ta ter tor va ver wen win ya zo""".split()  # noqa: SIM905
_TRADES = ("Design", "Legal", "Dental", "Imports", "Studio", "Labs", "Partners", "Clinic", "Media")
_ENTRIES = (
    "{name} is in room {room} on floor {floor}, extension {extension}.",
    "{name}: room {room}, level {floor}. Phone: {extension}.",
    "{name} is in suite {room}. Extension: {extension}.",
)
_QUESTIONS = (
    ("where is {name}", "where"),
    ("which room is {name} in", "where"),
    ("i'm here to see {name}", "any"),
    ("i have an appointment with {name}", "any"),
    ("{name}", "any"),
    ("how do i get to {name} please", "where"),
    ("what's the extension for {name}", "phone"),
    ("can i have {name}'s number", "phone"),
)
_ABSENT, _MISHEARD, _SHORTENED, _BY_ROOM = 0.2, 0.2, 0.35, 0.08  # shares of the questions


def _word(chance: random.Random) -> str:
    return "".join(chance.choices(_SYLLABLES, k=chance.choice((2, 3, 3)))).capitalize()


def _name(chance: random.Random, given_names: list[str]) -> str:
    if chance.random() < 0.3:
        return f"{_word(chance)} {chance.choice(_TRADES)}"
    title = chance.choice(("Dr ", "Professor ", "", ""))
    return f"{title}{chance.choice(given_names)} {_word(chance)}"


def directory(entries: int, questions: int, seed: int) -> tuple[list[str], list[Query]]:
    """Return the facts, and questions of which some are misheard or name nobody who is there."""
    chance = random.Random(seed)
    given_names, entry = [_word(chance) for _ in range(entries // 8)], chance.choice(_ENTRIES)
    names = [_name(chance, given_names) for _ in range(entries)]
    rooms = [f"{'ABCDEFGH'[n % 8]}{100 + n // 8}" for n in chance.sample(range(entries), entries)]
    facts = [
        entry.format(name=name, room=room, floor=room[1], extension=chance.randrange(2000, 9999))
        for name, room in zip(names, rooms, strict=True)
    ]
    asked = []
    for _ in range(questions):
        at, (form, aspect) = chance.randrange(entries), chance.choice(_QUESTIONS)
        name = _name(chance, given_names) if chance.random() < _ABSENT else names[at]
        words = name.split()
        if chance.random() < _SHORTENED and words[-1] not in _TRADES:
            del words[-2]
        meant = tuple(n for n, other in enumerate(names) if {*words} <= {*other.split()})
        if chance.random() < _MISHEARD and len(longest := max(words, key=len)) > 5:
            place = chance.randrange(1, len(longest))
            misheard = longest[:place] + chance.choice("aeiou") + longest[place + 1 :]
            words[words.index(longest)] = misheard
        text = form.format(name=" ".join(words))
        if chance.random() < _BY_ROOM:
            text, meant, aspect = f"who is in {rooms[at]}", (at,), "any"
        asked.append(Query(text, meant, aspect, "en", False, None))
    return facts, asked
