"""Replies that an agent is to get again."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from scrubjay_storage.database import Transaction, jsonb


@dataclass(frozen=True)
class Kept:
    request: str
    reply: Any
    """None while the first request is still being served."""


def claim(tx: Transaction, key: str, request: str) -> Kept | None:
    """None if the key was free, and is now the caller's to fill."""
    if tx.call("claim_reply", key, request):
        return None
    found = tx.rows(Kept, "select request, reply from kept_replies where key = %(key)s", key=key)
    return found[0] if found else Kept(request, None)


def keep(tx: Transaction, key: str, reply: Any, lasts: timedelta) -> None:
    """With None, gives the claim up."""
    tx.call("keep_reply", key, None if reply is None else jsonb(reply), lasts)
