"""Device profiles: settings for one kind of device, and the budget that it should keep."""

import difflib
import os
from pathlib import Path
from typing import Annotated, TypeVar

from pydantic import Field, field_validator

from edge_agent.config import Config
from edge_agent.config.agent import AgentConfig, GateConfig
from edge_agent.config.model import ModelConfig
from edge_agent.errors import InputError
from edge_agent.yaml_file import Section, read_yaml

FORMAT = 1
_PACKAGE = Path(__file__).parent.parent
# A wheel has the profiles inside the package, and a checkout has them beside it.
SHIPPED = (
    _PACKAGE / "profiles" if (_PACKAGE / "profiles").is_dir() else _PACKAGE.parent / "profiles"
)
_SECTIONS = ("model", "gate", "agent")

_Limit = Annotated[float | None, Field(gt=0)]
_Section = TypeVar("_Section", bound=Section)


class Budget(Section):
    """Upper limits on each stage's p95 latency, and on memory. An unset limit is not checked."""

    estimate: bool = False  # worked out from a data sheet, and not from a measurement or a need
    gate_ms: _Limit = None
    frame_ms: _Limit = None
    first_token_ms: _Limit = None
    token_ms: _Limit = None
    recognition_ms: _Limit = None
    voice_ms: _Limit = None
    memory_gb: _Limit = None


class Profile(Section):
    """A device profile: defaults for three configuration sections, and budgets."""

    version: int = Field(default=FORMAT, ge=1)
    about: str = Field(default="", max_length=1000)
    model: ModelConfig = Field(default_factory=ModelConfig)
    gate: GateConfig = Field(default_factory=GateConfig)
    agent: AgentConfig = Field(default_factory=AgentConfig)
    budgets: dict[str, Budget] = Field(default_factory=dict)  # by model family

    @field_validator("version")
    @classmethod
    def _known_format(cls, version: int) -> int:
        if version > FORMAT:
            raise ValueError(f"this release reads format {FORMAT}; upgrade edge-agent")
        return version

    def without(self, *keys: str) -> "Profile":
        """Return a copy in which these keys of `model` are unset, and so take their defaults."""
        kept = self.model.model_dump(exclude_unset=True, exclude={*keys})
        return self.model_copy(update={"model": ModelConfig(**kept)})


def shipped_profiles() -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob("*.yaml"))


def load_profile(name: str) -> Profile:
    """Load the shipped profile called `name`, or the profile file at that path."""
    names, tidy = shipped_profiles(), "-".join(name.lower().replace("_", " ").split())
    if tidy in names:
        return read_yaml(SHIPPED / f"{tidy}.yaml", Profile)
    path = Path(os.path.expanduser(name))
    if not (os.path.isfile(path) or path.suffix or "/" in name):
        nearest = "".join(
            f" (did you mean {n}?)" for n in difflib.get_close_matches(tidy, names, 1)
        )
        raise InputError(
            f"there is no profile {name!r:.60}{nearest}; "
            f"choose from {', '.join(names)}, or give the path of a file"
        )
    profile = read_yaml(path, Profile)
    beside = path.parent / os.path.expanduser(profile.model.bundle)
    if not os.path.exists(beside):
        return profile
    model = profile.model.model_copy(update={"bundle": str(beside)})
    return profile.model_copy(update={"model": model})


def _over(own: _Section, under: _Section) -> _Section:
    unset = under.model_fields_set - own.model_fields_set
    return own.model_copy(update={key: getattr(under, key) for key in unset})


def apply_profile(config: Config, profile: Profile) -> Config:
    """Return `config` with the keys that it leaves unset filled in from `profile`."""
    merged = {name: _over(getattr(config, name), getattr(profile, name)) for name in _SECTIONS}
    return config.model_copy(update=merged)
