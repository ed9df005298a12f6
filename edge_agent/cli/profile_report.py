"""The profiler's findings, for people."""

from edge_agent.cli.terminal import plain, table
from edge_agent.profiling.report import STAGES, Check, Report


def _ms(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.1f}" if value >= 10 else f"{value:.2f}"


def _heading(report: Report) -> str:
    jetpack = f", JetPack {report.jetpack}" if report.jetpack else ""
    live = ", with the gate alongside" if report.realtime else ""
    threads = f"threads: {report.settings.get('threads')}{live}"
    lines = (
        f"{report.board}{jetpack}; profile {report.profile}; {threads}",
        f"Model {report.model}",
        "  " + "; ".join(f"{part}: {name}" for part, name in report.backends.items()),
    )
    return "\n".join(map(plain, lines))


def _power(report: Report) -> str:
    power = report.power
    forms = (
        (power.mode, "mode {}"),
        (power.watts, "{:.1f} W"),
        (power.joules_per_frame, "{:.2f} J a frame"),
        (power.celsius, "{:.0f} °C at most"),
        (power.throttled, "THROTTLED" if power.throttled else "not throttled"),
    )
    known = [form.format(value) for value, form in forms if value is not None]
    return plain(", ".join(known)) or "not reported by this board"


def _check(check: Check) -> str:
    if check.name == "memory_gb":
        return f"memory ({check.value:.1f} of {check.limit:g} GB)"
    return STAGES[check.name.removesuffix("_ms")]


def verdict(report: Report) -> str:
    if report.budget is None:
        return f"this profile has none for {report.family}"
    missed = [_check(c) for c in report.budget.checks if c.value is not None and not c.met]
    estimate = "; its times are estimates" if report.budget.estimate else ""
    return (f"MISSED by {', '.join(missed)}" if missed else "met") + estimate


def describe(report: Report) -> str:
    checks = {check.name: check for check in report.budget.checks} if report.budget else {}
    rows = [["stage", "count", "median ms", "95th", "99th", "budget", ""]]
    for name, spread in report.stages.items():
        times = map(_ms, (spread.median_ms, spread.p95_ms, spread.p99_ms))
        check = checks.get(f"{name}_ms")
        judged = [f"{check.limit:,g}", "met" if check.met else "MISSED"] if check else ["", ""]
        rows.append([STAGES[name], str(spread.count), *times, *judged])
    parts = ", ".join(f"{part} {s:.1f}" for part, s in report.startup_s.items() if part != "total")
    gpu = f", and {report.gpu_memory_gb:.2f} GB on the GPU" if report.gpu_memory_gb else ""
    ratios = report.ratios
    facts = [
        ["Frame rate", f"{report.frame_rate_hz:g} a second can be held"],
        ["Start-up", f"{report.startup_s['total']:.1f} s ({parts})"],
        ["Peak memory", f"{report.peak_memory_gb:.2f} GB{gpu}"],
        ["Power", _power(report)],
        ["Batching", f"{ratios.batched_vs_stepwise:.1f} times as fast as a position at a time"],
        [
            "Overhead",
            f"a frame takes {ratios.overhead:.2f} times its bare encoder and decoder calls",
        ],
        ["Budget", verdict(report)],
    ]
    facts += [
        ["Not measured", plain(f"{name}: {why}")]
        for name, why in report.not_measured.items()
        if name in ("recognition", "voice")
    ]
    return "\n\n".join((_heading(report), table(rows), table(facts, words=2)))


def _figures(report: Report) -> dict[str, float | None]:
    figures: dict[str, float | None] = {}
    for name, label in STAGES.items():
        spread = report.stages.get(name)
        figures[f"{label}, median ms"] = spread.median_ms if spread else None
    frame = report.stages.get("frame")
    return figures | {
        "whole frame, 95th ms": frame.p95_ms if frame else None,
        "frames a second": report.frame_rate_hz,
        "start-up, s": report.startup_s.get("total"),
        "peak memory, GB": report.peak_memory_gb,
        "watts": report.power.watts,
        "joules a frame": report.power.joules_per_frame,
    }


def compare(old: Report, new: Report) -> str:
    rows = [["", "old", "new", "change"]]
    for (label, before), after in zip(_figures(old).items(), _figures(new).values(), strict=True):
        if before is not None or after is not None:
            cells = ("-" if value is None else _ms(value) for value in (before, after))
            change = f"{after / before - 1:+.0%}" if before and after is not None else ""
            rows.append([label, *cells, change])
    was, now = (
        {"board": r.board, "model": r.model, "power mode": r.power.mode, "realtime": r.realtime}
        | r.backends
        | r.settings
        for r in (old, new)
    )
    changed = [
        plain(f"  {key}: {was.get(key, '-')} → {now.get(key, '-')}")
        for key in was | now
        if was.get(key) != now.get(key)
    ]
    return "\n".join([table(rows), "", "What differs:" if changed else "Set up alike.", *changed])
