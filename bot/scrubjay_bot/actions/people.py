"""Adding, linking, merging and removing people."""

from collections.abc import Mapping
from datetime import UTC, datetime, time
from typing import Any
from zoneinfo import ZoneInfo

from scrubjay_bot.actions import validators
from scrubjay_storage import people
from scrubjay_storage.database import Manager, Transaction
from scrubjay_storage.errors import Conflict, Invalid, NotFound
from scrubjay_storage.people import Person

_CHAT = ("slack", "discord", "terminal")
_MOST_YEARS_AHEAD = 100


def named(database: Manager, name: str) -> Person:
    with database.managing() as tx:
        return people.named(tx, validators.name(name))


def by_account_or_name(database: Manager, platform: str, written: str) -> Person | None:
    with database.managing() as tx:
        return people.holder_of(tx, platform, written) or people.find(tx, written)


def everyone(database: Manager) -> list[Person]:
    with database.managing() as tx:
        return people.everyone(tx)


def add(
    database: Manager,
    name: str,
    routes: Mapping[str, str],
    *,
    admin: bool = False,
    guest: bool = False,
    with_content: bool = False,
) -> dict[str, str]:
    """Returns each route's signing secret. Someone already enrolled from chat is taken over."""
    if admin and guest:
        raise Invalid("A guest cannot be an admin.")
    name = validators.name(name)
    with database.managing() as tx:
        same = people.find(tx, name)
        if same and same.enrolled and any([r, a] in same.routes for r, a in routes.items()):
            person = same.id
        else:
            person = people.add(tx, name)
        people.change(tx, person, admin=admin, guest=guest, enrolled=False)
        return _link(tx, person, routes, with_content)


def link(
    database: Manager, name: str, routes: Mapping[str, str], *, with_content: bool = False
) -> dict[str, str]:
    if not routes:
        raise Invalid("Name something to link, such as --slack ID or --email ADDRESS.")
    with database.managing() as tx:
        return _link(tx, people.named(tx, name).id, routes, with_content)


def _link(
    tx: Transaction, person: int, routes: Mapping[str, str], with_content: bool
) -> dict[str, str]:
    secrets = {}
    for route, given in routes.items():
        address = validators.address(route, given)
        holder = people.holder_of(tx, route, address) if route in _CHAT else None
        if holder and holder.id != person:
            if not holder.enrolled:
                raise Conflict(
                    f"That {route} account is {holder.name}'s. If they are the same person, "
                    "use: scrubjay person merge"
                )
            people.merge(tx, holder.id, person)
        # Apprise hands the message to a third party, so content goes only when asked for.
        allowed = with_content or route != "apprise"
        secrets[route] = people.link(tx, person, route, address, with_content=allowed)
    return secrets


def unlink(database: Manager, name: str, route: str) -> None:
    with database.managing() as tx:
        before = people.named(tx, name)
        if not people.unlink(tx, before.id, route):
            raise NotFound(f"{name} has no {route} route.")
        # The account may have been all that marked them as a guest, or as gone.
        if people.named(tx, name).membership != before.membership:
            if before.membership == "gone":
                people.change(tx, before.id, deactivated_at=datetime.now(UTC))
            elif before.membership == "guest":
                people.change(tx, before.id, guest=True, admin=False)


def merge(database: Manager, duplicate: str, kept: str) -> None:
    with database.managing() as tx:
        first, second = people.named(tx, duplicate), people.named(tx, kept)
        if first.id == second.id:
            raise Invalid("Those two names are the same person.")
        people.merge(tx, first.id, second.id)


def deactivate(database: Manager, name: str, heir: str | None = None) -> None:
    with database.managing() as tx:
        leaver = people.named(tx, name)
        if heir is not None:
            successor = people.named(tx, heir)
            if successor.id == leaver.id or successor.membership == "gone":
                raise Invalid(f"{heir} cannot take over. Name another active person.")
            people.hand_over(tx, leaver.id, successor.id)
        elif leaver.agents:
            raise Conflict(
                f"{leaver.name} owns {', '.join(leaver.agents)}. An agent cannot be without an "
                "owner: add --hand-over-to PERSON."
            )
        people.change(tx, leaver.id, deactivated_at=datetime.now(UTC))


def reactivate(database: Manager, name: str) -> None:
    with database.managing() as tx:
        people.change(tx, people.named(tx, name).id, deactivated_at=None)


def configure(
    database: Manager,
    name: str,
    *,
    role: str | None = None,
    zone: str | None = None,
    quiet: str | None = None,
) -> None:
    """`role` is admin, member or guest; `quiet` is `22:00-07:00` or `off`."""
    columns: dict[str, Any] = {}
    if role is not None:
        columns |= {"admin": role == "admin", "guest": role == "guest", "enrolled": False}
    if zone is not None:
        columns["time_zone"] = validators.time_zone(zone)
    if quiet is not None:
        columns["quiet_from"], columns["quiet_until"] = parse_hours(quiet)
    with database.managing() as tx:
        person = people.named(tx, name)
        if columns.get("quiet_from") and not (zone or person.time_zone):
            raise Invalid("Quiet hours need a time zone: add --time-zone Europe/Warsaw or similar.")
        people.change(tx, person.id, **columns)


def parse_hours(text: str) -> tuple[time | None, time | None]:
    if text == "off":
        return None, None
    try:
        start, end = (time.fromisoformat(part.strip().zfill(5)) for part in text.split("-"))
    except ValueError:
        raise Invalid(f'"{text}" is not a span of hours. Write 22:00-07:00, or off.') from None
    return start, end


def set_away(database: Manager, name: str, until: str | None, stand_in: str | None) -> None:
    """`until` is an ISO date or time, read on the person's own clock; None means they are back."""
    with database.managing() as tx:
        person = people.named(tx, name)
        cover = people.named(tx, stand_in) if stand_in else None
        if cover and (cover.id == person.id or cover.membership == "gone"):
            raise Invalid(f"{cover.name} cannot stand in. Name another active person.")
        back = parse_future(until, person.time_zone) if until else None
        people.change(
            tx, person.id, away_from=None, away_until=back, stand_in_id=cover and cover.id
        )


def parse_future(text: str, zone: str | None) -> datetime:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise Invalid(
            f'"{text}" is not a date. Write it like 2027-01-04 or 2027-01-04T09:00.'
        ) from None
    if moment.tzinfo is None:
        moment = moment.replace(tzinfo=ZoneInfo(zone or "UTC"))
    return ahead(moment, text)


def ahead(moment: datetime, text: str) -> datetime:
    """`text` is how it was written."""
    if moment <= datetime.now(UTC):
        raise Invalid(f"{text} is in the past.")
    if moment.year > datetime.now(UTC).year + _MOST_YEARS_AHEAD:
        raise Invalid(f"{text} is too far ahead: it may be at most {_MOST_YEARS_AHEAD} years away.")
    return moment
