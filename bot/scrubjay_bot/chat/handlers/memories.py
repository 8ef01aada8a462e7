"""Looking at a memory or a document up close, now or as it once was."""

from datetime import UTC, datetime

from scrubjay_bot.actions import documents as document_actions
from scrubjay_bot.actions import memories as memory_actions
from scrubjay_bot.actions import validators
from scrubjay_bot.cards import documents as document_cards
from scrubjay_bot.cards import memories as cards
from scrubjay_bot.cards.card import notice
from scrubjay_bot.cards.format import scope_name
from scrubjay_bot.chat.attempt import ReplyAttempt
from scrubjay_bot.translations import day, later, say
from scrubjay_storage.documents import Document
from scrubjay_storage.errors import Invalid
from scrubjay_storage.proposals import MemoryVersion


def show_memory(attempt: ReplyAttempt, memory: str) -> None:
    versions, evidence = memory_actions.story(attempt.person, memory)
    rights = memory_actions.rights(attempt.person, versions[0].scope)
    attempt.note_quoted(versions[0].scope, memory=memory)
    attempt.tell(cards.memory_card(versions, evidence, **vars(rights)))


def show_documents(attempt: ReplyAttempt, documents: list[Document]) -> None:
    if len(documents) > 1:
        title = say("Documents with that name: {count}", count=len(documents))
        attempt.tell(document_cards.documents_card(title, documents[: cards.LISTED]))
        return
    rights = memory_actions.rights(attempt.person, documents[0].scope)
    mends = document_actions.may_mend(attempt.person, documents[0].id)
    attempt.tell(
        document_cards.document_card(
            documents[0], approves=rights.approves, mends=mends, admin=rights.admin
        )
    )


def show_text(attempt: ReplyAttempt, record: int, start: int) -> None:
    found, text = document_actions.text_of(attempt.person, record)
    attempt.note_quoted(found.scope, record=record)
    attempt.tell(document_cards.text_card(found, text, start))


def read_document(attempt: ReplyAttempt, record: int) -> None:
    found, text = document_actions.document_to_approve(attempt.person, record)
    attempt.note_quoted(found.scope, record=record)
    attempt.tell(document_cards.reading_card(found, text))


def _list(attempt: ReplyAttempt, title: str, memories: list[MemoryVersion]) -> None:
    for memory in memories[: cards.LISTED]:
        attempt.note_quoted(memory.scope, memory=memory.id)
    attempt.tell(cards.memories_card(title, memories))


def document(attempt: ReplyAttempt, name: str) -> None:
    show_documents(attempt, document_actions.find_documents(attempt.person, name=name.strip()))


def history(attempt: ReplyAttempt, words: str) -> None:
    found = memory_actions.search_past(attempt.own, words)
    if len(found) == 1:
        show_memory(attempt, found[0].id)
    elif found:
        _list(attempt, say("These memories match"), found)
    else:
        attempt.tell(notice(say("No memory that was ever approved has those words.")))


def believed(attempt: ReplyAttempt, date: str, words: str) -> None:
    try:
        at = datetime.fromisoformat(f"{date}T23:59:59").replace(tzinfo=UTC)
    except ValueError:
        raise Invalid(f"{date} is not a date. Write it like 2026-03-31.") from None
    named = day(at.replace(hour=0, minute=0, second=0))
    if found := memory_actions.search_past(attempt.own, words, at):
        _list(attempt, say("What was believed at the end of {day}", day=named), found)
    else:
        attempt.tell(notice(say("Nothing like that was in use at the end of {day}.", day=named)))


def official(attempt: ReplyAttempt, word: str, source: str, scope: str) -> None:
    on = word.lower() == "official"
    scope = validators.scope(scope)
    count = document_actions.set_official(attempt.person, scope, source, on)
    form = (
        later("{source} in {scope} is official (documents: {count}). That is not approval.")
        if on
        else later("{source} in {scope} is no longer official.")
    )
    attempt.tell(notice(say(form, source=source, scope=scope_name(scope), count=count)))
