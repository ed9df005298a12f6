"""Greets the wave that begins a visit, and says goodbye to a later one or to the word."""

from edge_agent.agent.reply import Reply
from edge_agent.agent.requests import AddFrame, React
from edge_agent.agent.visit import Turn, Visit
from edge_agent.config.agent import Prompts


class GreetingResponder:
    def __init__(self, prompts: Prompts, *, live: bool) -> None:
        """When `live`, fixed first words are said while the model is still looking."""
        self._prompts, self._live = prompts, live

    def respond(self, visit: Visit, turn: Turn) -> Reply | None:
        prompts, waved = self._prompts, turn.gesture == "wave"
        if not (waved or visit.language.is_phrase("goodbye", turn.text)):
            return None
        if hello := waved and turn.began <= visit.began:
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
            fallback=visit.language.phrases["greeting" if hello else "goodbye"],
            ends_visit=not hello,
        )
