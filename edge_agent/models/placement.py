"""Where each of a bundle's parts runs, and at which precision."""

from edge_agent.backends import llama, onnx
from edge_agent.config import ModelConfig
from edge_agent.models.bundle import Bundle

ENCODERS = ("vision", "audio")  # the parts of a fixed shape, which have several forms
_REUSE_IS_MEASURED = ("smolvlm",)  # patch reuse's accuracy was measured on their real weights


def decoder_device(config: ModelConfig) -> str:
    if config.decoder_device == "auto":
        return "cuda" if llama.has_cuda() else "cpu"
    return config.decoder_device


def graph_device(config: ModelConfig, part: str) -> str:
    if part.startswith("head"):  # its work is less than a copy to a GPU
        return "cpu"
    # The mixer takes any number of rows, so it cannot be a TensorRT engine.
    left_open = config.encoder_device == "tensorrt" and part not in ENCODERS
    if config.encoder_device == "auto" or left_open:
        return "cuda" if onnx.has_cuda() else "cpu"
    return config.encoder_device


def precision_of(bundle: Bundle, config: ModelConfig, part: str, device: str) -> str:
    """Return the precision that `part` runs at: the configured one, or the best for `device`.

    A part with only one form is always float32.
    """
    forms = bundle.manifest.parts.get(part, {})
    precision = config.encoder_precision if len(forms) > 1 else "f32"
    if precision != "auto":
        return precision
    fastest = "int8" if device == "cpu" else "f16"
    return fastest if fastest in forms and bundle.manifest.quant != "f32" else "f32"


def reuses_patches(bundle: Bundle, config: ModelConfig) -> bool:
    """Return True if the vision encoder is to re-encode only the patches that changed."""
    wanted = config.reuse_patches
    if wanted is None:
        wanted = bundle.manifest.family in _REUSE_IS_MEASURED
    return wanted and config.skip_unchanged


def encoders_in_use(bundle: Bundle, config: ModelConfig) -> list[str]:
    wanted = (part for part in ENCODERS if part != "audio" or config.audio_tokens)
    return [part for part in wanted if part in bundle.manifest.parts]
