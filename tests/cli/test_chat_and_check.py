import io
import json
import subprocess

import pytest

from tests.support import ROOT, command

SITES = ROOT / "tests/data/sites"
HOSPITAL = SITES / "hospital/site.yaml"
pytestmark = pytest.mark.usefixtures("encoder")


def test_each_line_has_its_one_reply_before_the_next_is_read(tmp_path):
    config, marker = tmp_path / "site.yaml", tmp_path / "called"
    config.write_text(f"{HOSPITAL.read_text()}\nstaff:\n  command: [touch, {marker}]\n")
    arguments = command("chat", "--config", config, "--events", "-")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(arguments, encoding="utf-8", **pipes) as chat:
        events = map(json.loads, chat.stdout)

        def reply_to(lines):
            print(lines, file=chat.stdin, flush=True)
            return next(event for event in events if event["type"] == "reply")

        first = reply_to("\ufeff/now 2027-03-13T13:30\r\nis the pharmacy open now?\r")
        assert (first["open"], first["basis"]) == (False, "fact") and first["at"] and first["kiosk"]
        assert reply_to("/gesture thumb_up")["visit"] == first["visit"]
        second = reply_to("\nmy dad has collapsed and isn't breathing")
        assert second["basis"] == "emergency" and second["visit"] != first["visit"]
        assert reply_to("\ngoodbye")["task"] == "termination"
        chat.stdin.close()
        assert all(event["type"] != "reply" for event in events)
    assert chat.returncode == 0 and not marker.exists()


@pytest.mark.parametrize(
    ("line", "remedy"), [("/now tuesday", "2027-03-09T14:10"), ("/gesture shrug", "thumb_up")]
)
def test_a_bad_command_is_refused(cli, monkeypatch, line, remedy):
    monkeypatch.setattr("sys.stdin", io.StringIO(line))
    assert cli("chat").refused(remedy)


def test_check_shows_each_fact_and_finds_what_clashes(cli, tmp_path):
    facts = [
        "The cafe is open Monday to Friday from 9 am to 5 pm.",
        "Parking costs £4 a day.",
        "The toilets are on the first floor.",
        "Dogs are allowed in the garden.",
        "The cafe is open Monday to Friday from 8 am to 5 pm.",
        "Parking costs £6 a day.",
        "Toilets are located on the first floor.",
        "Dogs are not allowed in the garden.",
        "The cafe is in the crypt.",
        "The cafe is open on Sunday from 10 am to 2 pm.",
    ]
    (tmp_path / "facts.txt").write_text("\n".join(facts))
    (config := tmp_path / "site.yaml").write_text("site: {files: [facts.txt]}")
    report = json.loads(cli("check", "--config", config, "--json").out)
    assert [fact["text"] for fact in report["facts"]] == facts
    assert report["facts"][0]["hours"] == "Mon-Fri 09:00-17:00; Sat-Sun closed"
    assert {tuple(each["facts"]): each["kind"] for each in report["conflicts"]} == {
        **dict.fromkeys([(0, 4), (1, 5), (3, 7)], "contradiction"),
        (2, 6): "duplicate",
    }
    assert "Facts 2 and 6 may contradict each other" in cli("check", "--config", config).out


@pytest.mark.parametrize("site", ["hospital", "hotel", "station"])
def test_a_sound_site_has_no_conflicts(cli, site):
    report = json.loads(cli("check", "--config", SITES / site / "site.yaml", "--json").out)
    assert len(report["facts"]) > 30 and report["conflicts"] == []


def test_check_scores_visits_and_shows_the_misses(cli, tmp_path):
    turns = [
        {"say": "where is x-ray", "kind": "direct", "want": ["cedar|oak"]},
        {"say": "where is the eye clinic", "kind": "direct", "want": ["Basement"]},
        {"say": "is the cafe open now", "kind": "clock", "want": ["7:35"], "open": False},
        {"say": "a man has stopped breathing", "want": "emergency"},
    ]
    visits = tmp_path / "visits.json"
    visits.write_text(json.dumps([{"name": "one", "now": "2027-03-09T12:00", "turns": turns}]))
    report = json.loads(cli("check", "--config", HOSPITAL, visits, "--json").out)
    assert [turn["right"] for turn in report["turns"]] == [True, False, False, True]
    assert report["scores"]["wrong_fact"] == {"count": 2, "of": 4}
    assert (
        "“where is the eye clinic” wanted Basement"
        in cli("check", "--config", HOSPITAL, visits).out
    )


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("[{", ["JSON"]),
        ("{}", ["JSON list"]),
        ('[{"turns": [{"say": "hi", "want": "chat"}]}]', ["visit 1, turn 1", "want", "talk"]),
        ('[{"turns": []}, {"turns": [{"want": "talk"}]}]', ["visit 2, turn 1", "say is missing"]),
        ('[{"now": "noon", "turns": []}]', ["visit 1", "now", "2027-03-09T14:10"]),
    ],
)
def test_bad_visits_are_refused(cli, tmp_path, content, words):
    (visits := tmp_path / "visits.json").write_text(content)
    assert cli("check", visits).refused(visits, *words)
