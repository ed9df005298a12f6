"""The ViSpeak family's entry in the registry."""

from collections.abc import Mapping
from typing import Any

from edge_agent.models.family import Encoder, Family
from edge_agent.models.vispeak.export import plan
from edge_agent.models.vispeak.settings import Settings
from edge_agent.models.vispeak.stream import ViSpeakStream
from edge_agent.models.vispeak.synthetic import write_7b


def _encoders(recorded: Mapping[str, Any]) -> dict[str, Encoder]:
    settings = Settings.model_validate(recorded)
    return {
        "vision": Encoder("picture", settings.pixels),
        "audio": Encoder("sound", settings.filterbank),
    }


VISPEAK = Family(
    name="vispeak",
    default_quant="q4_k_m",
    # The release's model_type is not confirmed, so the two side folders identify it as well.
    recognises=lambda config: (
        "vispeak" in str(config.get("model_type")).lower()
        or {"mm_vision_tower", "mm_audio_encoder"} <= config.keys()
    ),
    plan=plan,
    encoders=_encoders,
    open=ViSpeakStream,
    licence_note="trained on data that is for non-commercial use only",
    synthetic={"vispeak-7b": write_7b},
)
