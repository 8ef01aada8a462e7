"""The audit log, and an admin's inspection of a scope."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

from scrubjay_storage.database import Transaction


@dataclass(frozen=True)
class Entry:
    id: int
    at: datetime
    actor: str
    action: str
    detail: dict[str, Any]


def begin_inspection(tx: Transaction, scope: str) -> int:
    return int(tx.call("begin_inspection", scope))


def audit_entries(tx: Transaction, before: int | None, most: int) -> list[Entry]:
    return tx.call_rows(Entry, "audit_entries", before, most)
