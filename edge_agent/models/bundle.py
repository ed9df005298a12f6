"""A bundle: a folder of exported parts, described by `bundle.yaml` (docs/bundles.md)."""

from pathlib import Path
from typing import Annotated, Any, TypeVar

import yaml
from pydantic import BaseModel, Field, ValidationError

from edge_agent.errors import InputError, brief
from edge_agent.export.gguf_file import Quant
from edge_agent.files import sha256, write_text
from edge_agent.yaml_file import Section, read_yaml

FORMAT = 1
MANIFEST = "bundle.yaml"
DECODER = "decoder.gguf"
EMBEDDINGS = "embeddings.npy"
TOKENIZER = "tokenizer.json"
REFERENCE = "reference.npz"

FileName = Annotated[str, Field(pattern=r"^\w[\w.-]*$")]
_Settings = TypeVar("_Settings", bound=BaseModel)


class Stored(Section):
    """A bundle file's size in bytes and its hash."""

    size: int
    sha256: str

    @staticmethod
    def of(path: Path) -> "Stored":
        return Stored(size=path.stat().st_size, sha256=sha256(path))


class Form(Section):
    """One part at one precision, and how close its outputs are to float32's."""

    files: list[FileName] = Field(min_length=1)
    mean_cosine: float = 1
    least_cosine: float = 1
    calibrated_on: str | None = None


class Calibration(Section):
    """The threshold of a watch, or of a family's own head, as fitted to a site's footage."""

    question: str  # the fit is valid only for this wording; empty for a family's own head
    threshold: float
    part: str  # the head that the threshold goes with


class Manifest(Section):
    """The contents of `bundle.yaml`."""

    format: int = FORMAT
    family: str
    source: str
    licence: str
    synthetic: bool = False
    quant: Quant
    positions: int  # the model's maximum context length
    settings: dict[str, Any]  # the family's own
    parts: dict[str, dict[str, Form]]  # by part, then by precision
    calibrations: dict[str, Calibration] = Field(default_factory=dict)
    files: dict[FileName, Stored]

    def save(self, folder: Path) -> None:
        content = self.model_dump(mode="json", exclude_none=True)
        write_text(folder / MANIFEST, yaml.safe_dump(content, sort_keys=False, allow_unicode=True))


class _FormatOnly(BaseModel):
    format: int


class Bundle:
    """An opened bundle. Files' sizes are checked on opening, and each one's hash on first use."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._verified: set[str] = set()
        path = folder / MANIFEST
        if not path.exists():
            problem = "has no bundle.yaml" if folder.is_dir() else "is not a folder"
            raise InputError(f"{folder}: {problem}; make a bundle with `edge-agent export`")
        try:
            found = read_yaml(path, _FormatOnly).format
            if found <= FORMAT:
                self.manifest = read_yaml(path, Manifest)
        except InputError as error:
            raise self.damaged(MANIFEST, "is damaged") from error
        if found > FORMAT:
            raise InputError(
                f"{path}: is bundle format {found}, and this release reads up to {FORMAT}; "
                "upgrade edge-agent"
            )
        for name, stored in self.manifest.files.items():
            if not (folder / name).is_file():
                raise self.damaged(name, "is missing")
            if (size := (folder / name).stat().st_size) != stored.size:
                raise self.damaged(name, f"has {size:,} bytes in place of {stored.size:,}")

    def damaged(self, name: str, problem: str) -> InputError:
        """Return the error to raise for a `problem` with the bundle's file `name`."""
        return InputError(
            f"{self.folder / name}: {problem}; delete {self.folder} and export or copy it again"
        )

    def file(self, name: str) -> Path:
        """Return the path of the bundle's file `name`, verifying its hash the first time."""
        path = self.folder / name
        if name not in self._verified:
            if name not in self.manifest.files:
                raise self.damaged(MANIFEST, f"does not list {name}")
            try:
                digest = sha256(path)
            except OSError as error:
                raise self.damaged(name, f"cannot be read ({brief(error)})") from error
            if digest != self.manifest.files[name].sha256:
                raise self.damaged(name, "is damaged (its hash is wrong)")
            self._verified.add(name)
        return path

    def part(self, name: str, precision: str = "f32") -> Path:
        """Return the file to load for a part at `precision`, after verifying all its files."""
        if name not in self.manifest.parts:
            raise self.damaged(MANIFEST, f"does not list the part {name}")
        forms = self.manifest.parts[name]
        if precision not in forms:
            raise InputError(
                f"{self.folder}: has no {precision} form of {name}; "
                f"set model.encoder_precision to one of {', '.join(forms)}"
            )
        paths = [self.file(file) for file in forms[precision].files]
        return paths[0]

    def settings(self, kind: type[_Settings]) -> _Settings:
        try:
            return kind.model_validate(self.manifest.settings)
        except ValidationError as error:
            raise self.damaged(MANIFEST, "has damaged settings") from error
