from datetime import datetime

import pytest

from edge_agent.config import Config
from edge_agent.runtime.chat import Chat


class Visitor:
    """Types to a kiosk, and keeps the events of the last turn."""

    def __init__(self, chat):
        self.chat, self.events = chat, []

    def __call__(self, text):
        self.events = self.chat.gesture(text[1:]) if text[0] == "/" else self.chat.say(text)
        (reply,) = (event for event in self.events if event["type"] == "reply")
        return reply

    @property
    def alerts(self):
        return [event["kind"] for event in self.events if event["type"] == "alert"]

    def at(self, now):
        self.chat.now = datetime.fromisoformat(now)
        return self


@pytest.fixture
def kiosk(knowledge_of):
    def start(facts=(), site=None, **sections):
        config = Config.model_validate({"site": {"facts": list(facts), **(site or {})}, **sections})
        return Visitor(Chat(config, knowledge_of(config)))

    return start
