"""The section for a language model, at an address, that chooses among the site's facts."""

from contextlib import suppress
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from edge_agent.config.text import Text
from edge_agent.yaml_file import Section


class ChooserConfig(Section):
    """The `chooser` section: where the model is, and how long its answer may take."""

    url: Text | None = None
    model: str = Field(default="", max_length=200)
    api_key: str | None = Field(default=None, repr=False)
    deadline_s: float = Field(default=2, ge=0.05, le=30)

    @field_validator("url")
    @classmethod
    def _an_address(cls, address: str | None) -> str | None:
        if address is None:
            return None
        with suppress(ValueError):
            url = urlsplit(address.strip())
            named = url.hostname and url.hostname.encode("idna") and " " not in url.hostname
            if url.scheme in ("http", "https") and named and url.port != 0:
                return address.strip()
        raise ValueError("should be an address, such as http://127.0.0.1:8081/v1")
