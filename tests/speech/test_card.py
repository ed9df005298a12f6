import sys
import threading
from contextlib import ExitStack

import numpy as np
import pytest

from benchmarks.sound_card import Device, SoundDevice
from edge_agent.speech import card as card_module
from edge_agent.speech.card import SoundCard, _Reference
from tests.support import eventually


def tone(t, rate, count):
    return np.sin(2 * np.pi * 440 * (t + np.arange(count) / rate)).astype(np.float32) / 2


def pitch(samples, rate):
    return np.abs(np.fft.rfft(samples)).argmax() * rate / len(samples)


@pytest.fixture
def start(monkeypatch):
    for name in ("_SILENT_S", "_FIRST_RETRY_S", "_LONGEST_RETRY_S"):
        monkeypatch.setattr(card_module, name, 0.5)
    with ExitStack() as stack:

        def run(*devices, **names):
            monkeypatch.setitem(sys.modules, "sounddevice", system := SoundDevice(*devices))
            faults, heard = {}, []
            card = SoundCard(names, faults.__setitem__)
            card.open()
            arguments = (lambda near, far: heard.append((near, far)), lambda: False)
            thread = threading.Thread(target=card.run, args=arguments)
            thread.start()
            stack.callback(thread.join)
            stack.callback(card.stop)
            return card, system, faults, heard

        yield run


@pytest.mark.parametrize(("rate", "channels"), [(48_000, 2), (44_100, 1), (16_000, 6)])
def test_devices_are_used_at_whatever_they_accept(start, rate, channels):
    device = Device("USB Array", channels, channels, (rate,), exact_channels=True, source=tone)
    card, _, faults, heard = start(
        Device("HDMI", 2, 2), device, microphone="array", loudspeaker="usb"
    )
    card.play(tone(0, 22_050, 22_050), 22_050)
    eventually(lambda: len(device.played) > 120 and len(heard) > 120)
    near, far = (np.concatenate(side) for side in zip(*heard[:120], strict=True))
    played = np.concatenate([block for *_, block in list(device.played)])
    assert faults == {"microphone": None, "loudspeaker": None}
    pitches = [pitch(near, 16_000), pitch(far, 16_000), pitch(played, rate)]
    assert pitches == pytest.approx([440] * 3, abs=20)
    assert np.count_nonzero(played) == pytest.approx(rate, rel=0.01)


def test_what_is_missing_is_named_with_its_remedy(start):
    _, _, faults, _ = start(Device("Webcam", inputs=1), microphone="Jabra", loudspeaker="")
    assert "no microphone named 'Jabra'" in faults["microphone"]
    assert "set hearing.microphone to one of 'Webcam'" in faults["microphone"]
    assert "no loudspeaker" in faults["loudspeaker"] and "with captions" in faults["loudspeaker"]


def test_a_device_that_comes_back_under_a_new_index_is_found_again(start):
    usb, other = Device("USB Mic", inputs=1, source=tone), Device("Other", inputs=1)
    _, system, faults, heard = start(usb, microphone="USB Mic (hw:0,0)")
    system.plugged[:] = [other]
    eventually(lambda: "no microphone named" in (faults["microphone"] or ""))
    heard.clear()
    system.plugged.append(usb)
    eventually(lambda: faults["microphone"] is None and len(heard) > 3)
    assert heard[2][0].any() and len(system.streams) == 1


def test_a_busy_loudspeaker_is_taken_once_it_is_free_and_old_speech_is_not_played(start):
    speaker = Device("Speaker", outputs=2, busy=True)
    card, _, faults, _ = start(speaker, loudspeaker="Speaker")
    assert "another program holds it" in faults["loudspeaker"]
    card.play(tone(0, 16_000, 16_000), 16_000)
    speaker.busy = False
    eventually(lambda: faults["loudspeaker"] is None and len(speaker.played) > 5)
    assert not any(block.any() for *_, block in list(speaker.played))


def test_with_no_sound_server_the_card_is_used_directly(start):
    usb, inner = Device("USB Audio", 1, 2), Device("NVIDIA Jetson APE", 16, 16)
    start(Device("default", 32, 32, refuses=True), inner, usb, loudspeaker="")
    eventually(lambda: usb.played)
    assert not inner.played


def test_the_echo_reference_keeps_up_when_two_cards_drift():
    reference = _Reference()
    for block in range(3000):
        reference.add(np.full(161, block, np.float32))
        taken = reference.take(160)
    assert block - taken[0] <= 5


def test_real_portaudio_says_what_is_missing():
    faults = {}
    SoundCard({"microphone": "no such device"}, faults.__setitem__).open()
    assert faults["microphone"].startswith("there is no microphone named 'no such device'")
