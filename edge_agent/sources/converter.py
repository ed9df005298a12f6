"""Converts decoded audio to float32, and resamples it."""

import av
from av.filter import Graph


class Converter:
    """An audio resampler that runs on one thread.

    It replaces av.AudioResampler, which keeps a thread per core until it is garbage-collected.
    """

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
        """Convert `frame`, and return the frames now ready, each with a row per channel.

        Pass None to end the stream and flush what is left.
        """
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
