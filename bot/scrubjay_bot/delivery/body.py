"""What a route without buttons says, and how its reader can act."""

import shlex

from scrubjay_bot.cards.card import Card
from scrubjay_bot.cards.plain import as_text
from scrubjay_storage.deliveries import Delivery


def action_link(base_url: str, delivery: Delivery) -> str | None:
    return f"{base_url}/blockers/{delivery.link_token}" if delivery.blockers else None


def body(base_url: str, delivery: Delivery, card: Card) -> str:
    text = as_text(card)
    if link := action_link(base_url, delivery):
        named = f"\nBlocker {delivery.blockers[0].id}" if len(delivery.blockers) == 1 else ""
        over = all(blocker.status == "resolved" for blocker in delivery.blockers)
        lead = "For its present state, open:" if over else "To acknowledge or resolve, open:"
        return f"{text}\n\n{lead}\n{link}\n{named}"
    if delivery.proposal and delivery.with_content and delivery.proposals == 1:
        proposal, person = delivery.proposal, shlex.quote(delivery.person or "NAME")
        return (
            f"{text}\n\nA card in chat could not reach you. On the server, approve or reject:\n"
            f"scrubjay approve {proposal.id} --as {person} --sha256 {proposal.sha256}\n"
        )
    return text
