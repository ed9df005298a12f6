"""Brings decoded sound to float32, and to another rate."""

import av
from av.filter import Graph


class Converter:
    """In place of av.AudioResampler, which keeps a thread a core until the collector finds it."""

    def __init__(self, rate: int | None = None) -> None:
        self._rate = rate
        self._graph: Graph | None = None

    def _build(self, first: av.AudioFrame) -> Graph:
        graph = Graph()
        graph.threads = 1
        given = {
            "sample_rate": str(first.sample_rate),
            "sample_fmt": first.format.name,
            "channel_layout": first.layout.name,
            "time_base": str(first.time_base or f"1/{first.sample_rate}"),
        }
        wanted = f"sample_fmts=fltp:sample_rates={self._rate or first.sample_rate}"
        nodes = (
            graph.add("abuffer", **given),
            graph.add("aformat", wanted),
            graph.add("abuffersink"),
        )
        graph.link_nodes(*nodes).configure()
        return graph

    def __call__(self, frame: av.AudioFrame | None) -> list[av.AudioFrame]:
        """Frames with a row for each channel. None ends the stream, and gives what is left."""
        if self._graph is None:
            if frame is None:
                return []
            self._graph = self._build(frame)
        self._graph.push(frame)
        ready = []
        try:
            while isinstance(out := self._graph.pull(), av.AudioFrame):
                ready.append(out)
        except (BlockingIOError, EOFError):
            pass
        return ready
