"""ViSpeak as its authors run it for benchmarks: a whole clip, and at most one reply.

It differs from their released code only where that departs from their training or their paper.
docs/vispeak.md lists the places.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Literal

import numpy as np

from edge_agent.arrays import Floats
from edge_agent.errors import InputError
from edge_agent.models.context import Kind
from edge_agent.models.vispeak.network import WINDOW, Network
from edge_agent.models.vispeak.segments import Segment
from edge_agent.models.vispeak.tokens import SYSTEM_PROMPTS, TO_TEXT

Start = int | Literal["after_question", "after_forced", "last"]


@dataclass(frozen=True)
class Procedure:
    """How one benchmark subtask is run: its system prompt, and what starts a reply and when."""

    prompt: str = "vispeak"
    decider: Literal["head", "lm"] = "head"
    start: Start = 0  # the first segment after which the model may speak
    trailing: int = 128  # idle positions after the last segment


SUBTASKS = {
    "Anomaly_Warning": Procedure(),
    "Humor_Reaction": Procedure(),
    "Visual_Wake-Up": Procedure(),
    "Gesture_Understanding": Procedure(start="after_forced"),
    "Visual_Termination": Procedure(start="after_forced"),
    "Visual_Interruption": Procedure(start="after_question"),
    "Visual_Reference": Procedure("video", "lm", "last"),
}


@dataclass
class Outcome:
    """The result of running one clip: the reply, if any, with scores and timings."""

    start: int
    time: float | None = None  # of the segment that triggered the reply; None if there was none
    reply: list[int] = field(default_factory=list)  # with its marker and end token
    text: str = ""
    scores: list[float] = field(default_factory=list)  # one for each segment that was reached
    ms: list[dict[str, float]] = field(default_factory=list)  # by stage, for those up to the reply


def _forced_stream(
    network: Network, segments: Sequence[Segment], ends: Sequence[int], forced: str | None
) -> list[int]:
    """Return the agent stream's tokens after the system prompt, as far as `forced` fixes them."""
    asked = next((index for index, item in enumerate(segments) if item.kind == "text"), None)
    if forced is None or asked is None:
        return []
    tokens = network.tokens
    reply = [*tokens.vocabulary.trusted(TO_TEXT + forced), tokens.end]
    return ([tokens.pad] * ends[asked] + reply)[: ends[-1]]


def _start_index(start: Start, segments: Sequence[Segment], ends: Sequence[int], known: int) -> int:
    last = len(segments) - 1
    if start == "after_forced":
        return next((index for index, end in enumerate(ends) if end > known), last)
    if start == "after_question":
        return min([last, *(i + 1 for i, item in enumerate(segments) if item.kind == "text")])
    return last if start == "last" else start


def _speak(network: Network, outcome: Outcome, later: Sequence[Floats], trailing: int) -> None:
    def positions() -> Iterator[tuple[Floats, bool]]:
        for vectors in later:
            yield from ((row[None], index == len(vectors) - 2) for index, row in enumerate(vectors))
        yield from [(network.idle, False)] * trailing

    for user, scored in positions():
        output = network.step(user, outcome.reply[-1:])
        if scored:
            outcome.scores.append(network.score(output.hidden[0]))
        outcome.reply.append(int(output.logits.argmax()))
        if outcome.reply[-1] == network.tokens.end:
            return


def _text(network: Network, reply: list[int]) -> str:
    """Decode `reply`, dropping its first character if it has any marker. Later markers stay."""
    text = network.tokens.vocabulary.decode(reply, keep_reserved=True)
    return text[1:] if set(reply) & set(network.tokens.markers) else text


def run_reference(
    network: Network, segments: Sequence[Segment], procedure: Procedure, forced: str | None = None
) -> Outcome:
    """Feed `segments` to the model until it replies once, and return the outcome.

    `forced` is a reply that the agent is made to give to the first text segment.
    """
    system = network.text(SYSTEM_PROMPTS[procedure.prompt])
    network.time.take()
    encoded, costs = zip(*((s.encode(network), network.time.take()) for s in segments), strict=True)
    ends = list(accumulate(map(len, encoded)))
    if (needed := len(system) + ends[-1] + procedure.trailing) > network.context.capacity:
        raise InputError(
            f"the clip needs {needed} positions and the cache has {network.context.capacity}; "
            "raise model.context"
        )
    agent = _forced_stream(network, segments, ends, forced)
    outcome = Outcome(_start_index(procedure.start, segments, ends, len(agent)))
    network.context.clear()
    network.context.begin(Kind.TURN)
    network.step(system, (), ())
    network.time.take()
    window: deque[float] = deque(maxlen=WINDOW)
    for index, (vectors, end) in enumerate(zip(encoded, ends, strict=True)):
        output = network.step(vectors, agent[end - len(vectors) : end], (-2, -1)[-len(vectors) :])
        outcome.scores.append(network.score(output.hidden[0]))
        outcome.ms.append(costs[index] | network.time.take())
        if index < outcome.start:
            continue
        window.append(0.0 if index == outcome.start else outcome.scores[-1])
        first = int(np.argmax(output.logits[-1]))
        if procedure.decider == "head":
            fires = sum(window) > network.threshold
            first = network.tokens.to_sight if fires else network.tokens.pad
        if first != network.tokens.pad:
            outcome.time, outcome.reply = segments[index].time, [first]
            if first != network.tokens.end:
                _speak(network, outcome, encoded[index + 1 :], procedure.trailing)
            outcome.text = _text(network, outcome.reply)
            break
    return outcome
