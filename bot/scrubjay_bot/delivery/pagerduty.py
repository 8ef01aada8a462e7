"""What makes a PagerDuty message an incident that Scrubjay can close again."""

from urllib.parse import urlencode

from scrubjay_bot.cards.card import Card
from scrubjay_bot.delivery.body import action_link, body
from scrubjay_storage.deliveries import Delivery


def is_incident(delivery: Delivery) -> bool:
    return bool(delivery.blockers) and delivery.address.lower().startswith("pagerduty://")


def event_url(base_url: str, delivery: Delivery, card: Card) -> str | None:
    """The Apprise URL that opens or closes the incident. None if it is to stay as it is."""
    alone = len(delivery.blockers) == 1
    # Every ping of one blocker is one incident. A digest is one too, until its last is resolved.
    fields = {"dedup": f"scrubjay-{delivery.blockers[0].id if alone else delivery.id}"}
    if all(blocker.status == "resolved" for blocker in delivery.blockers):
        fields["action"] = "resolve"
    elif delivery.status == "sent":
        return None
    else:
        fields |= {"action": "trigger", "click": action_link(base_url, delivery) or ""}
        # Its summary takes 1,024 characters, so the whole card goes in the details.
        fields["+Blocker"] = body(base_url, delivery, card)
    return f"{delivery.address}{'&' if '?' in delivery.address else '?'}{urlencode(fields)}"
