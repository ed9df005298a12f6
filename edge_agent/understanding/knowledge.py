"""A site's facts, ready to be searched, with the interpreter for its visitors' words."""

from collections.abc import Mapping, Sequence

from edge_agent.config.site import Fact
from edge_agent.files import cache_dir
from edge_agent.messages import Embedding, Reading
from edge_agent.understanding.embedding_cache import embeddings_of
from edge_agent.understanding.encoder import SentenceEncoder, version
from edge_agent.understanding.interpreter import Interpreter
from edge_agent.understanding.ranker import Match, Ranker
from edge_agent.understanding.retriever import Retriever


class Knowledge:
    def __init__(
        self, facts: Sequence[Fact], examples: Mapping[str, Sequence[str]], encoder: SentenceEncoder
    ) -> None:
        self._encoder = encoder
        # A fact that is given twice would split its own chances.
        by_text: dict[str, Fact] = {}
        for fact in facts:
            by_text[fact.text] = _merged(by_text[fact.text], fact) if fact.text in by_text else fact
        self.facts = tuple(by_text.values())
        self.read = Interpreter(encoder, examples, self.embed)
        self._retriever = Retriever(self.facts, self.embed) if facts else None
        self._ranker = Ranker()

    def embed(self, texts: Sequence[str]) -> list[Embedding]:
        """Return embeddings of the operator's texts. They are kept, so never pass a visitor's."""
        path = cache_dir() / "embeddings" / f"{version()}.sqlite"
        return embeddings_of(texts, self._encoder, path) if texts else []

    def matches(self, reading: Reading, last: int | None = None) -> list[Match]:
        """Return the facts that may answer a question, likeliest first."""
        return self._ranker(self._retriever(reading, last)) if self._retriever else []


def _merged(first: Fact, again: Fact) -> Fact:
    return Fact.model_construct(
        text=first.text,
        label=first.label or again.label,
        aliases=(*first.aliases, *again.aliases),
        questions=(*first.questions, *again.questions),
        hours=first.hours or again.hours,
        translations=again.translations | first.translations,
    )
