"""Stamps events, as docs/events.md defines them."""

from datetime import datetime

from edge_agent.messages import Sink

FORMAT = 1


class Events:
    """Stamps the events of one source and passes them to a sink."""

    def __init__(self, source: str, sink: Sink, kiosk: str | None = None) -> None:
        """A live `kiosk` also puts its name and the wall time on each event."""
        self._source, self._sink, self._kiosk = source, sink, kiosk
        self.visit: str | None = None  # the id of the visit in progress

    def __call__(self, kind: str, t: float, /, **keys: object) -> None:
        event = {"type": kind, "source": self._source, "t": round(t, 3), **keys}
        if self._kiosk is not None:
            at = datetime.now().astimezone().isoformat(timespec="milliseconds")
            event |= {"at": at, "kiosk": self._kiosk}
        if (visit := self.visit) is not None:
            event.setdefault("visit", visit)
        self._sink(event)

    def start(self, t: float = 0.0, **about: object) -> None:
        self("start", t, format=FORMAT, **about)
