"""Turns frames into gestures, presence and signs of a fall, without the language model."""

import time
from dataclasses import replace

from edge_agent.config import GateConfig
from edge_agent.gate.identity import Identity
from edge_agent.gate.people import strip_of
from edge_agent.gate.recogniser import GestureRecogniser
from edge_agent.gate.sinking import Strip
from edge_agent.gate.tracker import Tracker
from edge_agent.messages import Attention, Frame, GateResult
from edge_agent.timing import Stages, Ticker

_REACH = 1.5  # shoulder widths to each side


class Gate:
    """Runs landmark tracking and gesture recognition on frames, at the configured rate."""

    def __init__(self, config: GateConfig, stages: Stages) -> None:
        self._ticker = Ticker(config.rate_hz)
        self._tracker = Tracker(config)
        self._recogniser = GestureRecogniser(config)
        self._identity, self._stages = Identity(), stages
        self._somebody = False
        # The strip that the tracked body occupies, while it is upright.
        self._standing: Strip | None = None

    def close(self) -> None:
        self._tracker.close()

    def look(self, frame: Frame, attention: Attention) -> GateResult | None:
        """Return what is in `frame`, or None if the frame is skipped to keep to the rate."""
        if not self._ticker.due(frame.t):
            return None
        start = time.perf_counter()
        seen = self._tracker.find(frame.t, frame.picture, attention)
        result = GateResult(self._somebody) if seen is None else self._recogniser.update(seen)
        if attention is Attention.ASLEEP:
            # At the low rate used while asleep, only the wave detector is reliable.
            waves = tuple(gesture for gesture in result.gestures if gesture.kind == "wave")
            result = replace(result, gestures=waves)
            hand, body = waves[0].hand if waves else None, seen.body if seen else None
            if hand is not None and body is not None and not body.owns(hand):
                self._tracker.follow(frame.t, hand)
        moving = self._tracker.motion.moved or (result.somebody and not self._somebody)
        self._somebody = result.somebody
        if seen is not None:
            body = seen.body
            self._standing = strip_of(body, _REACH) if body and body.upright else None
        sank = self._tracker.motion.has_sunk(frame.t, self._standing)
        person = None
        if attention is Attention.AWAKE:
            waved = any(gesture.kind == "wave" for gesture in result.gestures)
            body = seen.body if seen else None
            person = self._identity.update(frame.t, frame.picture, body, waved=waved)
        else:
            self._identity.forget()
        self._stages.add("gate", (time.perf_counter() - start) * 1000)
        return replace(result, moving=moving, sank=sank, person=person)
