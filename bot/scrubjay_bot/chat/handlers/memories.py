"""Looking at a memory or a document up close, now or as it once was."""

from datetime import UTC, datetime

from scrubjay_bot.actions import documents as document_actions
from scrubjay_bot.actions import memories as memory_actions
from scrubjay_bot.cards import memories as cards
from scrubjay_bot.cards.card import notice
from scrubjay_bot.chat.attempt import ReplyAttempt
from scrubjay_bot.translations import day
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
        attempt.tell(cards.documents_card(documents))
        return
    rights = memory_actions.rights(attempt.person, documents[0].scope)
    attempt.tell(cards.document_card(documents[0], approves=rights.approves, admin=rights.admin))


def read_document(attempt: ReplyAttempt, record: int) -> None:
    found, text = document_actions.document_to_approve(attempt.person, record)
    attempt.note_quoted(found.scope, record=record)
    attempt.tell(cards.reading_card(found, text))


def _list(attempt: ReplyAttempt, title: str, memories: list[MemoryVersion]) -> None:
    for memory in memories[: cards.LISTED]:
        attempt.note_quoted(memory.scope, memory=memory.id)
    attempt.tell(cards.memories_card(title, memories))


def document(attempt: ReplyAttempt, name: str) -> None:
    show_documents(attempt, document_actions.find_documents(attempt.person, name=name.strip()))


def history(attempt: ReplyAttempt, words: str) -> None:
    found = memory_actions.search_past(attempt.person.within(attempt.bound_scope), words)
    if len(found) == 1:
        show_memory(attempt, found[0].id)
    elif found:
        _list(attempt, "These memories match", found)
    else:
        attempt.tell(notice("No memory that was ever approved has those words."))


def believed(attempt: ReplyAttempt, date: str, words: str) -> None:
    try:
        at = datetime.fromisoformat(f"{date}T23:59:59").replace(tzinfo=UTC)
    except ValueError:
        raise Invalid(f"{date} is not a date. Write it like 2026-03-31.") from None
    if found := memory_actions.search_past(attempt.person.within(attempt.bound_scope), words, at):
        _list(attempt, f"What was believed at the end of {day(at)}", found)
    else:
        attempt.tell(notice(f"Nothing like that was in use at the end of {day(at)}."))


def official(attempt: ReplyAttempt, word: str, source: str, scope: str) -> None:
    on = word.lower() == "official"
    count = document_actions.set_official(attempt.person, scope.lower(), source, on)
    state = f"official (documents: {count}). That is not approval" if on else "no longer official"
    attempt.tell(notice(f"{source} in {scope} is {state}."))
