import re
from argparse import Namespace

import pytest

from edge_agent.cli.options import config_from
from edge_agent.config import Config, load_config
from edge_agent.errors import InputError
from edge_agent.export.forms import Recipe
from edge_agent.yaml_file import read_yaml
from tests.support import ROOT


def load(tmp_path, content):
    path = tmp_path / "kiosk.yaml"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return load_config(path)


@pytest.mark.parametrize("content", ["", "# nothing\n", "---\n", "gate:\nagent:\n  # hello_s: 1\n"])
def test_every_key_is_optional(tmp_path, content):
    assert load(tmp_path, content) == Config()


def test_the_documented_example_holds_every_default(tmp_path):
    example = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/configuration.md").read_text(), re.S)[1]
    assert load(tmp_path, example) == Config()
    for section in Config().model_dump().values():
        assert all(f"{key}:" in example for key in (section if isinstance(section, dict) else ()))


@pytest.mark.parametrize(
    "facts",
    [
        "\n    - 'lift: left'\n    - Open at 9:30.",
        "\n    - lift: left\n    -\n    - Open at 9:30.",
        " |\n    lift: left\n\n    Open at 9:30.",
    ],
)
def test_facts_as_people_write_them(tmp_path, facts):
    found = load(tmp_path, f"site:\n  facts:{facts}").site.facts
    assert [fact.text for fact in found] == ["lift: left", "Open at 9:30."]


def test_a_lone_box_is_a_list_of_one_and_a_bad_token_is_not_repeated(tmp_path):
    assert load(tmp_path, "gate: {ignore: [0, 0, 1, 0.5]}").gate.ignore == ((0, 0, 1, 0.5),)
    with pytest.raises(InputError, match="at least 16 characters") as refusal:
        load(tmp_path, "page: {token: hunter2}")
    assert "hunter2" not in str(refusal.value)


def test_shipped_recipes_load():
    assert read_yaml(ROOT / "calib/default.yaml", Recipe) == Recipe()
    assert read_yaml(ROOT / "calib/careful.yaml", Recipe).keep_float == 0.25


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_files_as_windows_saves_them(tmp_path, encoding):
    content = "prompts:\r\n  greeting: Grüß mich\r\n".encode(encoding)
    assert load(tmp_path, content).prompts.greeting == "Grüß mich"


def test_yaml_oddities_are_not_misread(tmp_path):
    config = load(tmp_path, "agent: {hello_s: 010, empty_s: 1e2}\nprompts: {greeting: no}")
    assert (config.agent.hello_s, config.agent.empty_s, config.prompts.greeting) == (10, 100, "no")


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("agent:\n  helo_s: 3", "line 2: unknown key 'agent.helo_s'.*'agent.hello_s'"),
        ("modle:\n  threads: 1", "line 1: unknown key 'modle'.*'model'"),
        ("threads: 2", "'model.threads'"),
        ("gate:\n  rate_hz: fast", "line 2: gate.rate_hz is 'fast', but should be a valid number"),
        ("gate:\n  rate_hz: .nan", "gate.rate_hz"),
        ("agent:\n  empty_s: 1:30", "valid number"),
        ("model:\n  context: 5", "greater than or equal to 1024"),
        ("model: {decoder_device: gpu}", "'auto', 'cpu' or 'cuda'"),
        ("gate: {}\ngate: {}", "line 2: 'gate' is given twice"),
        ("gate:\n\trate_hz: 9", "line 2.*spaces, not tabs"),
        ("- a list", "key: value"),
        ("watches:\n  spill: {questoin: x}", "line 2.*'watches.NAME.question'"),
        ("watches:\n  fal: off", "watches.fal.question is missing"),
        ("watches: [fall]", "a `name:` line"),
        ("version: 2", "upgrade edge-agent"),
        ("a: &a [*a]", "simplify"),
        ("[" * 5000, "not valid YAML"),
        ("#" * 5_000_001, "over 5,000,000 bytes"),
        ("site:\n  timezone: Paris", "line 2: site.timezone.*Europe/Paris"),
        ("site:\n  hours: most of the time", "line 2: site.hours.*days and times"),
        ("site:\n  examples: {urgent: [Help]}", "'urgent'; choose from emergency"),
        ("chooser: {url: localhost}", "chooser.url should be an address"),
        ("chooser: {deadline_s: 0}", "chooser.deadline_s"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_gets_one_line_that_names_the_file(tmp_path, content, expected):
    with pytest.raises(InputError, match=rf"^\S*kiosk.yaml.*{expected}[^\n]*$"):
        load(tmp_path, content)


def test_a_bundle_path_is_relative_to_the_file(tmp_path):
    (tmp_path / "models/small").mkdir(parents=True)
    assert load(tmp_path, "model: {bundle: models/small}").model.bundle == str(
        tmp_path / "models/small"
    )


def test_watches_are_laid_over_the_shipped_ones(tmp_path):
    content = "watches:\n  fall: {say: Ring the bell.}\n  fire: on\n  spill: {question: 'A spill?'}"
    watches, shipped = load(tmp_path, content).watches, Config().watches
    assert (watches["fall"].say, watches["fall"].question) == (
        "Ring the bell.",
        shipped["fall"].question,
    )
    assert [name for name, watch in watches.items() if watch.enabled] == ["fall", "fire", "spill"]


def test_real_time_leaves_a_core_to_the_gate_unless_threads_are_set(tmp_path, monkeypatch):
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(4))
    (tmp_path / "set.yaml").write_text("model: {threads: 4}")
    cases = [(None, False), (None, True), (tmp_path / "set.yaml", True)]
    found = [config_from(Namespace(config=path, realtime=live)) for path, live in cases]
    assert [config.model.threads for config in found] == [4, 3, 4]
