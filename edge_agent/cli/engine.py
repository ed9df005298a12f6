"""Build this device's TensorRT engines, and check them against float32."""

import argparse

from edge_agent.cli.options import add_config, config_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    what = parser.add_mutually_exclusive_group()
    what.add_argument("--rebuild", action="store_true", help="build even those that are current")
    what.add_argument(
        "--status", action="store_true", help="build nothing; exit with 1 unless all are current"
    )
    what.add_argument(
        "--check-graphs",
        action="store_true",
        help="only check the graphs against TensorRT's rules, which needs no GPU",
    )
    add_config(parser)


def run(options: argparse.Namespace) -> int:
    from edge_agent.backends import cuda, tensorrt
    from edge_agent.cli.terminal import plain, table
    from edge_agent.errors import AgentError
    from edge_agent.files import size_text
    from edge_agent.models.engines import Slot, checked_graph
    from edge_agent.models.load import find_bundle
    from edge_agent.models.placement import encoders_in_use

    config = config_from(options).model
    # TensorRT is checked first, since the bundle may have to be downloaded.
    machine = (
        "" if options.check_graphs else f"TensorRT {tensorrt.version()} on {cuda.describe_gpu()}"
    )
    bundle = find_bundle(config.bundle)
    parts = encoders_in_use(bundle, config)
    if options.check_graphs:
        for part in parts:
            graph, _ = checked_graph(bundle, config, part)
            print(plain(f"{graph}: keeps TensorRT's rules"))
        return 0

    slots = [Slot(bundle, config, part) for part in parts]
    if options.status:
        found = [slot.status() for slot in slots]
        rows = [[each.part, each.precision, each.state, each.why] for each in found]
        print(machine, table([["part", "precision", "engine", ""], *rows], words=4), sep="\n")
        if any(each.state != "current" for each in found):
            raise AgentError("not every engine is current; run this again without --status")
        return 0

    rows = [["part", "precision", "engine", "size", "mean cosine", "least cosine", "norm off by"]]
    for slot in slots:
        ready = slot.ready(rebuild=options.rebuild)
        agreement = ready.agreement
        rows.append(
            [
                ready.found.part,
                ready.found.precision,
                "current" if ready.build_s is None else f"built in {ready.build_s:.0f} s",
                size_text(slot.path.stat().st_size),
                f"{agreement.mean_cosine:.4f}",
                f"{agreement.least_cosine:.4f}",
                f"{agreement.norm_error:.2%}",
            ]
        )
        del ready  # the next build needs its memory
    print(machine, table(rows, words=3), sep="\n")
    print(plain(f"Checked against float32, and kept in {slots[0].path.parent}"))
    if config.encoder_device != "tensorrt":
        print("To run them, set model.encoder_device to tensorrt.")
    return 0
