"""Asking the memory."""

import logging
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

from scrubjay_bot.actions.runners_up import runners_up
from scrubjay_bot.answer import LONGEST_QUESTION, Answer, Citation, Question, Sides, Status
from scrubjay_bot.answering import answer
from scrubjay_bot.llm.writer import Writer
from scrubjay_bot.models import ModelError, Models
from scrubjay_bot.monitoring import metrics
from scrubjay_bot.settings import Settings
from scrubjay_bot.text.language import detect
from scrubjay_bot.translations import say
from scrubjay_storage import identity, memories, proposals
from scrubjay_storage.database import Actor, Transaction
from scrubjay_storage.errors import Forbidden, Invalid

log = logging.getLogger(__name__)


def readable_scopes(reader: Actor) -> list[str]:
    with reader.transaction() as tx:
        return identity.readable_scopes(tx)


def _may_leave(reader: Actor) -> list[str]:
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
    writer: Writer | None = None

    @classmethod
    def of(cls, settings: Settings) -> Self:
        return cls(Models(settings), Writer.of(settings))

    def on_server(self) -> "Answerer":
        """For a question that may not leave the server, whatever answers it."""
        return self if self.writer and self.writer.endpoint.local else Answerer(self.models)

    def warm_up(self) -> None:
        if self.writer:
            self.writer.endpoint.load()
        try:
            self.models.load()
        except ModelError as error:
            log.error("Answers are degraded: %s", error)

    def ask(self, reader: Actor, question: Question, scope: str | None = None) -> Answer:
        """With `scope`, only that scope and `system` are searched."""
        if not question.text.strip():
            raise Invalid("The question is empty.")
        if len(question.text) > LONGEST_QUESTION:
            raise Invalid(say("too_long", detect(question.text[:200]), most=LONGEST_QUESTION))
        reader = searching_in(reader, scope)
        began = time.monotonic()
        found = self._written(self._quoted(reader, question), reader, question)
        metrics.ANSWERS.labels(found.status).observe(time.monotonic() - began)
        return found

    def beyond(self, shown: Answer, shared: Actor, own: Actor, question: Question) -> Answer | None:
        """The asker's own answer, if it holds more than what their audience was shown."""
        if shown.small_talk or readable_scopes(own) == readable_scopes(shared):
            return None
        fuller = self._quoted(own, question)
        more = set(fuller.citations) - set(shown.citations)
        if shown.status is not Status.ANSWERED:
            still_reading = fuller.status is Status.INDEXING and shown.status is Status.UNKNOWN
            if (
                still_reading
                or fuller.expired_at != shown.expired_at
                or set(fuller.pages) - set(shown.pages)
            ):
                return fuller
        if not more:
            return None
        # The reply is private, but the question was asked in the channel.
        answerer = self if self.writer and _may_leave(shared) else self.on_server()
        return answerer._written(fuller, own, question)

    def _quoted(self, reader: Actor, question: Question) -> Answer:
        found = answer(question, reader, self.models)
        if found.citations:
            return replace(found, citations=annotated(reader, found.citations))
        if found.status is Status.UNKNOWN and not found.small_talk:
            with reader.transaction() as tx:
                any_expired = memories.any_expired(tx)
            if any_expired:
                past = answer(question, reader.among_expired(), self.models)
                if past.status is Status.ANSWERED:
                    return replace(found, expired_at=past.citations[0].valid_until)
        return found

    def _written(self, quoted: Answer, reader: Actor, question: Question) -> Answer:
        """Where sources disagree, a model would take a side, so both are simply shown."""
        answered = quoted.status is Status.ANSWERED and quoted.citations and not quoted.disagree
        if not (self.writer and answered):
            return quoted
        allowed = readable_scopes(reader) if self.writer.endpoint.local else _may_leave(reader)
        if any(citation.scope not in allowed for citation in quoted.citations):
            return quoted
        more = runners_up(question, quoted, reader, self.models)
        return self.writer.write(question, quoted, [c for c in more if c.scope in allowed])
