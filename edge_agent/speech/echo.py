"""Acoustic echo cancellation: removes the agent's own voice from the microphone's signal.

A frequency-domain Kalman filter learns the path from loudspeaker to microphone. It tracks its own
uncertainty, so a visitor who talks at the same time neither misleads it nor is cut out. WebRTC's
canceller, which is made for listeners and not for a recogniser, garbles such a visitor.
"""

import numpy as np
from numpy.fft import irfft, rfft

from edge_agent.arrays import Array, Floats
from edge_agent.speech.blocks import Blocks

_BLOCK, _PARTS = 256, 40  # 16 ms each, for an echo that is over within 640 ms
_WINDOW = np.sin(np.pi * (np.arange(2 * _BLOCK) + 0.5) / (2 * _BLOCK))
_FIRST_DOUBT, _LEAST_DOUBT = 0.1, 1e-4  # the variance of each weight
_CHANGE = 0.002  # how much the path changes per block, as people move and two cards' clocks drift
_MARGIN = 1.2  # a safety factor on the estimated residual echo
# Share of the echo's power that a small loudspeaker adds and no filter can predict.
_DISTORTION = 0.06
_LEAST_GAIN, _FAINT = 0.01, 0.15
_WORSE = 1.3  # times the microphone's power: the filter adds sound, so the path has jumped


def _power(values: Array) -> Array:
    return np.asarray(values.real**2 + values.imag**2)


def _slide(pair: Array, block: Array) -> Array:
    """Shift `block` into the end of a two-block buffer, in place, and return the buffer."""
    pair[:_BLOCK], pair[_BLOCK:] = pair[_BLOCK:], block
    return pair


class Canceller:
    """Cancels echo in a 16 kHz stream. The output is delayed by one block (16 ms)."""

    def __init__(self) -> None:
        self._near, self._far = Blocks(_BLOCK), Blocks(_BLOCK)
        self._played, self._left, self._echo = np.zeros((3, 2 * _BLOCK))
        self._history = np.zeros((_PARTS, _BLOCK + 1), complex)
        self._noise, self._residue, self._level = np.zeros((3, _BLOCK + 1))
        self._tail = np.zeros(_BLOCK)
        self._silent = _PARTS + 1  # blocks since anything was played
        self._loudness = 0.0  # the echo's power, decaying as it does in a room
        self._start_again(np.full(self._history.shape, _FIRST_DOUBT))

    def _start_again(self, doubt: Array) -> None:
        self._path, self._doubt = np.zeros_like(self._history), doubt
        self._before_and_after = np.zeros(2)  # recent power before and after the filter

    def __call__(self, near: Floats, far: Floats) -> Floats:
        """Return the microphone's `near` without the echo of `far`, which was played meanwhile."""
        blocks = zip(self._near(near), self._far(far), strict=True)
        return np.array([self._step(*pair) for pair in blocks], np.float32).ravel()

    def _step(self, near: Floats, far: Floats) -> Array:
        self._silent = 0 if far.any() else self._silent + 1
        if self._silent > _PARTS + 1:
            return self._suppress(near, 0 * near, np.zeros(1))
        self._history[1:], self._history[0] = self._history[:-1], rfft(_slide(self._played, far))
        echo = irfft((self._path * self._history).sum(axis=0))[_BLOCK:]
        left = near - echo
        unsure = self._learn(left)
        self._before_and_after *= 0.85  # a tenth of a second, so that a jump is soon noticed
        self._before_and_after += (_power(near).sum(), _power(left).sum())
        if self._before_and_after[1] > _WORSE * self._before_and_after[0] + 1e-2:
            # The echo is as loud as it was, but may now be anywhere.
            self._start_again(self._doubt + _power(self._path).sum(axis=0).mean())
        return self._suppress(left, echo, unsure)

    def _learn(self, left: Array) -> Array:
        """Update the filter. Return the residual echo power that its uncertainty allows for."""
        error, played = rfft(np.pad(left, (_BLOCK, 0))), _power(self._history)
        unsure = (self._doubt * played).sum(axis=0)
        self._noise = (self._noise + _power(error)) / 2
        gain = self._doubt / (unsure + 2 * self._noise + 1e-8)
        taps = irfft(self._path + gain * error * self._history.conj())
        self._path = rfft(taps[:, :_BLOCK], 2 * _BLOCK)  # the other half would wrap round
        self._doubt *= (1 - _CHANGE) * (1 - gain * played / 2)
        self._doubt += _CHANGE * (_power(self._path) + _LEAST_DOUBT)
        return np.asarray(unsure)

    def _suppress(self, left: Array, echo: Array, unsure: Array) -> Array:
        """Attenuate each frequency by the share of it that may still be echo."""
        spectrum = rfft(_slide(self._left, left) * _WINDOW)
        known = _power(rfft(_slide(self._echo, echo) * _WINDOW))
        residue = _MARGIN * unsure + _DISTORTION * (known + known.mean() / 10)
        self._residue = np.maximum(0.6 * self._residue, residue)
        self._level = 0.6 * self._level + 0.4 * _power(spectrum)
        gain = np.clip(1 - self._residue / (self._level + 1e-12), _LEAST_GAIN, 1)
        # Residual echo is faint, but still sounds like speech. A visitor is louder.
        self._loudness = max(0.8 * self._loudness, float(known.sum()))
        if (self._level * gain**2).sum() < _FAINT * self._loudness:
            gain = np.zeros(1)
        first, second = np.split(irfft(spectrum * gain) * _WINDOW, 2)
        out, self._tail = first + self._tail, second
        return np.asarray(out)
