"""Takes the agent's own voice out of what the microphone hears."""

from pywebrtc_audio import EchoCanceller

from edge_agent.arrays import Floats
from edge_agent.models.stream import SAMPLE_RATE
from edge_agent.speech.blocks import Blocks

_BLOCK = SAMPLE_RATE // 100  # it would pad anything else with silence, and lose its alignment


class Canceller:
    """WebRTC's AEC3, which finds the delay by itself."""

    def __init__(self) -> None:
        self._inner = EchoCanceller(SAMPLE_RATE)
        self._near, self._far = Blocks(_BLOCK), Blocks(_BLOCK)

    def __call__(self, near: Floats, far: Floats) -> Floats:
        """`far` is what the loudspeaker was given while `near` was heard."""
        near, far = self._near(near).ravel(), self._far(far).ravel()
        return self._inner.process(near, far) if len(near) else near
