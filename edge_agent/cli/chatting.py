"""Implements `chat`: reads turns and commands from standard input, and prints the replies."""

import io
import sys
from contextlib import closing
from typing import TextIO

from edge_agent.cli.report import Report
from edge_agent.cli.terminal import plain, print_error
from edge_agent.config import Config
from edge_agent.errors import InputError
from edge_agent.evaluation.visits import local_time
from edge_agent.messages import GESTURES, Event
from edge_agent.runtime.chat import Chat
from edge_agent.runtime.components import load_knowledge

_HELP = (
    "Type a question. An empty line ends the visit, and Ctrl+D the chat.\n"
    "/now 2027-03-09T14:10 sets the time, and /gesture thumb_up makes a gesture."
)


def _show(event: Event, screen: TextIO) -> None:
    match event["type"]:
        case "heard" if not sys.stdin.isatty():
            line = f"> {event['text']}"
        case "alert":
            line = f"[alert: {event['kind']}; chat calls nobody]"
        case "fault":
            line = f"[{event['message']}]"
        case "reply":
            line = f"{event['text']}  ({event['basis']})"
        case _:
            return
    print(plain(line), file=screen, flush=True)


def _take(chat: Chat, config: Config, line: str) -> None:
    command, _, rest = line.partition(" ")
    if not line:
        chat.end_visit()
    elif command == "/now":
        try:
            chat.now = local_time(rest, config.site.zone) if rest else None
        except ValueError as error:
            raise InputError(f"/now {rest!r:.40} {error}") from None
    elif command != "/gesture":
        chat.say(line)
    elif rest in GESTURES:
        chat.gesture(rest)
    else:
        raise InputError(f"{rest!r:.40} is no gesture; choose from {', '.join(GESTURES)}")


def chat_on_terminal(config: Config, events: str | None) -> int:
    if isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding="utf-8-sig", errors="replace")
    with closing(Report(events, timeline=False)) as report:

        def record(event: Event) -> None:
            report(event)
            _show(event, report.screen)

        chat, typing = Chat(config, load_knowledge(config), record), sys.stdin.isatty()
        if typing:
            print(_HELP, "> ", sep="\n", end="", file=report.screen, flush=True)
        for line in sys.stdin:
            try:
                _take(chat, config, " ".join(line.split()))
            except InputError as error:
                if not typing:  # a script would wait for ever for its reply
                    raise
                print_error(error)
            print(end="> " * typing, file=report.screen, flush=True)
        chat.end_visit()
    return 0
