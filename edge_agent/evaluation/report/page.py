"""Builds the report's HTML. All text from a model or data set is escaped, and no script may run."""

from collections.abc import Iterator, Mapping, Sequence
from html import escape
from pathlib import Path

from edge_agent.evaluation.case import Table, Verdict
from edge_agent.evaluation.report import plots
from edge_agent.evaluation.results import Comparison, Result

_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_LONGEST_TEXT = 1200  # characters


def _pairs(facts: Mapping[str, str | None]) -> str:
    shortened = (
        (name, text[:_LONGEST_TEXT], text[_LONGEST_TEXT:]) for name, text in facts.items() if text
    )
    items = (
        f"<dt>{escape(n)}</dt><dd>{escape(text)}{'…' * bool(rest)}</dd>"
        for n, text, rest in shortened
    )
    return f"<dl>{''.join(items)}</dl>"


def _table(table: Table) -> str:
    def body(rows: Sequence[Sequence[str]], kind: str) -> str:
        lines = (
            f"<tr><th>{escape(name)}</th><td>{'</td><td>'.join(map(escape, cells))}</td></tr>"
            for name, *cells in rows
        )
        return f'<tbody class="{kind}">{"".join(lines)}</tbody>' if rows else ""

    header = "".join(f"<th>{escape(cell)}</th>" for cell in table.header)
    return (
        f'<h2>{escape(table.title)}</h2><div class="scroll"><table><thead><tr>{header}</tr></thead>'
        f"{body(table.ours, 'ours')}{body(table.others, 'others')}</table></div>"
        f"<p><small>{escape(table.note)}</small></p>"
    )


def _latency(runs: Sequence[Result]) -> Iterator[str]:
    def figure(drawing: str, caption: str) -> str:
        return f"<figure><figcaption>{caption}</figcaption>{drawing}</figure>"

    yield '<h2 id="latency">Latency</h2>'
    if len(runs) > 1:
        yield '<p><b class="run0">This run</b>, and <b class="run1">the other</b>.</p>'
    if not any(run.stages for run in runs):
        yield "<p>These predictions come with no timings.</p>"
    else:
        caption = "Each stage: the 5th to 95th percentile, the middle half, and the median in ms"
        yield figure(plots.stages([run.stages for run in runs]), caption)
    tokens = [[ms / 1000 for ms in run.stages.get("first_token", [])] for run in runs]
    offsets = [
        [
            v.time - (v.cue or v.window)[0]
            for v in run.scores.verdicts
            if v.window and v.time is not None
        ]
        for run in runs
    ]
    for values, caption in (
        (tokens, "Replies, by the computing time to their first token"),
        (offsets, "Replies, by the video time from when one would first be in time"),
    ):
        if any(values):
            yield figure(plots.histogram(values, "s", caption), caption)


def _clip(verdict: Verdict, result: Result, other: Verdict | None) -> str:
    record = result.scoring.records.get(verdict.case.key)
    kind = {True: "hit", False: "miss", None: ""}[verdict.right]
    picture = ""
    if record and record.thumbnail:
        picture = f'<img alt="" src="data:image/jpeg;base64,{escape(record.thumbnail)}">'
    name, file = verdict.case.key, verdict.case.video.name
    facts = {
        "Asked": verdict.asked,
        "Said" if verdict.time is None else f"Said at {verdict.time:.2f} s": verdict.said,
        "Expected": verdict.expected,
        "Fault": record.error if record else None,
        "Remark": verdict.remark,
        "The other run": f"{other.outcome}: {other.said or '(nothing)'}" if other else None,
    }
    return (
        f'<article class="{"" if picture else "bare"}">{picture}<div><h3>'
        f'<span class="{kind}">{escape(verdict.outcome)}</span> · {escape(name)} '
        f"<small>{escape(verdict.case.subtask + f', {file}' * (file not in name))}</small></h3>"
        f"{plots.timeline(verdict, record.events if record else [])}{_pairs(facts)}</div></article>"
    )


def _clips(result: Result, comparison: Comparison | None) -> Iterator[str]:
    others = {v.case.key: v for v in comparison.other.scores.verdicts} if comparison else {}
    flips = comparison.flips if comparison else {}
    # Within each part, what differs from the other run comes first, and what was never run last.
    verdicts = sorted(
        result.scores.verdicts, key=lambda v: (v.case.key not in flips, v.outcome == "missing")
    )
    for title, right in (("Misses", False), ("Hits", True), ("Neither hit nor miss", None)):
        if part := [verdict for verdict in verdicts if verdict.right is right]:
            yield f"<h2>{title}: {len(part)}</h2>"
            yield f'<p class="legend">{plots.legend()}</p>'
            yield from (_clip(verdict, result, others.get(verdict.case.key)) for verdict in part)


def page(result: Result, comparison: Comparison | None = None) -> str:
    title = escape(result.benchmark.title)
    tables = [*([comparison.table] if comparison else []), *result.scores.tables]
    parts = [
        '<!doctype html><html lang="en"><head><meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">',
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        f"<title>{title}: edge-agent</title>",
        f"<style>{Path(__file__).with_name('style.css').read_text()}</style></head><body>",
        f"<h1>{title}</h1>",
        '<nav><a href="#latency">Latency</a><a href="#clips">Clips, misses first</a></nav>',
        _pairs(result.facts),
        *(f'<p class="note">{escape(note)}</p>' for note in result.notes),
        *map(_table, tables),
        *_latency([result, comparison.other] if comparison else [result]),
        '<section id="clips">',
        *_clips(result, comparison),
        "</section></body></html>\n",
    ]
    return "\n".join(parts)
