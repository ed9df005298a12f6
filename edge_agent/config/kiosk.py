"""The sections for a kiosk's devices, its site, and the service around it."""

import ipaddress
import shlex
import socket
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, field_validator, model_validator

from edge_agent.config.address import Address
from edge_agent.config.model import Device, any_case
from edge_agent.config.text import Text
from edge_agent.yaml_file import Section

LONGEST_SIDE = 4096  # pixels, for a camera

AccessToken = Annotated[str, Field(min_length=16, max_length=200, pattern=r"^[A-Za-z0-9._~-]+$")]


def _listed(given: Any) -> Any:
    return [given] if isinstance(given, str) else given


def _unless_auto(given: Any) -> Any:
    return None if any_case(given) == "auto" else given


Texts = Annotated[tuple[Text, ...], BeforeValidator(_listed)]


class KioskConfig(Section):
    id: Annotated[str, Field(min_length=1, max_length=100)] | None = None

    @property
    def name(self) -> str:
        """The `id`, or else the host's name."""
        return self.id or socket.gethostname()


class CameraConfig(Section):
    source: Text = "0"
    width: int | None = Field(default=None, ge=16, le=LONGEST_SIDE)
    height: int | None = Field(default=None, ge=16, le=LONGEST_SIDE)
    fps: int = Field(default=30, ge=1, le=120)
    rotation: int = 0
    mirror: bool = False

    @field_validator("rotation")
    @classmethod
    def _quarter_turns(cls, degrees: int) -> int:
        if degrees % 90:
            raise ValueError("should be 0, 90, 180 or 270")
        return degrees % 360


class HearingConfig(Section):
    """The `hearing` section: the microphone, speech-to-text and turn detection."""

    enabled: bool = True
    microphone: str = Field(default="", max_length=200)
    words: Annotated[bool | None, BeforeValidator(_unless_auto)] = None
    model: Text = "openai/whisper-base"
    language: Annotated[str, Field(max_length=10)] = "en"
    other_languages: Texts = ("en", "de", "es", "fr", "pl", "zh")
    device: Annotated[Device, BeforeValidator(any_case)] = "auto"
    echo_cancellation: bool = True
    wakes: bool = True
    emergencies_asleep: bool = True
    end_s: float = Field(default=0.7, ge=0.3, le=5)
    pause_s: float = Field(default=2, ge=0.3, le=10)


class VoiceConfig(Section):
    """The `voice` section: the loudspeaker and text-to-speech."""

    enabled: bool = True
    loudspeaker: str = Field(default="", max_length=200)
    name: Text = "en_US-ljspeech-medium"
    languages: dict[str, Text] = Field(default_factory=dict, max_length=8)
    volume: float = Field(default=0.8, ge=0, le=1)


class PageConfig(Section):
    """The `page` section: the web server's address, title and access tokens."""

    host: Text = "127.0.0.1"
    port: int = Field(default=8080, ge=0, le=65535)
    title: str = Field(default="Welcome", max_length=100)
    token: AccessToken | None = None
    operator_token: AccessToken | None = None

    @property
    def on_loopback(self) -> bool:
        return ipaddress.ip_address(self.host).is_loopback

    @field_validator("host")
    @classmethod
    def _an_address(cls, host: str) -> str:
        try:
            return str(ipaddress.ip_address("127.0.0.1" if host == "localhost" else host))
        except ValueError:
            raise ValueError("should be an address, such as 127.0.0.1 or 0.0.0.0") from None

    @model_validator(mode="after")
    def _guarded(self) -> "PageConfig":
        if not self.on_loopback and self.token is None:
            raise ValueError("listens beyond loopback, so it needs a `token`; add one")
        if self.token is not None and self.token == self.operator_token:
            raise ValueError("would let visitors in as operators; give it two different tokens")
        return self


class StaffConfig(Section):
    """The `staff` section: how alerts reach staff, and what the visitor is told meanwhile."""

    command: Texts = ()
    events: Texts = ("anomaly",)
    webhook: Address | None = None
    timeout_s: float = Field(default=10, gt=0, le=600)
    max_age_s: float = Field(default=86_400, ge=1, le=2_592_000)
    # Unless these are set, each language has its own.
    say_emergency: Text | None = None
    say_staff: Text | None = None
    say_calling: Text | None = None
    say_told: Text | None = None
    say_seen: Text | None = None
    say_unreached: Text | None = None

    @field_validator("command", mode="before")
    @classmethod
    def _words(cls, given: Any) -> Any:
        return shlex.split(given) if isinstance(given, str) else given

    @field_validator("events")
    @classmethod
    def _known(cls, events: tuple[str, ...]) -> tuple[str, ...]:
        known = "gesture state heard reply interrupted fault wake anomaly humor answer reference "
        known += "termination proactive alert"
        if unknown := [name for name in events if name not in known.split()]:
            raise ValueError(f"has {unknown[0]!r}; choose from {', '.join(known.split())}")
        return events


class ServiceConfig(Section):
    """The `service` section: state, the event log, and the limits for heat and hung workers."""

    state_dir: Text | None = None
    event_log: Text | None = None
    event_log_mb: float = Field(default=50, ge=0.01, le=100_000)
    hot_c: float = Field(default=85, ge=30, le=130)
    hung_s: float = Field(default=60, ge=1, le=3600)
