"""Fits the encoder's adapters and heads, then the ranker: python -m training [encoder | ranker]"""

import argparse

import numpy as np
import torch

from edge_agent.export import hub
from edge_agent.files import new_file
from edge_agent.understanding import export
from edge_agent.understanding.encoder import ADAPTERS
from edge_agent.understanding.ranker import WEIGHTS
from training import corpus, encoder
from training.network import Network


def _fit_encoder() -> None:
    network = Network(hub.cached_or_download(export.MODEL, export.CHECKPOINT_FILES))
    sites, sentences = corpus.sites()[0], corpus.sentences()[0]
    language = encoder.language_head(network, [*sentences, *(q for s in sites for q in s.queries)])
    for _ in encoder.tune(network, sites, sentences):
        weights = network.state_dict() | language.state_dict(prefix="heads.language.")
        with new_file(ADAPTERS) as draft, draft.open("wb") as file:
            np.savez_compressed(file, **{k: v.half().numpy() for k, v in weights.items()})


def _fit_ranker() -> None:
    from training import ranker

    with new_file(WEIGHTS) as draft, draft.open("wb") as file:
        np.savez(file, **ranker.fit(ranker.examples(corpus.sites()[1])))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", choices=("encoder", "ranker"))
    only = parser.parse_args().only
    torch.manual_seed(0)
    if only != "ranker":
        _fit_encoder()
    if only != "encoder":
        _fit_ranker()


if __name__ == "__main__":
    main()
