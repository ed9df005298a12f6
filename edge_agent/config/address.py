"""The type of a web address in the configuration."""

from contextlib import suppress
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator

from edge_agent.config.text import Text


def _an_address(address: str) -> str:
    with suppress(ValueError):
        url = urlsplit(address.strip())
        named = url.hostname and url.hostname.encode("idna") and " " not in url.hostname
        if url.scheme in ("http", "https") and named and url.port != 0:
            return address.strip()
    raise ValueError("should be an address, such as https://desk.example.org/alerts")


Address = Annotated[Text, AfterValidator(_an_address)]
