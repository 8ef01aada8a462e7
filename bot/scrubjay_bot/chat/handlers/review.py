"""Clicks on a proposal's card, and the queue."""

from datetime import timedelta

from scrubjay_bot.actions import errands, review
from scrubjay_bot.actions.review import Decision
from scrubjay_bot.cards.card import Card, Quote, Text, notice
from scrubjay_bot.cards.format import shortened
from scrubjay_bot.cards.proposals import changed_card, outcome
from scrubjay_bot.cards.queue import AT_ONCE, queue_card, several_card
from scrubjay_bot.chat.attempt import ReplyAttempt
from scrubjay_bot.chat.handlers import browsing
from scrubjay_bot.translations import say, translated
from scrubjay_storage import errands as held
from scrubjay_storage.errors import Refused

VERBS = ("approve", "reject", "because", "edit", "until", "replace")


def decide(
    attempt: ReplyAttempt, verb: str, memory: str, shown: str, position: str, *rest: str
) -> None:
    person, text = attempt.person, attempt.event.text
    if verb in ("approve", "reject", "because"):
        decision = review.decide(
            person, memory, shown, "approved" if verb == "approve" else "rejected", text or None
        )
    elif verb == "edit":
        decision = review.amend(person, memory, shown, text=text)
    elif verb == "until":
        days = int(text)
        decision = review.amend(
            person, memory, shown, lasts=timedelta(days) or None, forever=not days
        )
    else:
        decision = review.amend(person, memory, shown, replacing=int(rest[0]))

    if remark := _remark(decision):
        attempt.tell(remark)
    elif position and not attempt.event.at_home:
        # A card of the queue is not redrawn, so this is the only sign that the click counted.
        said = outcome(decision.latest)
        edited = [Quote(decision.latest.text)] if verb == "edit" else []
        attempt.tell(Card(said, (*edited, Text(said))))
    if position:
        show_queue(attempt, int(position))


def _remark(decision: Decision) -> Card | None:
    if decision.outcome == "outdated":
        return changed_card(decision.latest)
    if decision.outcome == "already":
        return notice(f"{say('This had been decided already.')} {outcome(decision.latest)}")
    if decision.outcome == "second":
        return notice(say("These words are yours, and a second person has to approve them."))
    return None


def show_queue(attempt: ReplyAttempt, position: int = 0) -> None:
    if attempt.event.at_home:
        browsing.home(attempt, position)
        return
    queue = review.queue(attempt.person, position)
    for one in queue.shown:
        attempt.note_quoted(one.proposal.scope, memory=one.proposal.id)
    attempt.tell(queue_card(queue.shown, queue.position, queue.length))


def show_several(attempt: ReplyAttempt, position: int = 0) -> None:
    queue = review.queue(attempt.person, position, AT_ONCE)
    versions = [one.proposal for one in queue.shown]
    for version in versions:
        attempt.note_quoted(version.scope, memory=version.id)
    # Under an id of its own, so that a retry which finds other versions cannot share a list.
    batch = f"{attempt.key}-{attempt.stored.attempts}"
    with attempt.person.transaction() as tx:
        held.hold(tx, batch, "batch", {"shown": [(v.id, v.sha256) for v in versions]})
    attempt.tell(several_card(queue.shown, queue.position, queue.length, batch))


def approve_several(attempt: ReplyAttempt, batch: str, position: int) -> None:
    """Each is a decision of its own, on the hash of the version that was shown."""
    approved, remarks = 0, []
    for memory, sha256 in errands.held(attempt.person, batch, "batch")["shown"]:
        try:
            decision = review.decide(attempt.person, memory, sha256, "approved")
        except Refused as refusal:
            remarks.append(notice(translated(str(refusal), refusal=True)))
            continue
        approved += decision.outcome == "decided"
        if remark := _remark(decision):
            which = (
                ()
                if decision.outcome == "outdated"
                else (Quote(shortened(decision.latest.text, 200)),)
            )
            remarks.append(Card(remark.summary, (*which, *remark.blocks)))
    for card in (notice(say("Approved: {count}.", count=approved)), *remarks):
        attempt.tell(card)
    show_several(attempt, position)
