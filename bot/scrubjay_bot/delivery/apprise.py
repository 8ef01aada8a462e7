"""Whatever Apprise reaches: PagerDuty, ntfy, SMS and more."""

import logging
import re
from contextvars import ContextVar
from typing import Any

from scrubjay_bot.cards.card import Card
from scrubjay_bot.delivery.body import body
from scrubjay_bot.delivery.courier import DeliveryError
from scrubjay_bot.delivery.pagerduty import event, is_incident
from scrubjay_bot.delivery.webhook import is_permanent
from scrubjay_storage.deliveries import Delivery

_statuses: ContextVar[list[int]] = ContextVar("statuses")


def _note_status(record: logging.LogRecord) -> bool:
    """Apprise tells why it failed only in its warnings, which may also quote a secret URL."""
    found = re.search(r"\b(?:error|status)=([45]\d\d)\b", record.getMessage())
    if found:
        _statuses.get([]).append(int(found[1]))
    return False


def send_by_apprise(base_url: str, delivery: Delivery, card: Card) -> None:
    if not is_incident(delivery):
        _notify(delivery.address, card.summary, body(base_url, delivery, card))
    elif options := event(base_url, delivery, card):
        from apprise.plugins.pagerduty import NotifyPagerDuty

        # Not by way of the URL, where Apprise would decode someone's text twice.
        given = NotifyPagerDuty.parse_url(delivery.address) or {}
        options["details"] = given.get("details", {}) | options.get("details", {})
        _notify(given | options, "", card.summary)


def _notify(target: str | dict[str, Any], title: str, text: str) -> None:
    import apprise

    log = logging.getLogger("apprise")
    log.setLevel(logging.WARNING)
    log.addFilter(_note_status)
    _statuses.set(statuses := list[int]())

    service = apprise.Apprise(asset=apprise.AppriseAsset(async_mode=False))
    if not service.add(target):
        raise DeliveryError("Apprise does not understand the URL", permanent=True)
    if service.notify(
        text,
        title=title,
        notify_type=apprise.NotifyType.FAILURE,
        body_format=apprise.NotifyFormat.TEXT,
    ):
        return
    if statuses:
        cause = f"the service behind Apprise answered {statuses[-1]}"
        raise DeliveryError(cause, permanent=is_permanent(statuses[-1]))
    raise DeliveryError("the service behind Apprise did not take the message")
