import pytest

from edge_agent.evaluation import judge
from edge_agent.evaluation.videofdb import segments
from edge_agent.memory import recording
from edge_agent.memory.embedder import Embedder
from tests.conftest import served


@pytest.fixture(autouse=True)
def own_caches(tmp_path_factory, monkeypatch):
    """Bundles stay in the user's cache; verdicts, transcripts and indexes do not go there."""
    folder = tmp_path_factory.mktemp("cache")
    for module in (judge, segments, recording):
        monkeypatch.setattr(module, "cache_dir", lambda: folder)
    monkeypatch.setattr(judge, "PAUSES_S", (0, 0, 0))


@pytest.fixture(scope="session")
def embedder():
    return served(Embedder)
