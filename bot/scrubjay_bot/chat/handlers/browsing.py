"""Seeing what the bot knows, what waits, and how it is doing."""

from scrubjay_bot.actions import blockers, documents, errands, memories, reports, review
from scrubjay_bot.cards.card import Card, notice
from scrubjay_bot.cards.documents import documents_card
from scrubjay_bot.cards.errands import errand_card
from scrubjay_bot.cards.home import help_card, home_card
from scrubjay_bot.cards.memories import LISTED, memories_card
from scrubjay_bot.cards.queue import queue_card
from scrubjay_bot.cards.reports import report_card
from scrubjay_bot.chat.attempt import ReplyAttempt
from scrubjay_bot.translations import say
from scrubjay_storage import errands as held

_ERRANDS_AT_ONCE = 5


def show_help(attempt: ReplyAttempt) -> None:
    (attempt.post if attempt.event.kind == "mention" else attempt.tell)(help_card())


def home(attempt: ReplyAttempt, position: int = 0) -> None:
    person = attempt.person
    queue = review.queue(person, position)
    on_page = attempt.event.kind == "home" or attempt.event.at_home
    # A page has room for the first proposal too.
    with_proposal = on_page and queue.shown
    waiting, steps = len(errands.waiting(person)), reports.setup_steps(person)
    count = None if with_proposal else queue.length
    card = home_card(blockers.unresolved(person), count, waiting, steps)
    if with_proposal:
        proposal = queue.shown[0].proposal
        attempt.note_quoted(proposal.scope, memory=proposal.id)
        first = queue_card(queue.shown, queue.position, queue.length)
        card = Card(card.summary, first.blocks + card.blocks)
    attempt.tell(card, at_home=on_page)


def show_errands(attempt: ReplyAttempt) -> None:
    waiting = errands.waiting(attempt.person)[:_ERRANDS_AT_ONCE]
    for errand in waiting:
        if errand.scope:
            memory = next((memory.id for memory in errand.memories), None)
            attempt.note_quoted(errand.scope, memory, errand.record_id)
        attempt.tell(errand_card(errand, None))
    if not waiting:
        attempt.tell(notice(say("Nothing is waiting for your decision.")))


def browse(attempt: ReplyAttempt, what: str, words: str = "", start: int = 0) -> None:
    reader, words = attempt.own, words.strip("?. ")[:200]
    more = f"browse:{what}:{start + LISTED}"
    if words:
        with reader.transaction() as tx:
            held.hold(tx, attempt.key, "search", {"text": words})
        more += f":{attempt.key}"
    if what == "documents":
        found = documents.browse(reader, words, start, LISTED + 1)
        title = (
            say("Documents about “{words}”", words=words)
            if words
            else say("Documents, newest first")
        )
        card = documents_card(title, found[:LISTED], more if found[LISTED:] else None)
        empty = not found
    else:
        kept = memories.browse(reader, words, start, LISTED + 1)
        for memory in kept[:LISTED]:
            attempt.note_quoted(memory.scope, memory=memory.id)
        title = (
            say("Memories about “{words}”", words=words) if words else say("Memories, newest first")
        )
        card = memories_card(title, kept[:LISTED], more=more if kept[LISTED:] else None)
        empty = not kept
    attempt.tell(notice(f"{title}: {say('I found none that you may read.')}") if empty else card)


def report(attempt: ReplyAttempt) -> None:
    if reports.setup_steps(attempt.person) is None:
        attempt.tell(notice(say("Well, thank you. The figures are for admins.")))
    else:
        attempt.tell(report_card(reports.last_week(attempt.person)))


def drill(attempt: ReplyAttempt) -> None:
    reports.start_drill(attempt.person)
    attempt.tell(notice(say("The drill has begun. It reaches people as a real blocker would.")))
