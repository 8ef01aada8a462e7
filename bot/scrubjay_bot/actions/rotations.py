"""Rotations: people who take turns on call."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta

from scrubjay_bot.actions import validators
from scrubjay_storage import identity, rotations
from scrubjay_storage.database import Database, Manager, Transaction
from scrubjay_storage.errors import Invalid, NotFound
from scrubjay_storage.rotations import Rotation

_MOST_MEMBERS = 25


def _plain(name: str) -> str:
    return name.strip().removeprefix("@").lower()


def checked_name(name: str) -> str:
    """ASCII, since a button carries it."""
    if not re.fullmatch(r"[a-z0-9][a-z0-9_.-]{0,39}", _plain(name)):
        raise Invalid(f'"{name}" cannot be a rotation. Use up to 40 of a-z, 0-9, dots and dashes.')
    return _plain(name)


def named(tx: Transaction, name: str) -> Rotation:
    for rotation in rotations.visible(tx):
        if rotation.name == _plain(name):
            return rotation
    raise NotFound(f'There is no rotation called "{_plain(name)}".')


def visible(reader: Manager) -> list[Rotation]:
    with reader.managing() as tx:
        return rotations.visible(tx)


def set_rotation(
    admin: Manager,
    name: str,
    members: Sequence[int],
    every: timedelta,
    first: datetime | None,
    zone: str,
) -> Rotation:
    """The first member's turn begins at `first`, or now. Hand-overs keep that hour in `zone`."""
    name = checked_name(name)
    if not 1 <= len(members) <= _MOST_MEMBERS:
        raise Invalid(f"A rotation has from 1 to {_MOST_MEMBERS} people.")
    with admin.managing() as tx:
        first = first or identity.now(tx).replace(microsecond=0)
        rotations.save(tx, name, members, first, validators.time_zone(zone), every)
        return named(tx, name)


def remove(admin: Manager, name: str) -> None:
    with admin.managing() as tx:
        rotations.remove(tx, _plain(name))


def cover(
    member: Manager,
    name: str,
    person: int,
    first: datetime | None = None,
    last: datetime | None = None,
) -> Rotation:
    """Puts someone on call out of turn: by default from now, for the rest of the turn."""
    with member.managing() as tx:
        rotations.cover(tx, _plain(name), person, first, last)
        return named(tx, name)


def end_cover(member: Manager, name: str, override: int | None = None) -> Rotation:
    """Takes back one override or swap, or else every one that has not ended."""
    with member.managing() as tx:
        rotations.end_cover(tx, _plain(name), override)
        return named(tx, name)


def swap(member: Manager, name: str, one: int, other: int) -> Rotation:
    """Each takes the other's next turn."""
    with member.managing() as tx:
        rotations.swap(tx, _plain(name), one, other)
        return named(tx, name)


def announce_shifts(database: Database) -> None:
    with database.transaction() as tx:
        rotations.announce_shifts(tx)
