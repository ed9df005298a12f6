"""Check this device for problems that would stop the kiosk, and say how to fix them."""

import argparse
import json
from dataclasses import asdict

from edge_agent.cli.options import add_config, config_from
from edge_agent.cli.terminal import plain

FORMAT = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON in place of the table")
    add_config(parser)


def run(options: argparse.Namespace) -> int:
    from edge_agent.service.doctor import Doctor

    findings = []
    for found in Doctor(config_from(options)).examine():
        findings.append(found)
        if not options.json:
            status = found.status if found.status == "ok" else found.status.upper()
            print(f"{status:<5} {found.check:<12} {plain(found.detail)}", flush=True)
            if found.remedy:
                print(f"{'':<18} → {plain(found.remedy)}")
    ok = all(found.status != "fail" for found in findings)
    if options.json:
        checks = [asdict(found) for found in findings]
        print(json.dumps({"format": FORMAT, "ok": ok, "checks": checks}, indent=2))
    return 0 if ok else 1
