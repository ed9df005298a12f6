from tests.evaluation.conftest import embedder, own_caches

__all__ = ["embedder", "own_caches"]
