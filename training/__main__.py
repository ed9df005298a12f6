"""Fits the encoder's adapters and heads, then the ranker: python -m training [encoder | ranker]"""

import argparse

import numpy as np
import torch

from edge_agent.export import hub
from edge_agent.files import new_file
from edge_agent.understanding import export
from edge_agent.understanding.encoder import ADAPTERS
from edge_agent.understanding.ranker import WEIGHTS
from training import corpus, encoder, ranker
from training.corpus import Query, Sentence
from training.encoder import Stage
from training.network import Network
from training.noise import Mishearing, misspelt


def _fit_encoder() -> None:
    network = Network(hub.cached_or_download(export.MODEL, export.CHECKPOINT_FILES))
    sites, broad, hard = corpus.sites()[0], corpus.sentences()[0], corpus.sentences("hard-cases")[0]
    texts: list[Query | Sentence] = [*broad, *(query for site in sites for query in site.queries)]
    mishear = Mishearing(each.text for each in texts if each.language == "en")
    encoder.tune(network, sites, Stage(broad, range(3), 2e-3, misspelt, 0.08, 1))
    # The first stage leaves it too ready to take anything for a question about the site.
    encoder.tune(
        network, sites, Stage([*broad, *hard, *hard], range(3, 4), 1e-3, mishear, 0.3, 0.4)
    )
    language = encoder.language_head(network, texts)
    weights = network.state_dict() | language.state_dict(prefix="heads.language.")
    with new_file(ADAPTERS) as draft, draft.open("wb") as file:
        np.savez_compressed(file, **{name: value.half().numpy() for name, value in weights.items()})


def _fit_ranker() -> None:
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
