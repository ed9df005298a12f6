"""Events, as docs/events.md defines them."""

from edge_agent.messages import Sink

FORMAT = 1


class Events:
    """Stamps the events of one source and hands them on."""

    def __init__(self, source: str, sink: Sink) -> None:
        self._source = source
        self._sink = sink

    def __call__(self, kind: str, t: float, /, **keys: object) -> None:
        self._sink({"type": kind, "source": self._source, "t": round(t, 3), **keys})

    def start(self, t: float = 0.0, **about: object) -> None:
        self("start", t, format=FORMAT, **about)
