"""Implements `run`: what the kiosk prints, and how its process ends."""

import argparse
import os

from edge_agent.cli.options import config_from
from edge_agent.cli.report import Report
from edge_agent.cli.terminal import Timeline, plain, print_error
from edge_agent.config import Config
from edge_agent.errors import AgentError
from edge_agent.files import cache_dir
from edge_agent.messages import Event, Sink
from edge_agent.runtime.clocks import WallClock
from edge_agent.service.access import TOKEN_FILE
from edge_agent.service.journal import log_event, logging_to
from edge_agent.service.kiosk import ProcessState
from edge_agent.service.page import Page
from edge_agent.service.serve import Service
from edge_agent.service.signals import handling


def _config(options: argparse.Namespace) -> Config:
    config = config_from(options)
    if options.source:
        config = config.changed("camera", source=options.source)
    return config if options.port is None else config.changed("page", port=options.port)


def run_kiosk(options: argparse.Namespace) -> int:
    report = Report(options.events, timeline=False)
    screen = report.screen

    def announce(page: Page, config: Config) -> None:
        operator = f"the operator's token is in {cache_dir() / TOKEN_FILE}"
        if screen.isatty():
            operator = f"the operator's at {page.url}operator?token={page.access.operator_token}"
        elif config.page.operator_token:
            operator = f"the operator's at {page.url}operator"
        print(f"The kiosk's page is at {page.url}, and {operator}", file=screen, flush=True)

    def record(event: Event) -> None:
        try:
            report(event)
        except BrokenPipeError:  # the reader, such as `head`, has closed the pipe
            signals.stop.set()

    # Only a terminal is shown what was said, since other output may be stored.
    sinks: list[tuple[str, Sink]] = [("output", Timeline(screen) if screen.isatty() else log_event)]
    sinks += [("events", record)] if options.events else []
    process = ProcessState(WallClock(), sinks, options.mute)
    with handling() as signals, logging_to(screen, plain):
        try:
            Service(lambda: _config(options), process, signals, announce).run(options.duration)
        except AgentError as error:
            if not process.stuck:
                raise
            print_error(error)
            signals.status = error.exit_status
        # An ordinary exit would wait for the stuck thread, or free memory that it uses.
        if process.stuck:
            os._exit(signals.status)
    report.close()
    return signals.status
