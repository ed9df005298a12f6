"""The section for a language model, at an address, that chooses among the site's facts."""

from pydantic import Field

from edge_agent.config.address import Address
from edge_agent.yaml_file import Section


class ChooserConfig(Section):
    """The `chooser` section: where the model is, and how long its answer may take."""

    url: Address | None = None
    model: str = Field(default="", max_length=200)
    api_key: str | None = Field(default=None, repr=False)
    deadline_s: float = Field(default=2, ge=0.05, le=30)
