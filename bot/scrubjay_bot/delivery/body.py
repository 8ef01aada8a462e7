"""What a route without buttons says, and how its reader can act."""

import shlex
from collections.abc import Iterator

from scrubjay_bot.cards.card import Card, Heading
from scrubjay_bot.cards.plain import as_text
from scrubjay_bot.cards.proposals import proposal_body, proposal_title
from scrubjay_bot.translations import say
from scrubjay_storage.deliveries import Delivery
from scrubjay_storage.proposals import MemoryVersion

_LISTED = 50


def action_link(base_url: str, delivery: Delivery) -> str | None:
    return f"{base_url}/blockers/{delivery.link_token}" if delivery.blockers else None


def body(base_url: str, delivery: Delivery, card: Card) -> str:
    text = as_text(card)
    if link := action_link(base_url, delivery):
        named = f"\nBlocker {delivery.blockers[0].id}" if len(delivery.blockers) == 1 else ""
        over = all(blocker.status == "resolved" for blocker in delivery.blockers)
        lead = (
            say("For its present state, open:") if over else say("To acknowledge or resolve, open:")
        )
        return f"{text}\n\n{lead}\n{link}\n{named}"
    if delivery.digested:
        return "\n\n".join([text, *_listed(delivery)]) + "\n"
    if delivery.proposal and delivery.with_content and delivery.proposals == 1:
        if delivery.proposal.expired:
            return text
        how = say("A card in chat could not reach you. On the server, approve or reject:")
        return f"{text}\n\n{how}\n{_command(delivery, delivery.proposal)}\n"
    return text


def _person(delivery: Delivery) -> str:
    return shlex.quote(delivery.person or "NAME")


def _command(delivery: Delivery, proposal: MemoryVersion) -> str:
    return f"scrubjay approve {proposal.id} --as {_person(delivery)} --sha256 {proposal.sha256}"


def _listed(delivery: Delivery) -> Iterator[str]:
    """Each in full, since its command approves exactly these words."""
    yield say(
        "To decide, say “my queue” to the bot in chat. Or run a proposal's command on the server, "
        "with reject in place of approve to reject it."
    )
    for proposal in delivery.digested[:_LISTED]:
        shown = Card("", (Heading(proposal_title(proposal)), *proposal_body(proposal)))
        yield f"{as_text(shown)}\n{_command(delivery, proposal)}"
    if rest := len(delivery.digested[_LISTED:]):
        yield f"{say('And {count} more.', count=rest)}\nscrubjay proposals --as {_person(delivery)}"
