"""JSON webhooks, signed in the Standard Webhooks way."""

import base64
import hmac
import json
import time
from contextlib import suppress
from dataclasses import asdict
from datetime import datetime
from email.utils import parsedate_to_datetime
from functools import cache
from typing import Any

import httpx

from scrubjay_bot.cards.card import Card
from scrubjay_bot.delivery.body import action_link, body
from scrubjay_bot.delivery.courier import DeliveryError
from scrubjay_bot.network import untrusted
from scrubjay_storage.deliveries import Delivery

_BLOCKER_FIELDS = ("id", "agent", "owner", "status", "urgent", "summary", "detail", "options")
_PROPOSAL_FIELDS = ("id", "sha256", "scope", "kind", "text", "reason", "proposed_by")


def shown_secret(secret: str) -> str:
    """In the form that Standard Webhooks libraries take."""
    return "whsec_" + base64.b64encode(secret.encode()).decode()


def is_permanent(status: int) -> bool:
    return status < 500 and status not in (408, 425, 429)


@cache
def _client() -> httpx.Client:
    unpooled = httpx.Limits(max_connections=None, max_keepalive_connections=0)
    return httpx.Client(timeout=10, limits=unpooled, headers={"user-agent": "Scrubjay"})


def send_webhook(base_url: str, delivery: Delivery, card: Card) -> None:
    payload = json.dumps(_payload(base_url, delivery, card), default=datetime.isoformat)
    now = str(int(time.time()))
    signed = f"{delivery.id}.{now}.{payload}".encode()
    signature = hmac.digest((delivery.secret or "").encode(), signed, "sha256")
    headers = {
        "content-type": "application/json",
        "webhook-id": delivery.id,
        "webhook-timestamp": now,
        "webhook-signature": "v1," + base64.b64encode(signature).decode(),
    }
    try:
        # Streamed, so that an endless reply is never read.
        with _client().stream("POST", delivery.address, content=payload, headers=headers) as reply:
            code = reply.status_code
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        if cause := untrusted(error):
            raise DeliveryError(f"the webhook will not do: {cause}", permanent=True) from None
        # By type alone: the message may hold the URL, and the URL a credential.
        raise DeliveryError(f"the webhook could not be reached ({type(error).__name__})") from None
    if not reply.is_success:
        raise DeliveryError(
            f"the webhook answered {code}",
            permanent=is_permanent(code),
            retry_after=_seconds(reply.headers.get("retry-after", "")),
        )


def _payload(base_url: str, delivery: Delivery, card: Card) -> dict[str, Any]:
    payload = {"to": delivery.person, "text": _inert(body(base_url, delivery, card))}
    if not delivery.blockers and delivery.proposals != 1:
        return {"type": "notice", **payload}
    if delivery.proposal:
        proposal = asdict(delivery.proposal)
        return {
            "type": "proposal",
            **payload,
            "proposal": {f: proposal[f] for f in _PROPOSAL_FIELDS},
        }
    listed = [{f: getattr(blocker, f) for f in _BLOCKER_FIELDS} for blocker in delivery.blockers]
    kind = "blocker" if len(listed) == 1 else "digest"
    if delivery.all_clear and all(blocker.status == "resolved" for blocker in delivery.blockers):
        kind = "recovered"
    return {"type": kind, **payload, "url": action_link(base_url, delivery), "blockers": listed}


def _inert(text: str) -> str:
    """Chat products' incoming webhooks post `text` as it is, mentions and all."""
    return text.replace("<!", "<\N{WORD JOINER}!").replace("<@", "<\N{WORD JOINER}@")


def _seconds(retry_after: str) -> float | None:
    if retry_after.isascii() and retry_after.isdigit():
        return float(retry_after[:9])
    with suppress(ValueError):
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    return None
