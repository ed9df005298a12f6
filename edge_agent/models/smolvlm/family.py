"""The SmolVLM family's entry in the registry."""

from collections.abc import Mapping
from typing import Any

from edge_agent.models.family import Encoder, Family
from edge_agent.models.smolvlm.export import plan
from edge_agent.models.smolvlm.settings import Settings
from edge_agent.models.smolvlm.stream import SmolStream


def _encoders(settings: Mapping[str, Any]) -> dict[str, Encoder]:
    return {"vision": Encoder("picture", Settings.model_validate(settings).pixels)}


SMOLVLM = Family(
    name="smolvlm",
    default_quant="q8_0",  # its layers are too narrow for the K formats, and too few to lose bits
    recognises=lambda config: config.get("model_type") in ("smolvlm", "idefics3"),
    plan=plan,
    encoders=_encoders,
    open=SmolStream,
)
