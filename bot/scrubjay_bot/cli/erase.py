"""`scrubjay erase …`"""

from typing import Annotated

import typer

from scrubjay_bot.actions import erasure, people, validators
from scrubjay_bot.cli.common import As, acting_as, group, tell
from scrubjay_storage import documents
from scrubjay_storage.errors import Invalid

commands = typer.Typer()
erase = group(commands, "erase", "Erase for good, as an admin. It cannot be undone.")

_Yes = Annotated[bool, typer.Option("--yes", help="Do not ask first.")]


def _confirm(what: str, yes: bool) -> None:
    if not yes:
        typer.confirm(f"Erase {what} for good?", abort=True, err=True)


@erase.command()
def memory(
    memory_id: Annotated[str, typer.Argument(metavar="ID")], admin: As, yes: _Yes = False
) -> None:
    """Erase a memory with all its versions."""
    _confirm("this memory", yes)
    with acting_as(admin) as reader:
        tell(erasure.erase(reader, "memory", memory_id))


@erase.command()
def record(
    source: Annotated[str, typer.Argument(help="As citations show it, or a citation's record_id.")],
    admin: As,
    scope: Annotated[str | None, typer.Option(help="If several have that name.")] = None,
    yes: _Yes = False,
) -> None:
    """Erase an imported document, and refuse it from now on."""
    _confirm(source, yes)
    with acting_as(admin) as reader:
        if not source.isdecimal():
            with reader.transaction() as tx:
                named = documents.find(tx, name=source)
            found = [d for d in named if not scope or d.scope == validators.scope(scope)]
            if len(found) != 1:
                listed = "".join(f"\n{d.id}: {d.source} in {d.scope}" for d in found)
                raise Invalid(f"{len(found)} documents have that name.{listed}")
            source = str(found[0].id)
        tell(erasure.erase(reader, "record", source))


@erase.command()
def person(name: str, admin: As, yes: _Yes = False) -> None:
    """Erase a person: their private scope, what they wrote, their accounts and their name."""
    _confirm(name, yes)
    with acting_as(admin) as reader:
        tell(erasure.erase(reader, "person", str(people.named(reader.database, name).id)))
