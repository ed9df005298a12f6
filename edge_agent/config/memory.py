"""The `memory` section: what is kept of frames that have left the model's context."""

from edge_agent.yaml_file import Section


class MemoryConfig(Section):
    enabled: bool = True
