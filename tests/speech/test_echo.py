"""The canceller, with real voices in made-up rooms."""

import numpy as np
import pytest

from benchmarks.visits import track
from edge_agent.config.kiosk import VoiceConfig
from edge_agent.speech.blocks import Blocks
from edge_agent.speech.echo import Canceller
from edge_agent.speech.resample import resample
from edge_agent.speech.vad import WINDOW, VoiceActivity

SAID = "The museum opens at nine, and closes at five. Our newest gallery is upstairs on the left."
LATE = 256


def reverberant(sound):
    room = np.random.default_rng(0).normal(size=3200) * np.exp(-np.arange(3200) / 500)
    room[0] = 25
    return np.convolve(sound, room / np.linalg.norm(room))[: len(sound)]


def cheap(sound):
    """A loudspeaker that clips, on a clock that is 50 parts in a million off."""
    places = np.arange(len(sound))
    return np.interp(places * (1 + 5e-5), places, reverberant(np.tanh(3 * sound) / 3))


def moved(sound):
    """The card is opened again half-way, with another delay."""
    return np.concatenate([sound[:96_000], np.roll(sound, 900)[96_000:]])


@pytest.fixture(scope="module")
def far(piper):
    said = resample(piper(SAID), piper.rate, 16_000) / VoiceConfig().volume
    return np.pad(np.tile(said * 0.8, 2), 16_000)


def cancelled(near, far):
    canceller, cuts = Canceller(), range(441, len(far), 441)
    pieces = zip(np.split(near.astype(np.float32), cuts), np.split(far, cuts), strict=True)
    return np.concatenate([canceller(*piece) for piece in pieces])


@pytest.mark.parametrize(
    ("room", "most_s"), [(np.copy, 0.1), (reverberant, 0.1), (cheap, 0.1), (moved, 0.5)]
)
def test_the_echo_is_not_taken_for_speech(far, room, most_s):
    near = room(np.roll(far, 4000) * 0.316) + track(len(far) / 16_000, [])
    activity = VoiceActivity()
    voiced = sum(activity(window) > 0.5 for window in Blocks(WINDOW)(cancelled(near, far)))
    assert voiced * WINDOW / 16_000 <= most_s


@pytest.mark.parametrize("echo", [0, 0.316])
def test_a_visitor_who_talks_at_the_same_time_comes_through(far, visitor, echo):
    voice = visitor("Please stop talking.")
    near = reverberant(np.roll(far, 3000) * echo) + track(len(far) / 16_000, [(7, voice)])
    heard = cancelled(near, far)[7 * 16_000 + LATE :][: len(voice)]
    assert 10 * np.log10(np.sum(voice**2) / np.sum((heard - voice) ** 2)) > 10


def test_with_nothing_played_nothing_is_changed():
    near = track(1, [])
    assert cancelled(near, 0 * near)[LATE:] == pytest.approx(near[:15_616], abs=1e-7)
