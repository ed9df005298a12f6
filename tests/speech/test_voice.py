import os
import signal
import sys

import pytest

from edge_agent.config.kiosk import VoiceConfig
from edge_agent.errors import InputError
from edge_agent.runtime.components import Components
from edge_agent.speech.piper import Piper
from tests.agent.stage import Scene, play
from tests.support import loudness, of_type


def test_the_recording_is_on_the_clips_timeline_and_a_palm_ends_it(monkeypatch, piper, tmp_path):
    options = {
        "components": Components(voice=piper),
        "voice_wav": tmp_path / "voice.wav",
        "typed": [(1, "long")],
    }
    play(monkeypatch, Scene(6, [(3, "stop_palm")]), **options)
    peak, length = loudness(tmp_path / "voice.wav")
    assert peak(0, 1) == peak(3.01, 6) == 0 and length == pytest.approx(6, abs=0.01)
    assert peak(1, 1.3) > 0.1 and 0.1 < peak(2.5, 3) <= 0.8


def test_a_voice_that_dies_is_reported_and_started_again(monkeypatch, piper, tmp_path):
    os.kill(piper._child.pid, signal.SIGKILL)
    options = {
        "components": Components(voice=piper),
        "voice_wav": tmp_path / "voice.wav",
        "typed": [(1, "hi")],
    }
    events = play(monkeypatch, Scene(3), **options)
    assert of_type(events, "fault", "part") == [("voice",)]
    assert loudness(tmp_path / "voice.wav")[0](1, 2) > 0.1


def test_fixed_phrases_are_made_ahead_and_piper_is_never_imported(piper):
    assert piper("Hello!") is piper.prepared["Hello!"] and "piper" not in sys.modules


def test_a_text_always_sounds_the_same(piper):
    first, _, again = (piper(text) for text in ("Good morning.", "Goodbye now.", "Good morning."))
    assert first is not again and first.tolist() == again.tolist()


def test_any_text_can_be_said(piper):
    assert all(len(piper(text)) < 5 * piper.rate for text in ("", "…", "[[x]]", "a\nb\0\ud800"))


def test_a_voice_that_is_none(tmp_path):
    with pytest.raises(InputError, match="is no voice"):
        Piper(VoiceConfig(name="bob"))
    (tmp_path / "own.onnx").touch()
    with pytest.raises(InputError, match=r"own.onnx.json"):
        Piper(VoiceConfig(name=str(tmp_path / "own.onnx")))
