"""Commands for rotations."""

from datetime import datetime
from typing import Annotated

import typer

from scrubjay_bot.actions import people, rotations, validators
from scrubjay_bot.cli.common import clock_time, group, operating, remark, table, tell
from scrubjay_storage.database import Database
from scrubjay_storage.rotations import Rotation

commands = typer.Typer()
rotation = group(commands, "rotation", "People who take turns on call. A chain names one as @NAME.")

_ISO = "Such as 2027-01-04T09:00, in the rotation's time zone unless it has an offset."


def _show(shown: Rotation) -> None:
    zone = shown.time_zone
    tell(f"@{shown.name}: {', '.join(m.name for m in shown.members)}. Times are in {zone}.")
    rows = [
        [
            shift.person or "nobody",
            clock_time(shift.starts_at, zone) if index else "now",
            clock_time(shift.ends_at, zone) if shift.ends_at else "",
        ]
        for index, shift in enumerate(shown.shifts)
    ]
    table(["on call", "from", "until"], rows)


def _zone_of(database: Database, name: str) -> str | None:
    known = (r for r in rotations.visible(database) if r.name == name.lower().removeprefix("@"))
    return next((r.time_zone for r in known), None)


def _time(text: str | None, zone: str | None) -> datetime | None:
    return validators.moment(text, zone) if text else None


@rotation.command("set")
def set_rotation(
    name: str,
    members: Annotated[list[str], typer.Argument(help="In the order of their turns.")],
    every: Annotated[str, typer.Option(help="The length of a turn, such as 12h or 1w.")] = "1w",
    first: Annotated[
        str | None, typer.Option("--from", help=f"The first one's first turn; default: now. {_ISO}")
    ] = None,
    time_zone: Annotated[
        str | None,
        typer.Option(help="Hand-overs keep their hour there. Default: its own, or its people's."),
    ] = None,
) -> None:
    """Make a rotation, or replace its people and its turns."""
    period = validators.duration(every, most_days=366)
    with operating() as database:
        chosen = [people.named(database, member) for member in members]
        zones = [time_zone, _zone_of(database, name), *(person.time_zone for person in chosen)]
        zone = validators.time_zone(next(filter(None, zones), "UTC"))
        ids = [person.id for person in chosen]
        _show(rotations.set_rotation(database, name, ids, period, _time(first, zone), zone))
    if not any(zones):
        remark("Give --time-zone to keep hand-overs at one local hour across daylight saving.")


@rotation.command("list")
def list_rotations() -> None:
    """Who is on call, and who comes next."""
    with operating() as database:
        found = rotations.visible(database)
    for shown in found:
        _show(shown)
    if not found:
        remark("There is no rotation. Make one with: scrubjay rotation set ops alice bob")


@rotation.command()
def override(
    name: str,
    person: str,
    first: Annotated[str | None, typer.Option("--from", help=f"Default: now. {_ISO}")] = None,
    until: Annotated[str | None, typer.Option(help="Default: the end of that turn.")] = None,
) -> None:
    """Put someone on call out of turn."""
    with operating() as database:
        zone, cover = _zone_of(database, name), people.named(database, person).id
        _show(rotations.cover(database, name, cover, _time(first, zone), _time(until, zone)))


@rotation.command()
def swap(name: str, one: str, other: str) -> None:
    """Have two people take each other's next turn. A turn under way counts."""
    with operating() as database:
        ids = (people.named(database, person).id for person in (one, other))
        _show(rotations.swap(database, name, *ids))


@rotation.command()
def reset(name: str) -> None:
    """Take back every override and swap that has not ended."""
    with operating() as database:
        _show(rotations.end_cover(database, name))


@rotation.command()
def remove(name: str) -> None:
    """Remove a rotation that no chain names."""
    with operating() as database:
        rotations.remove(database, name)
    tell(f"{name} is removed.")
