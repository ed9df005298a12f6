"""Exports SmolVLM2 as a SigLIP encoder with its connector, a Llama decoder and a yes/no head."""

from functools import partial
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, PositiveInt, model_validator

from edge_agent.arrays import Floats
from edge_agent.export.checkpoint import Tensors, read_json, require_real_file
from edge_agent.export.decoder import DecoderShape
from edge_agent.export.graph import Graph
from edge_agent.export.layers import Layers
from edge_agent.models.bundle import TOKENIZER
from edge_agent.models.family import Plan, Source, understood
from edge_agent.models.pixels import Colour
from edge_agent.models.smolvlm.settings import Settings, Template
from edge_agent.models.text import Vocabulary

_PROBE = "It is raining, and the museum opens at nine. Where can I leave my umbrella and my coat?"


# Checkpoints leave out the values that equal Transformers' defaults, which these repeat.
class _Vision(BaseModel):
    hidden_size: PositiveInt = 1152
    intermediate_size: PositiveInt = 3072
    num_hidden_layers: PositiveInt = 12
    num_attention_heads: PositiveInt = 16
    image_size: PositiveInt = 224
    patch_size: PositiveInt = 32
    layer_norm_eps: float = 1e-6
    hidden_act: Literal["gelu_pytorch_tanh"] = "gelu_pytorch_tanh"


class _Rope(BaseModel):
    rope_type: Literal["default"] = "default"
    rope_theta: float


class _Text(BaseModel):
    model_type: Literal["llama"] = "llama"
    hidden_size: PositiveInt
    intermediate_size: PositiveInt
    num_hidden_layers: PositiveInt
    num_attention_heads: PositiveInt = 32
    num_key_value_heads: PositiveInt | None = None
    vocab_size: PositiveInt
    max_position_embeddings: PositiveInt = 2048
    rms_norm_eps: float = 1e-6
    rope_theta: float = 10_000
    rope_parameters: _Rope | None = None  # where Transformers 5 saves it
    rope_scaling: None = None
    hidden_act: Literal["silu"] = "silu"
    attention_bias: Literal[False] = False
    mlp_bias: Literal[False] = False


class _Config(BaseModel):
    vision_config: _Vision
    text_config: _Text
    scale_factor: PositiveInt = 2

    @model_validator(mode="after")
    def _whole_grid(self) -> "_Config":
        if self.vision_config.image_size % (self.vision_config.patch_size * self.scale_factor):
            raise ValueError("image_size should be a multiple of patch_size times scale_factor")
        return self


class _Preprocessor(BaseModel):
    image_mean: Colour
    image_std: Colour


def _vision(config: _Config, graph: Graph, tensors: Tensors) -> None:
    vision = config.vision_config
    width, inner, epsilon = vision.hidden_size, vision.intermediate_size, vision.layer_norm_eps
    side = vision.image_size // vision.patch_size
    tower = Layers(graph, tensors, "model.vision_model.")

    x = tower.patches("pixels", "embeddings.patch_embedding", width, vision.patch_size)
    x = graph.op("Add", x, tower.read("embeddings.position_embedding.weight", side**2, width))
    for index in range(vision.num_hidden_layers):
        layer = tower.under(f"encoder.layers.{index}.")
        y = layer.norm(x, "layer_norm1", width, epsilon)
        y = layer.joined(y, [f"self_attn.{letter}_proj" for letter in "qkv"], width)
        y = graph.attention(y, width=width, heads=vision.num_attention_heads)
        x = graph.op("Add", x, layer.linear(y, "self_attn.out_proj", width, width))
        y = layer.linear(layer.norm(x, "layer_norm2", width, epsilon), "mlp.fc1", inner, width)
        y = graph.op("Gelu", y, approximate="tanh")
        x = graph.op("Add", x, layer.linear(y, "mlp.fc2", width, inner))
    x = tower.norm(x, "post_layernorm", width, epsilon)

    factor, out = config.scale_factor, config.text_config.hidden_size
    x = graph.merge_cells(x, side=side, width=width, factor=factor)
    connector = Layers(graph, tensors, "model.connector.modality_projection.")
    x = connector.linear(x, "proj", out, width * factor**2, bias=False)
    graph.finish(
        {"pixels": [1, 3, vision.image_size, vision.image_size]},
        {"tokens": (x, [(side // factor) ** 2, out])},
    )


def _head(shape: DecoderShape, template: Template, graph: Graph, tensors: Tensors) -> None:
    """Write the head that turns a hidden state into the probability of "yes" against "no"."""
    yes, no = shape.rows_of(tensors, shape.output, [template.yes, template.no])
    score = graph.op("Sigmoid", graph.linear("hidden", (yes - no)[None]))
    graph.finish({"hidden": ["rows", shape.width]}, {"score": (score, ["rows", 1])})


def plan(source: Source) -> Plan:
    """Read a SmolVLM checkpoint's configuration, and return the plan for exporting it."""
    path = source.folder / "config.json"
    config = understood(_Config, read_json(path), path)
    path = source.folder / "preprocessor_config.json"
    preprocessor = understood(_Preprocessor, read_json(path), path)
    path = source.folder / TOKENIZER
    require_real_file(path)
    vocabulary = Vocabulary(path)
    template = Template(vocabulary)
    text = config.text_config
    shape = DecoderShape(
        architecture="llama",
        prefix="model.text_model.",
        output="lm_head.weight",
        width=text.hidden_size,
        inner=text.intermediate_size,
        layers=text.num_hidden_layers,
        heads=text.num_attention_heads,
        kv_heads=text.num_key_value_heads or text.num_attention_heads,
        epsilon=text.rms_norm_eps,
        rope_theta=(text.rope_parameters or text).rope_theta,
        positions=text.max_position_embeddings,
        rows=text.vocab_size,
        tokens=vocabulary.size,
    )

    def probe(tensors: Tensors, _: Path) -> Floats:
        ids = template.start + template.user + vocabulary.encode(f" {_PROBE}")
        return shape.rows_of(tensors, shape.embedding, ids + template.after_question)

    return Plan(
        decoder=shape,
        settings=Settings(
            image_size=config.vision_config.image_size,
            mean=preprocessor.image_mean,
            std=preprocessor.image_std,
        ),
        tokenizer=path.read_bytes(),
        graphs={"vision": partial(_vision, config), "head": partial(_head, shape, template)},
        probe=probe,
    )
