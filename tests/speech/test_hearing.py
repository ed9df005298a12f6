import numpy as np
import pytest

from benchmarks.visits import track
from benchmarks.word_errors import edits, turns, word_error_rate
from edge_agent.config.kiosk import HearingConfig
from edge_agent.errors import InputError
from edge_agent.speech import whisper
from edge_agent.speech.turn_detector import LONGEST_TURN_S


@pytest.mark.parametrize(
    ("rate", "layout"), [(16_000, "mono"), (44_100, "stereo"), (48_000, "mono")]
)
def test_real_recordings_are_understood(recogniser, footage, tmp_path, rate, layout):
    assert edits(list("kitten"), list("sitting")) == 3
    assert word_error_rate(recogniser, footage, tmp_path, rate, layout) <= 0.2


def test_silence_and_noise_give_no_words(recogniser):
    t, white = np.arange(64_000) / 16_000, np.random.default_rng(0).normal(0, 0.2, 64_000)
    rumble = np.convolve(white, np.ones(60) / 10, "same")
    hum, beeps = np.sin(2 * np.pi * 50 * t), np.sin(2 * np.pi * 880 * t) * (t % 0.5 < 0.2)
    for sound in (0 * t, white, rumble, hum, beeps, white * (t % 0.4 < 0.03)):
        assert turns(recogniser, track(7, [(0, sound.astype(np.float32))])) == []


def test_a_quiet_visitor_is_heard_and_the_language_can_be_left_open(recogniser, visitor):
    sound = track(5, [(0.5, visitor("Where can I buy a ticket?") / 20)])
    any_language = whisper.Transcriber(HearingConfig(language="auto"))
    assert turns(recogniser, sound) == turns(any_language, sound) == ["Where can I buy a ticket?"]


def test_talk_that_never_ends_is_cut_into_turns(visitor):
    lengths, talk = [], np.tile(visitor("and so we went on talking"), 50)
    turns(lambda sound: lengths.append(len(sound) / 16_000) or "Talk.", talk)
    assert len(lengths) >= 2 and max(lengths) < LONGEST_TURN_S + 1


def test_wrong_settings_are_refused(recogniser, tmp_path):
    with pytest.raises(InputError, match=r"does not know the language 'klingon'.*hearing.language"):
        whisper.Transcriber(HearingConfig(language="klingon"))
    with pytest.raises(InputError, match=r"config.json: is missing"):
        whisper.Transcriber(HearingConfig(model=str(tmp_path)))


def test_a_damaged_export_is_made_again(recogniser, tmp_path, monkeypatch):
    monkeypatch.setattr(whisper, "cache_dir", lambda: tmp_path)
    folder, manifest = whisper.prepare(HearingConfig().model)
    (folder / "decoder.weights").write_bytes(b"cut")
    whisper.prepare(HearingConfig().model)
    assert (folder / "decoder.weights").stat().st_size == manifest.sizes["decoder.weights"]
