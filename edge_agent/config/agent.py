"""The sections that shape the agent's behaviour: `gate`, `agent`, `prompts` and `watches`."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, field_validator

from edge_agent.config.text import LONGEST_TEXT, Text
from edge_agent.yaml_file import Section


def _in_order(box: tuple[float, ...]) -> tuple[float, ...]:
    if len(box) != 4 or not (0 <= box[0] < box[2] <= 1 and 0 <= box[1] < box[3] <= 1):
        raise ValueError("should be [left, top, right, bottom], as fractions from 0 to 1")
    return box


Box = Annotated[tuple[float, ...], AfterValidator(_in_order)]
WHOLE: Box = (0, 0, 1, 1)


class GateConfig(Section):
    """The `gate` section: how often, and where in the picture, gestures are looked for."""

    rate_hz: float = Field(default=15, ge=5, le=60)
    palm_hold_s: float = Field(default=0.25, ge=0.1, le=5)
    zone: Box = WHOLE
    ignore: tuple[Box, ...] = Field(default=(), max_length=32)

    @field_validator("ignore", mode="before")
    @classmethod
    def _one_box(cls, given: Any) -> Any:
        lone = isinstance(given, list) and given and not isinstance(given[0], list | tuple)
        return [given] if lone else given


class AgentConfig(Section):
    """The `agent` section: the model's frame rate, and the timing of a visit."""

    frame_rate_hz: float = Field(default=1, ge=0.01, le=10)
    wave_frames: int = Field(default=2, ge=1, le=4)
    hello_s: float = Field(default=5, ge=0, le=600)
    empty_s: float = Field(default=10, gt=0, le=3600)
    words_per_minute: float = Field(default=150, ge=30, le=1000)


class Prompts(Section):
    """The `prompts` section: the instruction and opening words for a greeting and a goodbye."""

    greeting: Text = (
        "You are a friendly kiosk. This visitor is waving at you. What do you say to welcome them?"
    )
    greeting_opening: str = Field(default="Hello!", max_length=100)
    goodbye: Text = "The visitor is leaving. What do you say to wish them goodbye?"
    # Without it the model sometimes welcomes the visitor again.
    goodbye_opening: str = Field(default="Goodbye", max_length=100)


class Watch(Section):
    """A yes/no question that the model is asked of frames, and what to say when it fires."""

    enabled: bool = True
    question: Text
    threshold: float | None = Field(default=None, gt=0, lt=1)
    hold_s: float = Field(default=0.5, ge=0, le=600)
    rest_s: float = Field(default=30, ge=0, le=86_400)
    interval_s: float | None = Field(default=None, gt=0, le=3600)
    task: Literal["anomaly", "humor", "wake"] = "anomaly"
    prompt: Text = "Say in one short sentence what you see."
    opening: str = Field(default="I can see", max_length=100)
    say: str = Field(default="", max_length=LONGEST_TEXT)


SHIPPED_WATCHES = {
    "fall": Watch(
        question="Has a person fallen or is a person lying on the floor?",
        interval_s=8,  # the pose and motion detectors trigger the model sooner
        prompt="Say in one short sentence where the person has fallen.",
        opening="I see that someone has fallen",
        say="Are you all right? If you are hurt, stay still and call out for help.",
    ),
    "fire": Watch(
        enabled=False,
        question="Is there fire or smoke?",
        hold_s=1,
        prompt="Say in one short sentence where the fire or smoke is.",
        opening="I see fire or smoke",
        say="Please leave by the nearest exit, and raise the alarm.",
    ),
    "humor": Watch(
        enabled=False,
        question="Is a person making a funny face or doing something silly?",
        hold_s=1,
        task="humor",
        prompt="This visitor is being funny. What do you say to join in the fun?",
        opening="",
    ),
}
