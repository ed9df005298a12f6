import json

import cv2
import pytest

from edge_agent.errors import InputError
from edge_agent.evaluation.clips import Played, score
from edge_agent.evaluation.labels import Item, Label, read_labels
from edge_agent.sources import figure, sample
from tests.support import write_clip


def test_scoring():
    labels = (
        Label(kind="count_5", start=1, end=2),
        Label(kind="ok", start=5, end=6),
        Label(kind="fall", start=8, end=9),
    )
    gestures = [
        {"kind": kind, "t": t} for kind, t in (("stop_palm", 1.4), ("stop_palm", 1.9), ("ok", 6.6))
    ]
    warning = {"task": "anomaly", "watch": "fall", "t": 10.5}
    results = score(
        [
            Played(Item("a", labels), 900, gestures, [warning]),
            Played(Item("b", ()), 900, [], [warning]),
        ],
        ["fall"],
    )
    rows = results["gestures"] | results["replies"]
    figures = {
        kind: (row["recall"], row["median_delay_s"], row["false_per_hour"])
        for kind, row in rows.items()
    }
    assert figures == {"stop_palm": (1, 0.4, 2), "ok": (0, None, 2), "fall": (1, 2.5, 2)}
    assert results["negative_clips"] == {"played": 1, "with_a_reply": 1}


def test_labels_as_windows_saves_them(tmp_path):
    rows = [
        {"file": "sub\\a.mp4", "events": [{"kind": "Wave ", "start": "1.5", "end": 2}]},
        {"file": "b.wav", "transcript": ""},
    ]
    (tmp_path / "labels.json").write_text(json.dumps(rows, indent=1), "utf-8-sig", newline="\r\n")
    assert read_labels(tmp_path) == [
        Item(str(tmp_path / "sub/a.mp4"), (Label(kind="wave", start=1.5, end=2),))
    ]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("[{]", "not valid JSON"),
        ("{}", "one list"),
        ("[]", "lists no clips"),
        ('[{"file": "a.mp4"}]', 'entry 1: has no "events"'),
        ('[{"file": "../a.mp4", "events": []}]', "entry 1: file leaves the folder"),
        (
            '[{"file": "a", "events": [{"kind": "ok", "start": "0:05", "end": 6}]}]',
            "events.0.start is '0:05'",
        ),
        (
            '[{"file": "a", "events": [{"kind": "ok", "start": 7, "end": 6}]}]',
            "end before it starts",
        ),
    ],
)
def test_bad_labels_name_the_file_and_the_place(tmp_path, content, expected):
    (tmp_path / "labels.json").write_text(content)
    with pytest.raises(InputError, match=f"labels.json.*{expected}"):
        read_labels(tmp_path)


def test_the_benchmark_from_end_to_end(cli, smol, tmp_path):
    write_clip(tmp_path / "wave.mp4", [sample.draw(index / 10) for index in range(30)])
    cv2.imwrite(str(tmp_path / "palm.png"), figure.visitor(1, 0)[..., ::-1])
    wave = [{"kind": "wave", "start": 0.8, "end": 3}]
    rows = [
        {"file": "wave.mp4", "events": wave},
        {"file": "palm.png", "kind": "count_5"},
        {"file": "gone.mp4", "events": wave},
    ]
    (tmp_path / "labels.json").write_text(json.dumps(rows))
    (tmp_path / "quiet.yaml").write_text("watches: {fall: off}")
    arguments = (
        "--model",
        smol().folder,
        "--config",
        tmp_path / "quiet.yaml",
        "--out",
        tmp_path / "out",
    )
    done = cli("replay", "--benchmark", "clips", tmp_path, *arguments)
    assert (
        done.status == 2 and "gone.mp4: does not exist" in done.err and "false an hour" in done.out
    )
    results = json.loads((tmp_path / "out/results.json").read_text())
    assert {kind: row["recall"] for kind, row in results["gestures"].items()} == {
        "stop_palm": 1,
        "wave": 0.5,
    }
    assert results["replies"]["wave"]["found"] == 1 and results["model"]["family"] == "smolvlm"
    again = json.loads(cli("score", "clips", tmp_path, tmp_path / "out", "--json").out)
    assert again == results
