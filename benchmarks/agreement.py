"""Compares an export of SmolVLM2 with Transformers, on the middle frame of each clip.

python -m benchmarks.agreement CLIP... [--checkpoint NAME]
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.common import Target, judge, middle_picture
from benchmarks.peer import QUESTION, Peer
from edge_agent.arrays import Array, Picture, cosines
from edge_agent.config import DEFAULT_MODEL, ModelConfig
from edge_agent.models.build import export
from edge_agent.models.bundle import TOKENIZER, Bundle
from edge_agent.models.load import find_bundle
from edge_agent.models.parts import Parts
from edge_agent.models.smolvlm.settings import Settings, Template
from edge_agent.models.text import Vocabulary

_POSITIONS = 10  # whose logits are compared: the last ones, which are all text


def _ours(bundle: Bundle, pictures: list[Picture], precision: str = "auto") -> tuple[Array, Array]:
    parts = Parts(bundle, ModelConfig.model_validate({"encoder_precision": precision}))
    vocabulary = Vocabulary(bundle.file(TOKENIZER))
    template, vision = Template(vocabulary), parts.graph("vision")
    before = parts.embed(template.start + template.user + template.before_frame)
    after = parts.embed(
        template.after_frame + vocabulary.encode(QUESTION) + template.after_question
    )
    tokens = [vision(bundle.settings(Settings).pixels(picture)) for picture in pictures]
    logits = []
    for frame in tokens:
        parts.decoder.remove(0, parts.decoder.length)
        prompt = np.concatenate([before, frame, after])
        logits.append(parts.decoder.evaluate(prompt, range(-_POSITIONS, 0)).logits)
    return np.stack(tokens), np.stack(logits)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", nargs="+")
    parser.add_argument("--checkpoint", default=DEFAULT_MODEL, help="a hub name")
    options = parser.parse_args()
    pictures = [middle_picture(clip) for clip in options.clips]
    peer = Peer(options.checkpoint)
    tokens = np.stack([peer.vision_tokens(picture) for picture in pictures])
    logits = np.stack([peer.run(p, QUESTION, kept=_POSITIONS).logits[0].numpy() for p in pictures])

    default = find_bundle(options.checkpoint)
    with tempfile.TemporaryDirectory() as folder:
        exact = _ours(export(options.checkpoint, Path(folder) / "f32", "f32"), pictures)
    results = {
        "f32 encoder, f32 decoder": exact,
        **{
            f"{p} encoder, q8_0 decoder": _ours(default, pictures, p)
            for p in ("f16", "int8", "qdq")
        },
    }
    print(f"\n{options.checkpoint}, {len(pictures)} frames; cosines as mean (least)")
    for name, (our_tokens, our_logits) in results.items():
        seen, said = cosines(our_tokens, tokens), cosines(our_logits, logits)
        same = (our_logits.argmax(-1) == logits.argmax(-1))[:, -1]
        print(
            f"{name:27} tokens {seen.mean():.6f} ({seen.min():.6f})  "
            f"logits {said.mean():.6f} ({said.min():.6f})  same first word {same.sum()}/{len(same)}"
        )
    return judge(
        [
            Target(
                "least cosine of vision tokens", cosines(exact[0], tokens).min(), at_least=0.9999
            ),
            Target("least cosine of logits", cosines(exact[1], logits).min(), at_least=0.9999),
        ]
    )


if __name__ == "__main__":
    sys.exit(main())
