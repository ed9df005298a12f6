"""The sentence encoder in PyTorch, with low-rank adapters and the heads that are fitted."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

from edge_agent.understanding.export import ADAPTED, HEADS, LAYERS, STATE_LENGTH, WIDTH
from edge_agent.understanding.labels import ASPECTS, INTENTS
from edge_agent.understanding.text import Tokeniser

FROZEN_LAYERS = 2  # their outputs are computed once for each text
_RANK, _NARROW = 16, 96
_DROPOUT = 0.1


@dataclass
class Encoded:
    """A batch of texts. Token tensors are padded, and `mask` marks the real tokens."""

    sentence: Tensor
    subject: Tensor
    tokens: Tensor
    importance: Tensor
    mask: Tensor
    pooled: Tensor

    def __getitem__(self, rows: slice) -> "Encoded":
        return Encoded(*(tensor[rows] for tensor in vars(self).values()))


class Network(nn.Module):  # type: ignore[misc]
    """XLM-RoBERTa, run on the tokens of a batch laid end to end, so that padding costs nothing."""

    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.tokenise = Tokeniser(folder / "sentencepiece.bpe.model")
        base = self.base = {
            k: v.float() for k, v in load_file(folder / "model.safetensors").items()
        }
        self.adapters, self._lower = nn.ParameterDict(), dict[str, Tensor]()
        for index in range(LAYERS):
            for name, parts in ADAPTED.items():
                for kind in ("weight", "bias"):
                    own = [base.pop(f"encoder.layer.{index}.{part}.{kind}") for part in parts]
                    base[f"{name}{index}_{kind}"] = torch.cat(own)
                if index >= FROZEN_LAYERS:
                    out, into = base[f"{name}{index}_weight"].shape
                    self.adapters[f"{name}{index}_a"] = torch.randn(_RANK, into) / into**0.5
                    self.adapters[f"{name}{index}_b"] = torch.zeros(out, _RANK)
        sizes = {"intent": len(INTENTS), "aspect": len(ASPECTS), "follows": 1, "unanswered": 1}
        sizes |= {"importance": 1, "token": _NARROW, "subject": _NARROW}
        self.heads = nn.ModuleDict({name: nn.Linear(WIDTH, size) for name, size in sizes.items()})

    def words(self, text: str) -> Tensor:
        return self.base["embeddings.word_embeddings.weight"][self.tokenise(text)]

    def _linear(self, x: Tensor, name: str) -> Tensor:
        y = functional.linear(x, self.base[f"{name}_weight"], self.base[f"{name}_bias"])
        if f"{name}_a" not in self.adapters:
            return y
        return torch.addmm(y, x @ self.adapters[f"{name}_a"].T, self.adapters[f"{name}_b"].T)

    def _norm(self, x: Tensor, name: str) -> Tensor:
        weight, bias = (self.base[f"{name}.LayerNorm.{kind}"] for kind in ("weight", "bias"))
        return functional.layer_norm(x, (WIDTH,), weight, bias)

    def _layers(self, texts: Sequence[Tensor], layers: range) -> Tensor:
        x, lengths = torch.cat(list(texts)), [len(text) for text in texts]
        for index in layers:
            packed = self._linear(x, f"qkv{index}").view(len(x), 3, HEADS, -1).permute(1, 2, 0, 3)
            mixed = [
                functional.scaled_dot_product_attention(*text.unsqueeze(1))[0]
                for text in packed.split(lengths, dim=2)
            ]
            y = self._linear(torch.cat(mixed, 1).transpose(0, 1).flatten(1), f"mix{index}")
            x = self._norm(x + y, f"encoder.layer.{index}.attention.output")
            y = self._linear(functional.gelu(self._linear(x, f"up{index}")), f"down{index}")
            x = self._norm(x + y, f"encoder.layer.{index}.output")
        return x

    def _frozen(self, texts: Sequence[str]) -> list[Tensor]:
        if new := [text for text in dict.fromkeys(texts) if text not in self._lower]:
            places = self.base["embeddings.position_embeddings.weight"][2:]
            places = places + self.base["embeddings.token_type_embeddings.weight"]
            given = [self._norm(w + places[: len(w)], "embeddings") for w in map(self.words, new)]
            states = self._layers(given, range(FROZEN_LAYERS)).half()
            self._lower |= zip(new, states.split([len(words) for words in given]), strict=True)
        return [
            functional.dropout(self._lower[text].float(), _DROPOUT, self.training) for text in texts
        ]

    def forward(self, texts: Sequence[str]) -> Encoded:
        lower = self._frozen(texts)
        lengths = torch.tensor([len(states) for states in lower])
        mask = torch.arange(int(lengths.max())) < lengths[:, None]
        states = torch.zeros(*mask.shape, WIDTH)
        last = self._layers(lower, range(FROZEN_LAYERS, LAYERS))
        states[mask] = functional.normalize(last, dim=-1) * STATE_LENGTH
        pooled = states.sum(1) / lengths[:, None]
        importance = self.heads["importance"](states)[..., 0].masked_fill(~mask, -1e9)
        return Encoded(
            functional.normalize(pooled, dim=-1),
            functional.normalize(self.heads["subject"](pooled), dim=-1),
            functional.normalize(self.heads["token"](states), dim=-1),
            importance.softmax(1),
            mask,
            pooled,
        )
