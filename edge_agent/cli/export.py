"""Turn a checkpoint into a bundle."""

import argparse
from pathlib import Path

_SIDES = {
    "vision-tower": "ViSpeak: the folder with InternViT's config.json and preprocessor_config.json",
    "audio-encoder": "ViSpeak: the folder with the audio encoder's train.yaml",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("checkpoint", nargs="?", metavar="CHECKPOINT", help="a folder or a hub name")
    what.add_argument(
        "--synthetic", metavar="NAME", help="real shapes with random weights: vispeak-7b"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="BUNDLE", help="a new folder")
    parser.add_argument(
        "--quant",
        choices=("f32", "f16", "q8_0", "q4_k_m"),
        type=str.lower,
        help="the decoder's precision (default: q8_0 for SmolVLM, q4_k_m for ViSpeak)",
    )
    for flag, about in _SIDES.items():
        parser.add_argument(f"--{flag}", dest=flag, type=Path, metavar="DIR", help=about)


def run(options: argparse.Namespace) -> int:
    from edge_agent.cli.costs import describe
    from edge_agent.models.build import export, export_synthetic

    if options.synthetic is not None:
        bundle = export_synthetic(options.synthetic, options.out, options.quant)
    else:
        sides = {flag: folder for flag in _SIDES if (folder := getattr(options, flag))}
        bundle = export(options.checkpoint, options.out, options.quant, sides)
    print(describe(bundle))
    return 0
