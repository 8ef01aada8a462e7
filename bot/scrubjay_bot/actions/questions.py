"""Asking the memory."""

import logging
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from scrubjay_bot.answer import (
    LONGEST_QUESTION,
    MOST_EARLIER,
    Answer,
    Citation,
    Question,
    Sides,
    Status,
)
from scrubjay_bot.answering import answer
from scrubjay_bot.answering.builtin_reader import BuiltinReader
from scrubjay_bot.answering.llm_reader import LlmReader
from scrubjay_bot.answering.scorer import Scorer
from scrubjay_bot.llm.endpoint import Endpoint
from scrubjay_bot.models import ModelError, Models
from scrubjay_bot.monitoring import metrics
from scrubjay_bot.settings import Settings
from scrubjay_bot.text.language import spoken_in
from scrubjay_bot.translations import ENGLISH, say, written_for
from scrubjay_storage import identity, memories, proposals
from scrubjay_storage.database import Actor, Transaction
from scrubjay_storage.errors import Forbidden, Invalid

log = logging.getLogger(__name__)


def readable_scopes(reader: Actor) -> list[str]:
    with reader.transaction() as tx:
        return identity.readable_scopes(tx)


def may_leave(reader: Actor) -> list[str]:
    with reader.transaction() as tx:
        return identity.scopes_that_may_leave(tx)


def searching_in(reader: Actor, scope: str | None) -> Actor:
    if scope is None:
        return reader
    if scope not in readable_scopes(reader):
        raise Forbidden(f'The scope "{scope}" does not exist, or you may not read it.')
    return reader.within(scope)


def annotated(
    reader: Actor, citations: Sequence[Citation], *, used: bool = True
) -> tuple[Citation, ...]:
    """With the evidence on each hypothesis, and what became of each passage's proposal."""
    with reader.transaction() as tx:
        if used and (cited := [c.memory_id for c in citations if c.memory_id]):
            memories.mark_used(tx, cited)
        return tuple(
            replace(c, fate=memories.fate(tx, c.record_id, c.quote, c.url))
            if c.record_id
            else _with_sides(tx, c)
            for c in citations
        )


def _with_sides(tx: Transaction, citation: Citation) -> Citation:
    if citation.kind != "hypothesis" or citation.memory_id is None:
        return citation
    memory = proposals.history(tx, citation.memory_id)[-1]
    marks = [item.mark for item in memories.evidence(tx, memory.id)]
    return replace(citation, evidence=Sides.of(marks, memory.challenged))


@dataclass(frozen=True)
class Answerer:
    models: Models
    endpoint: Endpoint | None = None
    scorer: Scorer = field(default_factory=Scorer.load)

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(Models(settings), Endpoint.of(settings), Scorer.load(settings.weights))

    @property
    def builtin(self) -> BuiltinReader:
        return BuiltinReader(self.models, self.scorer)

    def on_server(self) -> "Answerer":
        """For a question that may not leave the server, whatever answers it."""
        return self if self.endpoint and self.endpoint.local else replace(self, endpoint=None)

    def warm_up(self) -> None:
        if self.endpoint:
            self.endpoint.load()
        spoken_in("")
        try:
            self.models.load()
        except ModelError as error:
            log.error("Answers are degraded: %s", error)

    def ask(self, reader: Actor, question: Question, scope: str | None = None) -> Answer:
        """With `scope`, only that scope and `system` are searched."""
        if not question.text.strip():
            raise Invalid("The question is empty.")
        if len(question.text) > LONGEST_QUESTION:
            with written_for(spoken_in(question.text[:200])):
                why = say(
                    "That is too long for me. Please ask in at most {most} characters.",
                    most=LONGEST_QUESTION,
                )
            raise Invalid(why)
        earlier = question.earlier
        if len(earlier) > MOST_EARLIER or any(len(text) > LONGEST_QUESTION for text in earlier):
            raise Invalid(
                f"Give at most {MOST_EARLIER} earlier questions, of {LONGEST_QUESTION} characters."
            )
        reader = searching_in(reader, scope)
        began = time.monotonic()
        found = self._answer(reader, question)
        metrics.ANSWERS.labels(found.status).observe(time.monotonic() - began)
        return replace(found, language=spoken_in(question.text) or ENGLISH)

    def beyond(self, shown: Answer, shared: Actor, own: Actor, question: Question) -> Answer | None:
        """The asker's own answer, if it holds more than what their audience was shown."""
        further = set(readable_scopes(own)) - set(readable_scopes(shared))
        if shown.small_talk or not further:
            return None
        # The reply is private, but the question was asked in the channel.
        answerer = self if self.endpoint and may_leave(shared) else self.on_server()
        fuller = answerer._answer(own, question, further)
        if any(citation.scope in further for citation in fuller.citations):
            return fuller
        still_reading = fuller.status is Status.INDEXING and shown.status is Status.UNKNOWN
        hints_at_more = any(citation.scope in further for citation in fuller.nearest)
        adds = still_reading or hints_at_more or fuller.expired_at != shown.expired_at
        return fuller if adds and shown.status is not Status.ANSWERED else None

    def _answer(
        self, actor: Actor, question: Question, worth_asking: Collection[str] | None = None
    ) -> Answer:
        llm = None
        if endpoint := self.endpoint:
            leaving = readable_scopes(actor) if endpoint.local else may_leave(actor)
            llm = LlmReader(
                endpoint, self.builtin, self.models, actor, question, leaving, worth_asking
            )
        found = answer(question, actor, self.builtin, llm)
        if found.citations:
            return replace(found, citations=annotated(actor, found.citations))
        if found.status is not Status.UNKNOWN or found.small_talk:
            return found
        found = replace(found, nearest=annotated(actor, found.nearest, used=False))
        with actor.transaction() as tx:
            any_expired = memories.any_expired(tx)
        if any_expired:
            past = answer(question, actor.among_expired(), self.builtin)
            if past.status is Status.ANSWERED:
                return replace(found, expired_at=past.citations[0].valid_until)
        return found
