"""Reads a checkpoint's three configurations, and refuses what the exporter does not build."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

import yaml
from pydantic import AliasPath, BaseModel, BeforeValidator, Field, PositiveInt, model_validator

from edge_agent.errors import AgentError, InputError, brief
from edge_agent.export import hub
from edge_agent.export.checkpoint import read_json, require_real_file
from edge_agent.models.family import Source, understood
from edge_agent.models.pixels import Colour


class Main(BaseModel):
    """The checkpoint's config.json: the decoder, the projector and the mixer."""

    hidden_size: PositiveInt
    intermediate_size: PositiveInt
    num_hidden_layers: PositiveInt
    num_attention_heads: PositiveInt
    num_key_value_heads: PositiveInt
    vocab_size: PositiveInt
    rms_norm_eps: float
    rope_theta: float
    rope_scaling: None = None
    hidden_act: Literal["silu"] = "silu"
    tie_word_embeddings: Literal[False] = False
    use_sliding_window: Literal[False] = False
    tokenizer_model_max_length: PositiveInt = 6200
    mm_projector_type: Literal["mlp2x_gelu"]
    pooling_size: PositiveInt = 1
    image_aspect_ratio: str | None = None
    combination: Literal["adaptive_combine", "linear_combine", "add"]
    audio_prompt_finetune: Literal[False] = False
    use_s2: Literal[False] = False
    mm_vision_tower: str = ""
    mm_audio_encoder: str = ""


class Tower(BaseModel):
    """The config.json of the vision tower, InternViT."""

    hidden_size: PositiveInt
    intermediate_size: PositiveInt
    num_hidden_layers: PositiveInt
    num_attention_heads: PositiveInt
    image_size: PositiveInt
    patch_size: PositiveInt
    layer_norm_eps: float = 1e-6
    qkv_bias: Literal[True]
    qk_normalization: Literal[False]
    norm_type: Literal["layer_norm"]
    hidden_act: Literal["gelu"] = "gelu"

    @model_validator(mode="after")
    def _divides(self) -> "Tower":
        if self.hidden_size % self.num_attention_heads or self.image_size % (2 * self.patch_size):
            raise ValueError("its heads should divide its width, and its patches make an even grid")
        return self


def _one_side(size: Any) -> Any:
    """Reduce a size to one number. Newer files write {"shortest_edge": n}, or height and width."""
    if (
        isinstance(size, dict)
        and "longest_edge" not in size
        and len({*map(str, size.values())}) == 1
    ):
        return next(iter(size.values()))
    return size


class Preprocessor(BaseModel):
    """The vision tower's preprocessor_config.json."""

    size: Annotated[PositiveInt, BeforeValidator(_one_side)]
    crop_size: Annotated[PositiveInt, BeforeValidator(_one_side)]
    image_mean: Colour
    image_std: Colour
    resample: Literal[3] = 3
    do_resize: Literal[True] = True
    do_center_crop: Literal[True] = True
    do_normalize: Literal[True] = True


def _at(path: str, default: Any = ...) -> Any:
    return Field(default, validation_alias=AliasPath(*path.split(".")))


_BLOCK = "encoder_conf.para_conf.transformer.transformer_"


class Audio(BaseModel):
    """The audio encoder's train.yaml."""

    width: PositiveInt = _at(_BLOCK + "attention_dim")
    heads: PositiveInt = _at(_BLOCK + "attention_heads")
    inner: PositiveInt = _at(_BLOCK + "linear_units")
    blocks: PositiveInt = _at(_BLOCK + "num_blocks")
    chunk: int = _at(_BLOCK + "chunk_size", -1)
    left_chunks: int = _at(_BLOCK + "left_chunks", -1)
    dynamic_chunks: bool = _at(_BLOCK + "dynamic_chunks", True)
    input_layer: Literal["linear"] = _at(_BLOCK + "input_layer", "linear")
    positions: Literal["rel-enc"] = _at(_BLOCK + "pos_enc_class")
    norm_first: Literal[True] = _at(_BLOCK + "normalize_before", True)
    concat_after: Literal[False] = _at(_BLOCK + "concat_after", False)
    feed_forward: Literal["linear"] = _at(_BLOCK + "positionwise_layer_type", "linear")
    layout: Literal["subsampling-transformer"] = _at(
        "encoder_conf.overview_conf.encoder_layer_config"
    )
    subsampling: Literal[4] = _at("encoder_conf.para_conf.subsampling.subsampling_rate", 4)
    adapter: Literal["subsampling"] = _at("model_conf.adpter_type", "subsampling")  # sic
    kernel: PositiveInt = _at("model_conf.kernel_size", 5)
    adapter_norm: Literal["layer"] = _at("model_conf.norm")
    adapter_activation: Literal["gelu"] = _at("model_conf.activation_func")
    add_bos_eos: Literal[False] = _at("model_conf.add_audio_bos_eos", False)
    rate: Literal[16000] = _at("dataset_conf.resample_conf.resample_rate", 16000)
    mel_bins: PositiveInt = _at("dataset_conf.fbank_conf.num_mel_bins")
    frame_ms: PositiveInt = _at("dataset_conf.fbank_conf.frame_length")
    shift_ms: PositiveInt = _at("dataset_conf.fbank_conf.frame_shift")
    dither: float = _at("dataset_conf.fbank_conf.dither", 0.0)

    @model_validator(mode="after")
    def _divides(self) -> "Audio":
        if self.width % self.heads:
            raise ValueError("its attention heads should divide its attention dimension")
        return self


@dataclass(frozen=True)
class _Side:
    """A folder of configuration files kept apart from the checkpoint, and where to get it."""

    flag: str
    folder: str
    files: Sequence[str]
    repository: str
    inside: str = ""  # the path to the files within the repository


_AUDIO_FOLDER = "audio-encoder-Qwen2-7B-1107-weight-base-11wh-tunning"
VISION = _Side(
    "vision-tower",
    "InternViT-300M-448px",
    ("config.json", "preprocessor_config.json"),
    "OpenGVLab/InternViT-300M-448px",
)
AUDIO = _Side(
    "audio-encoder", _AUDIO_FOLDER, ("train.yaml",), "VITA-MLLM/VITA-1.5", f"{_AUDIO_FOLDER}/"
)


def _find(side: _Side, source: Source, configured: str) -> Path:
    """Return the folder with the configuration files of `side`, downloading them if need be.

    Only these small files matter: every weight comes from the main checkpoint.
    """

    def complete(folder: Path) -> bool:
        return all(os.path.isfile(folder / name) for name in side.files)

    if given := source.sides.get(side.flag):
        if not complete(given):
            raise InputError(
                f"{given}: does not hold {' and '.join(side.files)}; check --{side.flag}"
            )
        return given
    # The configured path is usually one on the authors' machine, so its last part is tried too.
    names = [name for name in (configured, Path(configured).name, side.folder) if name]
    homes = (source.folder, Path(os.path.abspath(source.folder)).parent)
    for folder in (home / name for name in names for home in homes):
        if complete(folder):
            return folder
    try:
        return (
            hub.download(side.repository, [side.inside + name for name in side.files]) / side.inside
        )
    except hub.NotServed as error:
        raise AgentError(
            f"{source.folder}: has no {side.folder} in or beside it, and {side.repository} cannot "
            f"be downloaded; pass a folder with {' and '.join(side.files)} as --{side.flag}"
        ) from error


def _underscored(value: Any, depth: int = 0) -> Any:
    if not isinstance(value, dict) or depth > 4:
        return value
    return {
        str(key).replace("-", "_"): _underscored(item, depth + 1) for key, item in value.items()
    }


def _read_training(path: Path) -> Any:
    require_real_file(path)
    try:
        return _underscored(yaml.safe_load(path.read_bytes()))
    except yaml.YAMLError as error:
        raise InputError(
            f"{path}: is not valid YAML ({brief(error)}); download it again"
        ) from error


@dataclass(frozen=True)
class Configs:
    """All the configuration files of a ViSpeak checkpoint, parsed."""

    main: Main
    tower: Tower
    preprocessor: Preprocessor
    audio: Audio


def read_configs(source: Source) -> Configs:
    path = source.folder / "config.json"
    main = understood(Main, read_json(path), path)
    tower_path, preprocessor_path = map(
        _find(VISION, source, main.mm_vision_tower).joinpath, VISION.files
    )
    tower = understood(Tower, read_json(tower_path), tower_path)
    preprocessor = understood(Preprocessor, read_json(preprocessor_path), preprocessor_path)
    if not preprocessor.size == preprocessor.crop_size == tower.image_size:
        raise InputError(
            f"{preprocessor_path}: size and crop_size should equal the tower's image_size of "
            f"{tower.image_size}; use the file that came with the tower"
        )
    if (cells := tower.image_size // tower.patch_size // 2) % main.pooling_size:
        raise InputError(
            f"{path}: pooling_size {main.pooling_size} does not divide the grid of {cells}; "
            "use the configuration that came with these weights"
        )
    training = _find(AUDIO, source, main.mm_audio_encoder) / "train.yaml"
    return Configs(main, tower, preprocessor, understood(Audio, _read_training(training), training))
