"""A passage on its way through the stages, with what each has made of it."""

from dataclasses import dataclass
from functools import cached_property
from math import log2

from scrubjay_bot.answer import Language
from scrubjay_bot.models import Span
from scrubjay_bot.text.language import detect
from scrubjay_bot.text.passages import PassageContext
from scrubjay_bot.text.sentences import sentences
from scrubjay_bot.text.terms import terms
from scrubjay_storage.search import Passage

_FEW_PASSAGES = 4000
_LUCK_PER_DOUBLING = 2.25
_COSINE_PER_LUCK = 0.01


@dataclass
class Candidate:
    passage: Passage
    similarity: float
    """Cosine."""
    keywords: float
    """BM25."""
    doubt: float = 0.0
    """What it costs that the question names things which its record does not."""
    among: int = 0
    """How many passages it was picked from."""
    relevance: float = 0.0
    """A reranker's log-odds."""
    confidence: float = float("-inf")
    """Above zero, it answers the question."""
    span: Span | None = None
    """Where in `text` the reader found the answer."""

    @cached_property
    def context(self) -> PassageContext:
        return PassageContext.parse(self.passage.context)

    @cached_property
    def text(self) -> str:
        """As prose, which is what the models were trained on."""
        heading = self.passage.heading and f"{self.passage.heading}."
        return " ".join(filter(None, [heading, self.context.lead, self.context.body]))

    @cached_property
    def language(self) -> Language:
        # Bo, Ola and Kim are words too.
        speaker = self.passage.speaker
        return detect(self.text.replace(f"{speaker}: ", "") if speaker else self.text)

    @property
    def body_start(self) -> int:
        return len(self.text) - len(self.context.body)

    @property
    def is_memory(self) -> bool:
        return self.passage.record_id is None

    @property
    def is_approved(self) -> bool:
        return self.passage.standing != "unreviewed"

    @property
    def luck(self) -> float:
        """Confidence that chance would explain: in a large memory, something fits any question.

        What a person has approved, or named an official source, is one of few.
        """
        if self.is_approved or self.passage.official:
            return 0.0
        return _LUCK_PER_DOUBLING * log2(max(self.among / _FEW_PASSAGES, 1))

    @property
    def nearness(self) -> float:
        """The cosine, less what chance would explain."""
        return self.similarity - _COSINE_PER_LUCK * self.luck

    @property
    def phrase(self) -> str:
        """The words that answer, where the reader is sure of them."""
        sure = self.span and self.span.margin > 0
        return self.text[self.span.start : self.span.end] if self.span and sure else ""

    def answering_sentence(self, question: str) -> str:
        """The one with the reader's phrase, or else with most of the question's terms."""
        spans = list(sentences(self.text, self.body_start, len(self.text)))
        if self.span and self.phrase:
            spans = [span for span in spans if span[1] >= self.span.end][:1] or spans
        asked = set(terms(question))
        found = (self.text[start:end] for start, end in spans)
        return max(found, key=lambda sentence: len(asked.intersection(terms(sentence))))
