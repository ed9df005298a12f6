"""The classes that the encoder's heads tell apart, in the order of their outputs."""

from edge_agent.messages import Reading

INTENTS = (
    *("site", "emergency", "unsure", "staff"),
    *("medical", "legal", "private", "judge", "rules"),
    *("greeting", "thanks", "goodbye", "abilities", "identity", "privacy", "chat"),
    *("repeat", "time", "camera", "compose"),
)
ASPECTS = ("any", "where", "when", "open", "price", "phone", "detail")
LANGUAGES = ("en", "de", "es", "fr", "pl", "zh")

# No head gives "declined": it is for a turn that is like one of the operator's examples.
DECLINED = ("medical", "legal", "private", "judge", "rules", "declined")
# The intents that one responder takes.
KINDS = {
    "site": ("site",),
    "staff": ("staff",),
    "decline": DECLINED,
    "talk": ("greeting", "thanks", "goodbye", "abilities", "identity", "privacy", "chat"),
    **{intent: (intent,) for intent in ("repeat", "time", "camera", "compose")},
}


def kind_of(reading: Reading | None) -> str | None:
    """Return the likeliest of `KINDS` for a turn that is no emergency, if it has been read."""
    return None if reading is None else max(KINDS, key=lambda kind: reading.chance(*KINDS[kind]))
