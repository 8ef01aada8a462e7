"""What the commands share."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from typing import Annotated
from zoneinfo import ZoneInfo

import typer

from scrubjay_bot.actions import people
from scrubjay_bot.cards.plain import printable
from scrubjay_bot.runtime.logins import reach_database
from scrubjay_bot.settings import load_settings
from scrubjay_storage.database import Actor, Database
from scrubjay_storage.errors import Forbidden
from scrubjay_storage.schema import Login

As = Annotated[str, typer.Option("--as", metavar="NAME", help="The person to act as.")]


def group(parent: typer.Typer, name: str, about: str) -> typer.Typer:
    commands = typer.Typer(help=about, no_args_is_help=True)
    parent.add_typer(commands, name=name)
    return commands


@contextmanager
def operating() -> Iterator[Database]:
    with reach_database(load_settings()) as logins, logins.open(Login.OPERATOR) as database:
        yield database


@contextmanager
def acting_as(name: str) -> Iterator[Actor]:
    with operating() as database:
        person = people.named(database, name)
        if person.membership == "gone":
            raise Forbidden(f"{person.name} is deactivated, or has left the workspace.")
        yield database.as_person(person.id)


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task(label, total=None)
        yield lambda done, total: progress.update(task, completed=done, total=total)


def clock_time(at: datetime, zone: str = "UTC") -> str:
    return f"{at.astimezone(ZoneInfo(zone)):%a %Y-%m-%d %H:%M %Z}"


def tell(text: str) -> None:
    print(printable(text))


def remark(text: str) -> None:
    """Beside the result, so that standard output can be piped."""
    print(printable(text), file=sys.stderr)


def table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    lines = [headers, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    for line in lines:
        tell("  ".join(c.ljust(w) for c, w in zip(line, widths, strict=True)).rstrip())
