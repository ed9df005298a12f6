import json
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from edge_agent.config import ModelConfig
from edge_agent.config.memory import MemoryConfig
from edge_agent.memory import search
from edge_agent.memory.keyframes import Moment, to_jpeg
from edge_agent.memory.recording import RecordingIndexer
from edge_agent.models.load import open_model
from tests.support import tiny_picture, write_clip

CAPTIONS = [
    "A man in a dark coat waits in a hall.",
    "A woman reads at a desk. A puppy sleeps by her feet.",
    "Two children run along a beach.",
    "A man in a dark coat carries a ladder through a hall.",
]


@pytest.mark.parametrize(
    ("question", "times"),
    [
        ("Where is the dog?", [100]),
        ("Who has a ladder?", [300]),
        ("What happens at 3:25?", [200]),
        ("Who is there at the end of the video?", [300]),
        ("Who is at the end of the beach?", [200]),
        ("Summarise the video.", [0, 200]),
    ],
)
def test_moments_are_found_by_meaning_by_time_or_from_all_over(embedder, question, times):
    moments = [
        Moment(100 * n, b"", [(100 * n, 100 * n + 9)], 1, text) for n, text in enumerate(CAPTIONS)
    ]
    vectors = [embedder(search.passages(text)) for text in CAPTIONS]
    found = search.find(question, embedder([question])[0], moments, vectors, 1, 310)
    assert [moment.t for moment in found.moments] == times


@pytest.fixture
def ask(cli, vispeak, embedder, tmp_path):
    """Of ten minutes in which a red and a blue shape each show for two seconds."""
    shapes = {137: tiny_picture("red", 4.5), 452: tiny_picture("blue", 3).swapaxes(0, 1).copy()}
    plain = tiny_picture("plain", 0)
    times = sorted({*range(0, 600, 10), *(t + later for t in shapes for later in range(3))})
    pictures = [shapes.get(t, shapes.get(t - 1, plain)) for t in times]
    write_clip(tmp_path / "long.mp4", pictures, times, options={"movflags": "faststart"})
    (tmp_path / "tiny.yaml").write_text("memory: {caption: 'What do you see?'}")

    def run(question, *flags, video="long.mp4"):
        model = ("--model", vispeak().folder, "--config", tmp_path / "tiny.yaml")
        return cli("ask", tmp_path / video, question, *model, *flags)

    return run


def test_it_cites_the_time_answers_and_reuses_its_index(ask, tmp_path):
    first = ask("When is there something blue?")
    assert (
        "first:\n  0:07:32  Blue is what I see." in first.out
        and "Describing 3 key frames" in first.err
    )
    shutil.move(tmp_path / "long.mp4", tmp_path / "moved.mp4")
    again = ask("Was anything red?", "--json", video="moved.mp4")
    report = json.loads(again.out)
    assert report["reused"] and not again.err
    assert (report["cited"][0]["t"], report["cited"][0]["spans"]) == (137, [[137, 138]])


def test_an_index_is_finished_or_rebuilt_as_need_be(ask, tmp_path):
    index = tmp_path / "index.sqlite"

    def described():
        done = ask("Was anything red?", "--index", index)
        assert "first:\n  0:02:17" in done.out, done.err
        return done.err

    described()
    assert index.stat().st_mode & 0o077 == 0
    with closing(sqlite3.connect(index)) as db, db:
        db.execute("UPDATE moments SET text = NULL, vectors = NULL WHERE t = 137")
    assert described() == "Describing 1 key frames…\n"
    index.write_bytes(index.read_bytes()[:5000])
    assert "Describing 3" in described()
    (tmp_path / "tiny.yaml").write_text("memory: {caption: 'What color is it?'}")
    assert "Describing 3" in described()
    with closing(sqlite3.connect(index)) as db:
        db.execute("PRAGMA user_version = 2")
    assert ask("Why?", "--index", index).refused("newer format")


def test_bad_input(ask, tmp_path):
    video = tmp_path / "long.mp4"
    whole = video.read_bytes()
    assert ask("Why?", "--index", video).refused("is not an index") and video.read_bytes() == whole
    assert ask(" ").refused("0 characters") and ask("Why?", video="gone.mp4").refused(
        "does not exist"
    )
    video.write_bytes(whole[: len(whole) * 4 // 5])
    done = ask("Was anything red?")
    assert done.status == 2 and "0:02:17" in done.out and "breaks off" in done.err


def test_the_model_can_overrule_the_search(smol, embedder):
    class KnowsRed:
        """A real stream, but that says yes to the red picture alone."""

        def __getattr__(self, name):
            return getattr(stream, name)

        def see(self, picture, *, watches):
            assert watches == [("shown", "Does this picture show the red square?")]
            for saw in stream.see(picture, watches=watches):
                yield replace(saw, scores={"shown": 0.9 if picture[120, 160, 0] > 200 else 0.2})

    stream = open_model(smol(), ModelConfig()).stream
    indexer = RecordingIndexer(KnowsRed(), smol(), MemoryConfig())
    moments = [Moment(t, to_jpeg(tiny_picture("red", t))) for t in (0, 1, 2, 5)]
    cited, evidence = indexer.sift(search.Found(moments, True), "Where is the red square?")
    assert [m.t for m in cited] == [5, 0, 1, 2] and evidence == cited[: len(evidence)] != cited
    assert indexer.sift(search.Found(moments), "What happens?") == (moments, moments)
