"""Opens a published benchmark by the name that the commands take."""

from pathlib import Path

from edge_agent.config import Config
from edge_agent.evaluation.benchmark import Benchmark
from edge_agent.evaluation.mlvu.benchmark import Mlvu
from edge_agent.evaluation.ovo.benchmark import OvoBench
from edge_agent.evaluation.streaming.benchmark import StreamingBench
from edge_agent.evaluation.videofdb.benchmark import VideoFdb
from edge_agent.evaluation.vispeak.benchmark import ViSpeakBench


def open_benchmark(name: str, data: Path, config: Config, split: str | None = None) -> Benchmark:
    match name:
        case "vispeak":
            return ViSpeakBench(data)
        case "streamingbench":
            return StreamingBench(data)
        case "ovo":
            return OvoBench(data)
        case "mlvu":
            return Mlvu(data, split)
    return VideoFdb(data, config)
