"""The weekly upkeep and the reminders before expiry, for the workers' login."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from scrubjay_storage.database import Transaction, from_json, jsonb
from scrubjay_storage.proposals import MemoryVersion


@dataclass(frozen=True)
class Week:
    """One scope's, and never more than one."""

    scope_id: int
    now: datetime
    memories: tuple[MemoryVersion, ...]
    said: tuple[tuple[int, str], ...]
    """Each new passage, with its record's id."""


def ask_if_still_true(tx: Transaction) -> None:
    tx.call("ask_if_still_true")


def lease_week(tx: Transaction) -> Week | None:
    week = tx.call("lease_upkeep")
    return from_json(Week, week) if week else None


def finish_week(
    tx: Transaction,
    week: Week,
    proposed: Sequence[Mapping[str, Any]],
    listed: Sequence[tuple[str, str]],
) -> None:
    """`listed` pairs a memory's id with why it is in the digest."""
    ids, notes = [memory for memory, _ in listed], [note for _, note in listed]
    tx.call("finish_upkeep", week.scope_id, jsonb(proposed), ids, jsonb(notes))
