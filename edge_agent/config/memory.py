"""The `memory` section: what is kept of frames that have left the model's context."""

from pydantic import Field

from edge_agent.config.text import Text
from edge_agent.yaml_file import Section


class MemoryConfig(Section):
    enabled: bool = True
    visit_frames: int = Field(default=32, ge=2, le=256)
    key_frames: int = Field(default=300, ge=2, le=4000)
    recalled: int = Field(default=4, ge=1, le=8)
    # Asked about people, the model invents some for an empty room.
    caption: Text = (
        "Describe this picture in one detailed sentence, "
        "with any action or gesture, the clothes and the objects."
    )
