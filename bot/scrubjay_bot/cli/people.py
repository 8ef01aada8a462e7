"""`scrubjay person …`"""

from enum import StrEnum
from typing import Annotated

import typer

from scrubjay_bot.actions import people
from scrubjay_bot.cli.common import group, operating, table, tell
from scrubjay_storage.errors import Invalid
from scrubjay_storage.people import Person

commands = typer.Typer()
person = group(commands, "person", "People, and the ways to reach them.")

_Slack = Annotated[str | None, typer.Option(metavar="ID", help="Slack member ID.")]
_Discord = Annotated[str | None, typer.Option(metavar="ID", help="Discord user ID.")]
_Email = Annotated[str | None, typer.Option(metavar="ADDRESS")]
_Webhook = Annotated[str | None, typer.Option(metavar="URL", help="Gets signed JSON.")]
_Apprise = Annotated[str | None, typer.Option(metavar="URL", help="PagerDuty, ntfy, SMS…")]
_Content = Annotated[
    bool, typer.Option("--with-content", help="Let the Apprise route carry a blocker's words.")
]


class PersonRole(StrEnum):
    ADMIN = "admin"
    MEMBER = "member"
    GUEST = "guest"


def _given(**routes: str | None) -> dict[str, str]:
    return {route: address for route, address in routes.items() if address is not None}


def _confirm(text: str, secrets: dict[str, str]) -> None:
    tell(text)
    if "webhook" in secrets:
        from scrubjay_bot.delivery.webhook import shown_secret

        tell(f"The webhook's signing secret: {shown_secret(secrets['webhook'])}")


@person.command()
def add(
    name: str,
    slack: _Slack = None,
    discord: _Discord = None,
    email: _Email = None,
    webhook: _Webhook = None,
    apprise: _Apprise = None,
    with_content: _Content = False,
    admin: Annotated[bool, typer.Option("--admin")] = False,
    guest: Annotated[bool, typer.Option("--guest", help="Reads only what is granted.")] = False,
) -> None:
    """Add a person. Members of a connected workspace are added by themselves."""
    routes = _given(slack=slack, discord=discord, email=email, webhook=webhook, apprise=apprise)
    with operating() as database:
        secrets = people.add(
            database, name, routes, admin=admin, guest=guest, with_content=with_content
        )
    _confirm(f"Added {name}.", secrets)


@person.command()
def link(
    name: str,
    slack: _Slack = None,
    discord: _Discord = None,
    email: _Email = None,
    webhook: _Webhook = None,
    apprise: _Apprise = None,
    with_content: _Content = False,
) -> None:
    """Give a person another account or route."""
    routes = _given(slack=slack, discord=discord, email=email, webhook=webhook, apprise=apprise)
    with operating() as database:
        secrets = people.link(database, name, routes, with_content=with_content)
    _confirm(f"Linked {' and '.join(routes)} to {name}.", secrets)


@person.command()
def unlink(name: str, route: str) -> None:
    """Remove a person's slack, discord, email, webhook or apprise routes."""
    with operating() as database:
        people.unlink(database, name, route)
    tell(f"Unlinked {route} from {name}.")


@person.command()
def merge(duplicate: str, into: str) -> None:
    """Make two people one: INTO gets all that DUPLICATE had."""
    with operating() as database:
        people.merge(database, duplicate, into)
    tell(f"Merged {duplicate} into {into}.")


@person.command()
def deactivate(
    name: str,
    hand_over_to: Annotated[
        str | None, typer.Option(metavar="PERSON", help="Takes their agents and blockers.")
    ] = None,
) -> None:
    """End a person's access, from their next question on."""
    with operating() as database:
        people.deactivate(database, name, hand_over_to)
    tell(f"Deactivated {name}.")


@person.command()
def reactivate(name: str) -> None:
    """Undo `deactivate`. Their grants apply again."""
    with operating() as database:
        people.reactivate(database, name)
    tell(f"Reactivated {name}.")


@person.command("set")
def set_(
    name: str,
    role: Annotated[PersonRole | None, typer.Option()] = None,
    time_zone: Annotated[str | None, typer.Option(help="Such as Europe/Warsaw.")] = None,
    quiet: Annotated[str | None, typer.Option(help="Such as 22:00-07:00, or off.")] = None,
) -> None:
    """Change a person's role, time zone or quiet hours."""
    if not (role or time_zone or quiet):
        raise Invalid("Name something to change: --role, --time-zone or --quiet.")
    with operating() as database:
        people.configure(database, name, role=role, zone=time_zone, quiet=quiet)
    tell(f"Changed {name}.")


@person.command()
def away(
    name: str,
    until: Annotated[str, typer.Option(help="When they are back, such as 2027-01-04.")],
    stand_in: Annotated[str | None, typer.Option(metavar="PERSON")] = None,
) -> None:
    """Send a person's blockers to a stand-in, or on down the chain."""
    with operating() as database:
        people.set_away(database, name, until, stand_in)
    tell(f"{name} is away until {until}.")


@person.command()
def back(name: str) -> None:
    """End `away` early."""
    with operating() as database:
        people.set_away(database, name, None, None)
    tell(f"{name} is back.")


@person.command("list")
def list_() -> None:
    """Everyone, with their routes and grants."""
    with operating() as database:
        table(["name", "is", "routes", "grants"], map(_row, people.everyone(database)))


def _row(person: Person) -> list[str]:
    # Webhook and Apprise addresses hold credentials.
    routes = (r if r in ("webhook", "apprise") else f"{r}:{a}" for r, a in person.routes)
    role = "admin" if person.admin and person.membership == "member" else person.membership
    grants = (f"{scope} ({held})" for scope, held in person.grants)
    return [person.name, role, " ".join(routes), ", ".join(grants)]
