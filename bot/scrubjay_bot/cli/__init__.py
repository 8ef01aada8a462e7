"""The `scrubjay` command. Slow imports wait inside the commands that need them."""

import io
import sys
from importlib.metadata import version
from typing import Annotated

import typer

from scrubjay_bot.cards.plain import printable
from scrubjay_bot.cli import (
    access,
    audit,
    backups,
    blockers,
    doctor,
    erase,
    evaluate,
    heartbeats,
    imports,
    kubernetes,
    memory,
    people,
    platforms,
    rotations,
    services,
    sync,
)
from scrubjay_bot.settings import SetupError
from scrubjay_storage.errors import Refused, Unavailable, Unfit

app = typer.Typer(
    help="A team's shared memory behind a Slack and Discord bot.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for module in (
    services,
    imports,
    memory,
    evaluate,
    people,
    access,
    blockers,
    rotations,
    heartbeats,
    erase,
    audit,
    backups,
    doctor,
    platforms,
    kubernetes,
):
    app.add_typer(module.commands)
app.add_typer(sync.commands)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"scrubjay {version('scrubjay')}")
        raise typer.Exit


@app.callback()
def _options(
    _: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    pass


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A terminal's encoding may lack letters that a file has.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="scrubjay")
    except (Refused, SetupError, Unavailable, Unfit) as error:
        sys.exit(printable(f"scrubjay: {error}"))
