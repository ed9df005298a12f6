from tests.bench.conftest import embedder, own_caches

__all__ = ["embedder", "own_caches"]
