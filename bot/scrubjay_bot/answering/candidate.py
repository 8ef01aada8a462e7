"""A passage that search has gathered."""

from dataclasses import dataclass
from functools import cached_property

from scrubjay_bot.answer import Language
from scrubjay_bot.text.follow_ups import asks
from scrubjay_bot.text.language import detect
from scrubjay_bot.text.passages import PassageContext
from scrubjay_bot.text.sentences import sentences
from scrubjay_bot.text.terms import terms
from scrubjay_storage.search import Passage

# Chosen for recall in the first twenty, which changes little between half and twice this.
_KEYWORD_SHARE = 0.3


@dataclass(frozen=True)
class Candidate:
    passage: Passage
    similarity: float = 0.0
    """Cosine."""
    keywords: float = 0.0
    """BM25, as a share of what a passage of usual length with each word once would get."""

    @property
    def promise(self) -> float:
        return self.similarity + _KEYWORD_SHARE * self.keywords

    @property
    def place(self) -> str:
        passage = self.passage
        return (
            f"{passage.source}:{passage.line}"
            if passage.record_id and passage.line
            else passage.source
        )

    @cached_property
    def context(self) -> PassageContext:
        return PassageContext.parse(self.passage.context)

    @cached_property
    def opening(self) -> str:
        """What stands before its own words: its heading, and what it follows on from."""
        heading = self.passage.heading and not self.passage.speaker and f"{self.passage.heading}."
        return "".join(f"{part} " for part in (heading, self.context.lead) if part)

    @property
    def text(self) -> str:
        """As prose, which is what the models were trained on."""
        return self.opening + self.context.body

    @cached_property
    def words(self) -> str:
        """Its own, without the name of their speaker."""
        return self.context.body.removeprefix(f"{self.passage.speaker}: ")

    def only_asks(self, question: str) -> bool:
        """What someone asked their agent is the best match for that question, and no answer."""
        words = self.words
        if self.passage.kind != "conversation" or not asks(words):
            return False
        marked = all(words[a:b].rstrip().endswith("?") for a, b in sentences(words, 0, len(words)))
        return marked or set(terms(words)) <= set(terms(question))

    @cached_property
    def language(self) -> Language:
        return detect(f"{self.opening}{self.words}")
