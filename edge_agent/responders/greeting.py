"""Greets the wave that begins a visit, and says goodbye to a later one or to the word."""

from edge_agent.agent.phrases import Phrases
from edge_agent.agent.reply import Reply
from edge_agent.agent.requests import AddFrame, React
from edge_agent.agent.visit import Turn, Visit
from edge_agent.config.agent import Prompts

_SURELY_LEAVING = 0.8


class GreetingResponder:
    def __init__(self, prompts: Prompts, phrases: Phrases, *, live: bool) -> None:
        """When `live`, fixed first words are said while the model is still looking."""
        self._prompts, self._phrases, self._live = prompts, phrases, live

    def respond(self, visit: Visit, turn: Turn) -> Reply | None:
        prompts, waved = self._prompts, turn.gesture == "wave"
        leaving = turn.reading is not None and turn.reading.chance("goodbye") >= _SURELY_LEAVING
        if not (waved or leaving or visit.language.is_phrase("goodbye", turn.text)):
            return None
        hello = waved and turn.began <= visit.began
        fixed = self._phrases.answer("talk", visit.language, "greeting" if hello else "goodbye")
        if fixed.language and not hello:  # the model would say it in English
            reply = Reply.giving(fixed, turn, "greeting")
            reply.task, reply.ends_visit = "termination", True
            return reply
        if hello:
            prompt = React(prompts.greeting, prompts.greeting_opening if self._live else "")
        else:
            prompt = React(prompts.goodbye, prompts.goodbye_opening)
        return Reply(
            "wake" if hello else "termination",
            turn.t,
            "greeting",
            "talk",
            prompt=prompt,
            frames=tuple(AddFrame(frame, turn.since) for frame in turn.frames),
            opens_early=self._live,
            fallback=fixed.text,
            ends_visit=not hello,
        )
