"""The limit on any text that a person gives the agent."""

from typing import Annotated

from pydantic import Field

LONGEST_TEXT = 1000  # characters in a question or a prompt

Text = Annotated[str, Field(min_length=1, max_length=LONGEST_TEXT)]
