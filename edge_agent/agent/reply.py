"""A reply on its way from the model to the voice."""

from dataclasses import dataclass

_CHARACTERS_A_WORD = 6  # with its space
# The model stays a few words ahead of the voice, so that it can still change its mind.
_LEAD_S, _REFILL_S = 1.5, 1.0


@dataclass
class Reply:
    task: str
    t: float  # of the input that set it off
    words_per_minute: float
    watch: str | None = None  # that set it off
    advice: str = ""  # the operator's words, which follow the model's
    text: str = ""
    by: str = "model"
    latency_ms: float | None = None  # set by the first token
    written: bool = False
    awaiting: bool = False  # more has been asked of the model
    _silent_at: float = -float("inf")  # when the voice will have said all of `text`

    @property
    def _rate(self) -> float:
        return self.words_per_minute * _CHARACTERS_A_WORD / 60

    @property
    def started(self) -> bool:
        return self.latency_ms is not None

    def add(self, text: str, now: float) -> None:
        self.text += text
        self._silent_at = max(self._silent_at, now) + len(text) / self._rate

    def _unsaid(self, now: float) -> float:
        return max(0.0, self._silent_at - now) * self._rate

    def said(self, now: float) -> str:
        return self.text[: len(self.text) - round(self._unsaid(now))]

    def ends_within(self, seconds: float, now: float) -> bool:
        return self.written and self._silent_at - now <= seconds

    def wanted(self, now: float) -> float:
        """How many characters would bring the model to its lead."""
        return _LEAD_S * self._rate - self._unsaid(now)

    @property
    def due(self) -> float:
        """When it next needs attention: more words, or its end."""
        if self.written:
            return self._silent_at
        return self._silent_at - _REFILL_S if self.started and not self.awaiting else float("inf")
