"""Rotations, and who covers for whom."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from scrubjay_storage.database import Transaction, from_json


@dataclass(frozen=True)
class Member:
    id: int
    name: str


@dataclass(frozen=True)
class Shift:
    person: str | None
    """None while everyone is away."""
    starts_at: datetime
    ends_at: datetime | None
    """None if no change is in sight."""


@dataclass(frozen=True)
class Override(Shift):
    id: int


@dataclass(frozen=True)
class Rotation:
    id: int
    name: str
    time_zone: str
    period: timedelta
    turn_began: datetime
    members: tuple[Member, ...]
    """From the one whose turn began then."""
    shifts: tuple[Shift, ...]
    """Who is on call from now on, with cover and leave taken into account."""
    overrides: tuple[Override, ...]
    editable: bool
    may_cover: bool


def visible(tx: Transaction) -> list[Rotation]:
    return [from_json(Rotation, row[0]) for row in tx.execute("select list_rotations()")]


def save(
    tx: Transaction, name: str, members: Sequence[int], first: datetime, zone: str, every: timedelta
) -> None:
    query = "select set_rotation(%s, %s::bigint[], %s, %s, %s)"
    tx.execute(query, [name, list(members), first, zone, every])


def remove(tx: Transaction, name: str) -> None:
    tx.call("remove_rotation", name)


def cover(
    tx: Transaction, name: str, person: int, first: datetime | None, last: datetime | None
) -> None:
    tx.call("cover", name, person, first, last)


def end_cover(tx: Transaction, name: str, override: int | None) -> None:
    tx.call("end_cover", name, override)


def swap(tx: Transaction, name: str, one: int, other: int) -> None:
    tx.call("swap_turns", name, one, other)


def announce_shifts(tx: Transaction) -> None:
    tx.call("announce_shifts")
