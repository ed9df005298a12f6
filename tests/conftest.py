import json
import shutil
import threading
from contextlib import closing
from dataclasses import dataclass
from functools import cache

import pytest

from benchmarks.visits import VISITOR_VOICE
from edge_agent.agent.visit import new_id
from edge_agent.cli.main import main
from edge_agent.config import DEFAULT_MODEL, Config
from edge_agent.export.hub import NotServed
from edge_agent.models.build import export
from edge_agent.models.load import find_bundle
from edge_agent.runtime.components import load_voice, site_facts
from edge_agent.speech.piper import Piper
from edge_agent.speech.resample import resample
from edge_agent.speech.whisper import Transcriber
from edge_agent.understanding.encoder import SentenceEncoder
from edge_agent.understanding.knowledge import Knowledge
from tests.support import FOOTAGE, TINY, write_smolvlm


@pytest.fixture(scope="session")
def smol_checkpoint(tmp_path_factory):
    return write_smolvlm(tmp_path_factory.mktemp("smol") / "checkpoint")


@pytest.fixture(scope="session")
def exported(tmp_path_factory):
    @cache
    def bundle(checkpoint, quant):
        return export(str(checkpoint), tmp_path_factory.mktemp("bundle") / quant, quant)

    return bundle


@pytest.fixture(scope="session")
def smol(exported, smol_checkpoint):
    return lambda quant="f32": exported(smol_checkpoint, quant)


@pytest.fixture(scope="session")
def vispeak(exported):
    return lambda quant="f32": exported(TINY / "checkpoint", quant)


@pytest.fixture
def vispeak_checkpoint(tmp_path):
    """A copy to spoil, with its side folders beside it."""
    shutil.copytree(TINY, tmp_path / "tiny", ignore=shutil.ignore_patterns("golden", "clips"))
    return tmp_path / "tiny/checkpoint"


@pytest.fixture(scope="session")
def default_model():
    return served(lambda: find_bundle(DEFAULT_MODEL))


def served(load):
    try:
        return load()
    except NotServed as error:
        pytest.skip(f"the hub does not serve it: {error}")


@pytest.fixture(scope="session")
def recogniser():
    return served(lambda: Transcriber(Config().hearing))


@pytest.fixture(scope="session")
def encoder():
    return served(SentenceEncoder)


@pytest.fixture(scope="session")
def knowledge_of(encoder):
    return lambda config: Knowledge(site_facts(config), config.site.examples, encoder)


@pytest.fixture(scope="session")
def piper():
    with closing(served(lambda: load_voice(Config()))) as voice:
        yield voice


@pytest.fixture(scope="session")
def visitor():
    """Says a text at 16 kHz."""
    with closing(served(lambda: Piper(VISITOR_VOICE))) as voice:
        yield cache(lambda text: resample(voice(text), voice.rate, 16_000))


@pytest.fixture(scope="session")
def footage():
    if not FOOTAGE.is_dir():
        pytest.skip(f"there is no real footage in {FOOTAGE}")
    return FOOTAGE


@dataclass
class Run:
    status: int
    out: str
    err: str

    @property
    def events(self):
        return [json.loads(line) for line in self.out.splitlines()]

    def refused(self, *words, status=2):
        """Whether the run printed one line and nothing else, with these words in it."""
        assert (self.status, self.out, self.err.count("\n")) == (status, "", 1), self.err
        return all(str(word) in self.err for word in words) or pytest.fail(self.err)


@pytest.fixture
def cli(capfd):
    def run(*arguments):
        capfd.readouterr()
        status = main([str(argument) for argument in arguments])
        return Run(status, *capfd.readouterr())

    return run


@pytest.fixture(autouse=True)
def own_state_folder(tmp_path_factory, monkeypatch):
    """No test delivers the alerts of another, or of a kiosk on this machine."""
    monkeypatch.delenv("STATE_DIRECTORY", raising=False)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path_factory.getbasetemp() / "state" / new_id()))


@pytest.fixture(autouse=True)
def no_model_thread_is_left():
    yield
    assert "model" not in [thread.name for thread in threading.enumerate()]
