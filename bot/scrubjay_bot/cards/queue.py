"""What waits for an approver: one proposal at a time, or several."""

from collections.abc import Sequence

from scrubjay_bot.cards.card import Block, Button, Card, Heading, Note, notice
from scrubjay_bot.cards.format import opener, rows
from scrubjay_bot.cards.proposals import hinted, proposal_body, proposal_card, proposal_title
from scrubjay_bot.translations import say
from scrubjay_storage.proposals import Waiting

AT_ONCE = 5


def queue_card(shown: Sequence[Waiting], position: int, length: int) -> Card:
    if not shown:
        return notice(say("Nothing is waiting for your decision."))
    [one] = shown
    card = proposal_card(one.proposal, one.hints, one.official_hints, position=position)
    lead = Note(say("Your queue: {number} of {count}", number=position + 1, count=length))
    several = [Button(say("Show several at once"), f"several:{position}")] if length > 1 else []
    return Card(card.summary, (lead, *card.blocks, *rows(several)))


def several_card(shown: Sequence[Waiting], position: int, length: int, batch: str) -> Card:
    """`batch` is the id under which the hashes of exactly these versions are held."""
    if not shown:
        return queue_card(shown, position, length)
    last = position + len(shown)
    title = say(
        "Your queue: {first} to {last} of {count}", first=position + 1, last=last, count=length
    )
    blocks: list[Block] = [Note(title)]
    for number, one in enumerate(shown, position + 1):
        blocks.append(Heading(f"{number}. {proposal_title(one.proposal)}"))
        blocks += [*proposal_body(one.proposal), *hinted(one.hints, one.official_hints)]
    label = say("Approve these {count}", count=len(shown)) if len(shown) > 1 else say("Approve")
    moves = [Button(label, f"batch:{batch}:{position}", "primary")]
    moves += [Button(say("Skip"), f"several:{last}")] if length > len(shown) else []
    openers = [opener(at + 1, f"queue:{at}") for at in range(position, last)]
    return Card(title, (*blocks, *rows(moves), *rows(openers)))
