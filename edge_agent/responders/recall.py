"""Puts a question about earlier in the visit to the model, with the frames and turn it needs."""

from edge_agent.agent.model_context import TURNS_IN_CONTEXT
from edge_agent.agent.reply import Reply
from edge_agent.agent.requests import Ask, RecallFrames
from edge_agent.agent.visit import Turn, Visit
from edge_agent.memory.search import word_scores
from edge_agent.understanding.labels import kind_of

_LONGEST_QUOTE = 300  # characters
_MATCH = 0.3  # of a question's words, for an exchange to be the one that is meant


def _exchange_meant(visit: Visit, question: str) -> Turn | None:
    if not (exchanges := visit.exchanges):
        return None
    said = [f"{turn.in_reply_to} {turn.text[:_LONGEST_QUOTE]}" for turn in exchanges]
    scores = word_scores(visit.language.without("past_words", question), said)
    return exchanges[int(scores.argmax())] if scores.max() >= _MATCH else None


class RecallResponder:
    """Knows a frame by what was said while it was shown, since a caption would cost seconds."""

    def respond(self, visit: Visit, turn: Turn) -> Reply | None:
        text = turn.text
        seen = kind_of(turn.reading) in (None, "camera")
        if not (seen and visit.language.contains("about_the_past", text)):
            return None
        around = -float("inf") if visit.language.contains("about_the_start", text) else None
        if (meant := _exchange_meant(visit, text)) is not None:
            around = meant.t
            if all(meant is not recent for recent in visit.exchanges[-TURNS_IN_CONTEXT:]):
                asked, answered = meant.in_reply_to[:_LONGEST_QUOTE], meant.text[:_LONGEST_QUOTE]
                text = f'Earlier I said "{asked}" and you said "{answered}". {text}'
        frames = (RecallFrames(around),)
        return Reply("answer", turn.t, "recall", "camera", prompt=Ask(text), frames=frames)
