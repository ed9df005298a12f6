"""Chooses a microphone or a loudspeaker, and opens it in a format that it accepts."""

import re
from collections.abc import Callable
from itertools import product
from typing import Any, Literal

from edge_agent.errors import AgentError, brief

Part = Literal["microphone", "loudspeaker"]

_RATES = (48_000, 44_100, 16_000, 32_000, 22_050, 8_000)
_BLOCK_S = 0.01
# Audio in the card's buffer cannot be cancelled, so this is most of an interruption's latency.
_LATENCY_S = {"microphone": 0.06, "loudspeaker": 0.04}
_CARD_NUMBER = re.compile(r"\s*\(hw:\d+,\d+\)")  # it changes when a device is plugged in again
_NOT_WIRED = re.compile(r"\b(APE|ADMAIF)")  # a Jetson's internal mixer opens, but is silent
_SETTING = {"microphone": "hearing.microphone", "loudspeaker": "voice.loudspeaker"}


def portaudio() -> Any:
    """Import and return `sounddevice`. Raise AgentError if PortAudio is not installed."""
    try:
        import sounddevice
    except OSError as error:
        raise AgentError(
            f"there is no sound library ({brief(error)}); run `sudo apt-get install libportaudio2`"
        ) from error
    return sounddevice


def plain_name(name: str) -> str:
    """Return a device's name without its ALSA card number."""
    return _CARD_NUMBER.sub("", name).strip()


def _channels(device: dict[str, Any], part: Part) -> int:
    return int(device["max_input_channels" if part == "microphone" else "max_output_channels"])


def candidates(part: Part, name: str) -> list[dict[str, Any]]:
    """Return the devices that match `name`, best first. Raise AgentError if there are none.

    With no `name`, the hardware cards follow the default, since a service has no sound server.
    """
    sound = portaudio()
    devices = [device for device in sound.query_devices() if _channels(device, part)]
    if name:
        wanted = plain_name(name).lower()
        found = [device for device in devices if wanted in plain_name(device["name"]).lower()]
        found.sort(key=lambda device: plain_name(device["name"]).lower() != wanted)
    else:
        default = sound.default.device[part == "loudspeaker"]
        cards = [d for d in devices if "(hw:" in d["name"] and not _NOT_WIRED.search(d["name"])]
        cards.sort(key=lambda device: "USB" not in device["name"])
        found = [device for device in devices if device["index"] == default] + cards
    if found:
        return found
    names = ", ".join(dict.fromkeys(repr(plain_name(device["name"])) for device in devices[:8]))
    raise AgentError(
        f"there is no {part}{f' named {name!r}' if name else ''}, or another program holds it; "
        + (f"plug it in, or set {_SETTING[part]} to one of {names}" if names else "plug one in, ")
        + ("" if names else "and check that this user is in the audio group")
    )


def open_stream(part: Part, name: str, callback: Callable[[int], Callable[..., None]]) -> Any:
    """Open and start a stream. `callback` is given the sample rate, and returns PortAudio's one."""
    sound, problem = portaudio(), ""
    kind = sound.InputStream if part == "microphone" else sound.OutputStream
    devices = candidates(part, name)
    for device in devices:
        most = _channels(device, part)
        rates = dict.fromkeys((int(device["default_samplerate"]), *_RATES))
        for rate, channels in product(rates, dict.fromkeys((min(2, most), 1, most))):
            stream = None
            try:
                stream = kind(
                    device=device["index"],
                    samplerate=rate,
                    channels=channels,
                    dtype="float32",
                    blocksize=round(rate * _BLOCK_S),
                    latency=_LATENCY_S[part],
                    callback=callback(rate),
                )
                stream.start()
                return stream
            except sound.PortAudioError as error:
                problem = problem or brief(error, 80)
                if stream is not None:
                    stream.close()
    raise AgentError(
        f"the {part} {plain_name(devices[0]['name'])!r} cannot be opened ({problem}); "
        f"close the program that holds it, or set {_SETTING[part]} to another"
    )
