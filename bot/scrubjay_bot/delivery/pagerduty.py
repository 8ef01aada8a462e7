"""What makes a PagerDuty message an incident that Scrubjay can close again."""

from typing import Any

from scrubjay_bot.cards.card import Card
from scrubjay_bot.delivery.body import action_link, body
from scrubjay_storage.deliveries import Delivery


def is_incident(delivery: Delivery) -> bool:
    return bool(delivery.blockers) and delivery.address.lower().startswith("pagerduty://")


def event(base_url: str, delivery: Delivery, card: Card) -> dict[str, Any] | None:
    """The options of Apprise's service that open or close it. None if it is to stay as it is."""
    # Every ping of one blocker is one incident. A digest is one too, until its last is resolved.
    key = f"scrubjay-{delivery.id if delivery.blockers[1:] else delivery.blockers[0].id}"
    if all(blocker.status == "resolved" for blocker in delivery.blockers):
        return {"dedup": key, "action": "resolve"}
    if delivery.status == "sent":
        return None
    # Its summary takes 1,024 characters, so the whole card goes in the details.
    details = {"Blocker": body(base_url, delivery, card)}
    link = action_link(base_url, delivery)
    return {"dedup": key, "action": "trigger", "click": link, "details": details}
