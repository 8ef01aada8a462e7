"""Clicks on a proposal's card, and the queue."""

from datetime import timedelta

from scrubjay_bot.actions import review
from scrubjay_bot.actions.review import Decision
from scrubjay_bot.cards.card import Card, notice
from scrubjay_bot.cards.proposals import changed_card, outcome, queue_card
from scrubjay_bot.chat.attempt import ReplyAttempt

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
        attempt.tell(notice(outcome(decision.latest)))
    if position:
        show_queue(attempt, int(position))


def _remark(decision: Decision) -> Card | None:
    if decision.outcome == "outdated":
        return changed_card(decision.latest)
    if decision.outcome == "already":
        return notice(f"This had been decided already. {outcome(decision.latest)}")
    if decision.outcome == "second":
        return notice(
            "These words are yours, and this scope needs a second person to approve them."
        )
    return None


def show_queue(attempt: ReplyAttempt, position: int = 0) -> None:
    queue = review.queue(attempt.person, position)
    card = queue_card(queue.proposal, queue.hints, queue.position, queue.length)
    if queue.proposal:
        attempt.note_quoted(queue.proposal.scope, memory=queue.proposal.id)
    attempt.tell(card, at_home=attempt.event.kind == "home" or attempt.event.at_home)
