from contextlib import ExitStack, closing

import pytest

from edge_agent.runtime import workers
from tests.agent.rig import Rig


@pytest.fixture
def rig(monkeypatch):
    monkeypatch.setattr(workers, "_RETRY_S", 0)
    with ExitStack() as stack:
        yield lambda *given, **named: stack.enter_context(closing(Rig(*given, **named)))
