"""A reply on its way from the model to the voice."""

from dataclasses import dataclass, field

_CHARACTERS_A_WORD = 6  # with its space


@dataclass(frozen=True)
class SpokenSegment:
    text: str
    start: float
    end: float

    def said(self, now: float) -> str:
        if now >= self.end:
            return self.text
        share = max(0.0, now - self.start) / (self.end - self.start or 1)
        return self.text[: int(share * len(self.text)) + 1].rpartition(" ")[0]


@dataclass
class Reply:
    task: str
    t: float  # of the input that set it off
    words_per_minute: float
    watch: str | None = None  # that set it off
    advice: str = ""  # the operator's words, which follow the model's
    opener: str = ""  # said before the model's first token
    text: str = ""
    by: str = "model"
    latency_ms: float | None = None  # set by the first token
    written: bool = False
    awaiting: bool = False  # more has been asked of the model
    handed: int = 0  # how much of `text` the voice has been given
    coming: list[str] = field(default_factory=list)  # given to the voice, and not yet sound
    pieces: list[SpokenSegment] = field(default_factory=list)

    @property
    def rate(self) -> float:
        """In characters a second."""
        return self.words_per_minute * _CHARACTERS_A_WORD / 60

    @property
    def started(self) -> bool:
        return self.latency_ms is not None

    def queue(self, seconds: float | None, now: float) -> SpokenSegment:
        """The next of `coming` lasts this long, or as long as it would take to say."""
        text, start = self.coming.pop(0), max(self._queued_until, now)
        end = start + (len(text) / self.rate if seconds is None else seconds)
        self.pieces.append(SpokenSegment(text, start, end))
        return self.pieces[-1]

    @property
    def _queued_until(self) -> float:
        return self.pieces[-1].end if self.pieces else -float("inf")

    def silent_at(self, now: float) -> float:
        """When the voice will have said all that it has been given."""
        if not self.coming:
            return self._queued_until
        return max(self._queued_until, now) + sum(map(len, self.coming)) / self.rate

    def said(self, now: float) -> str:
        return "".join(piece.said(now) for piece in self.pieces).strip()

    def ends_within(self, seconds: float, now: float) -> bool:
        return self.written and self.silent_at(now) - now <= seconds
