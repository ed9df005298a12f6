"""Reads temperature, throttling, power and power mode. Each is None if a board lacks the sensor."""

import re
from dataclasses import dataclass
from pathlib import Path

from edge_agent.profiling.board import ROOT, read

_COLDEST, _HOTTEST = -100, 200  # °C; a zone that is offline reads -256
_TOTAL_RAILS = ("VDD_IN", "VIN")
_PART_OF_ANOTHER_RAIL = ("VDDQ_VDD2_1V8AO",)  # the AGX Orin counts it in VIN_SYS_5V0
# Fans and alerts are cooling devices too, but only these lower a clock.
_SLOWING = re.compile(r"cpufreq|devfreq|processor|powerclamp", re.IGNORECASE)


@dataclass(frozen=True)
class Reading:
    """One reading of the board's sensors."""

    celsius: float | None  # of the hottest zone
    throttled: bool | None  # whether heat is holding a clock down right now
    watts: float | None  # drawn by the whole module
    power_mode: str | None


def _number(path: Path) -> int | None:
    try:
        return int(read(path))
    except ValueError:
        return None


def temperature(root: Path = ROOT) -> float | None:
    """Return the temperature of the hottest thermal zone, in °C."""
    zones = map(_number, root.glob("sys/devices/virtual/thermal/thermal_zone*/temp"))
    degrees = [value / 1000 for value in zones if value is not None]
    return max((value for value in degrees if _COLDEST < value < _HOTTEST), default=None)


def throttled(root: Path = ROOT) -> bool | None:
    """Return True if heat is holding a clock down right now."""
    devices = root.glob("sys/devices/virtual/thermal/cooling_device*")
    states = [_number(d / "cur_state") for d in devices if _SLOWING.search(read(d / "type"))]
    known = [state for state in states if state is not None]
    return any(state > 0 for state in known) if known else None


def _rails(root: Path) -> dict[str, float]:
    rails = {}
    for label in root.glob("sys/bus/i2c/drivers/ina3221/*/hwmon/hwmon*/in*_label"):
        channel, name = label.name.removeprefix("in").removesuffix("_label"), read(label)
        millivolts = _number(label.with_name(f"in{channel}_input"))
        milliamps = _number(label.with_name(f"curr{channel}_input"))
        # The chip also offers the sum of its shunts as if it were a channel.
        if millivolts is not None and milliamps is not None and "sum" not in name.lower():
            rails[name] = millivolts * milliamps / 1e6
    return rails


def watts(root: Path = ROOT) -> float | None:
    """Return the power that the whole module draws, from its INA3221 rails."""
    rails = _rails(root)
    for name in _TOTAL_RAILS:
        if name in rails:
            return rails[name]
    apart = [value for name, value in rails.items() if name not in _PART_OF_ANOTHER_RAIL]
    return sum(apart) if apart else None


def power_mode(root: Path = ROOT) -> str | None:
    """Return the name of the current nvpmodel power mode, such as MAXN or 15W."""
    chosen = re.search(r"pmode:(\d+)", read(root / "var/lib/nvpmodel/status"))
    if not chosen:
        return None
    pattern = rf"^\s*<\s*POWER_MODEL\s+ID={int(chosen[1])}\s+NAME=([^\s>]+)"
    named = re.search(pattern, read(root / "etc/nvpmodel.conf"), re.MULTILINE)
    return named[1] if named else f"mode {int(chosen[1])}"


def read_sensors(root: Path = ROOT) -> Reading:
    return Reading(temperature(root), throttled(root), watts(root), power_mode(root))
