import gc
import os
import wave

import numpy as np
import pytest

from edge_agent.sources.clip import Clip
from edge_agent.sources.source import BadSource
from edge_agent.speech.resample import resample
from edge_agent.timing import Ticker
from tests.support import TINY, noise, write_clip


def times(path):
    return [frame.t for frame in Clip(str(path)).frames()]


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "mov", "ts"])
def test_stamps_are_true_at_a_variable_rate_and_start_at_zero(tmp_path, suffix):
    stamps = [2.0, 2.04, 2.08, 2.5, 2.52, 4.0, 4.1]
    path = write_clip(tmp_path / f"clip.{suffix}", noise(7), stamps)
    assert times(path) == pytest.approx([t - 2 for t in stamps], abs=1e-3)


def test_a_raw_stream_gets_stamps_from_its_rate(tmp_path):
    assert times(write_clip(tmp_path / "clip.h264", noise(5))) == pytest.approx(
        [0, 0.1, 0.2, 0.3, 0.4]
    )


def test_joined_recordings_keep_rising(tmp_path):
    part = write_clip(tmp_path / "part.ts", noise(30)).read_bytes()
    (tmp_path / "joined.ts").write_bytes(part * 2)
    assert times(tmp_path / "joined.ts") == pytest.approx(np.arange(60) / 10, abs=1e-3)


@pytest.mark.parametrize("turns", [0, 1, 2, 3])
@pytest.mark.parametrize("mirrored", [False, True])
def test_rotation_tags_are_honoured(tmp_path, turns, mirrored):
    stored = np.zeros((48, 64, 3), np.uint8)
    stored[:16, :16] = 255

    def tag(stream):
        stream.set_display_rotation(90 * turns, hflip=mirrored)

    path = write_clip(tmp_path / "clip.mp4", [stored] * 2, prepare=tag)
    shown = np.rot90(stored, turns)[:, :: -1 if mirrored else 1]
    np.testing.assert_array_equal(next(Clip(str(path)).frames()).picture > 127, shown > 127)


@pytest.mark.parametrize(
    "name", ["my clip.mp4", "take #2.mp4", "café ü.mp4", "12:30.mp4", "50%d.mp4"]
)
def test_awkward_names(tmp_path, monkeypatch, name):
    write_clip(tmp_path / "plain.mp4", noise(3)).rename(tmp_path / name)
    monkeypatch.chdir(tmp_path)
    assert len(times(name)) == 3


def test_files_that_hold_no_video(tmp_path):
    (tmp_path / "empty.mp4").touch()
    (tmp_path / "notes.txt").write_text("some notes\n" * 500)
    (tmp_path / "cut.mp4").write_bytes(
        write_clip(tmp_path / "a.mp4", noise(30)).read_bytes()[:9000]
    )
    with wave.open(str(tmp_path / "sound.wav"), "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes(bytes(32000))
    for name, cause in {
        "absent.mp4": "does not exist",
        "": "is not a file",
        "empty.mp4": "is empty",
        "notes.txt": "is not a video",
        "cut.mp4": "cut short",
        "sound.wav": "has sound but no picture",
    }.items():
        with pytest.raises(BadSource, match=f"^{tmp_path / name}: .*{cause}"):
            Clip(str(tmp_path / name))


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi"])
@pytest.mark.parametrize("share", [0.3, 0.5, 0.71])
def test_a_clip_that_breaks_off_gives_its_frames_and_then_says_so(tmp_path, suffix, share):
    options = {"movflags": "faststart"} if suffix == "mp4" else None
    path = write_clip(tmp_path / f"clip.{suffix}", noise(60), options=options)
    assert len(times(path)) == 60
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    seen = []
    with pytest.raises(BadSource, match=f"clip.{suffix}: breaks off at") as caught:
        seen.extend(frame.t for frame in Clip(str(path)).frames())
    assert caught.value.t == seen[-1] == pytest.approx(6 * share, abs=0.7)


@pytest.mark.parametrize("rate", [16_000, 48_000])
def test_sound_lies_on_the_frames_timeline(rate):
    track = np.concatenate(list(Clip(str(TINY / "clips/tone.mp4")).sound(rate)))
    assert len(track) == pytest.approx(6 * rate, abs=rate / 100)
    assert np.flatnonzero(np.abs(track) > 0.05)[[0, -1]] / rate == pytest.approx([2, 3], abs=0.01)


@pytest.mark.parametrize("fps", [7, 15, 25, 29.97, 60])
def test_a_ticker_keeps_its_rate_whatever_the_frame_rate(fps):
    ticker = Ticker(15)
    picked = sum(ticker.due(index / fps) for index in range(round(20 * fps)))
    assert picked == pytest.approx(20 * min(fps, 15), abs=1)


def test_converting_pictures_and_sound_leaves_no_threads_for_the_collector():
    clip = Clip(str(TINY / "clips/tone.mp4"))
    gc.collect()
    gc.disable()
    try:
        before = set(os.listdir("/proc/self/task"))
        frames = list(clip.frames())
        assert frames[0].picture.ndim == 3
        sound = np.concatenate(list(clip.sound(22_050)))
        assert len(resample(sound, 22_050, 44_100)) == 2 * len(sound) > 0
        assert set(os.listdir("/proc/self/task")) <= before
    finally:
        gc.enable()
