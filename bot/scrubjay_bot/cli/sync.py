"""`scrubjay sync …` and `scrubjay export …`"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from scrubjay_bot.actions import syncs as actions
from scrubjay_bot.cli.common import group, operating, remark, table, tell
from scrubjay_bot.runtime.logins import reach_database
from scrubjay_bot.settings import SetupError, load_settings
from scrubjay_bot.sync import runner, setup
from scrubjay_bot.sync.errors import Failed
from scrubjay_bot.sync.sources import links
from scrubjay_bot.sync.tally import Tally
from scrubjay_bot.translations import moment
from scrubjay_storage import syncs
from scrubjay_storage.database import Database
from scrubjay_storage.errors import Conflict, NotFound
from scrubjay_storage.schema import Login
from scrubjay_storage.syncs import Known, Sync

commands = typer.Typer()
sync = group(commands, "sync", "Keep a scope up to date with a wiki, a folder or a mailbox.")
export = group(commands, "export", "Back up scopes to a git remote, as Markdown.")

_LINK = (
    "A Notion page or database, a Drive folder, a Confluence space, a git repository, "
    "a folder on the server, or imaps://USER@HOST/FOLDER."
)
_Owner = Annotated[str, typer.Option(metavar="PERSON", help="Who is told if it keeps failing.")]
_Every = Annotated[str, typer.Option(help="How often, such as 15m, 1h or 1d.")]


@sync.command("add")
def add_sync(
    name: str,
    link: Annotated[str, typer.Argument(help=_LINK)],
    scope: Annotated[str, typer.Option(help="Who may read all of it, such as client/acme.")],
    owner: _Owner,
    every: _Every = "1h",
    branch: Annotated[
        str | None, typer.Option(help="Of a repository, if not its default branch.")
    ] = None,
    folder: Annotated[
        str | None, typer.Option(help="Of a repository, only this part, such as docs.")
    ] = None,
    url: Annotated[
        str | None, typer.Option(help="Where a folder's or a repository's files can be opened.")
    ] = None,
    replaces: Annotated[
        Path | None, typer.Option(help="A folder from which the same files were imported before.")
    ] = None,
) -> None:
    """Follow a source, with everything inside it."""
    source = links.parse(link, branch, folder)
    with operating() as database, _told():
        title, taken = setup.add_sync(
            *(database, load_settings(), name, source, scope, owner, every),
            url=url,
            replaces=replaces,
        )
    if taken:
        tell(f"Documents imported before, which it now keeps up to date: {taken}.")
        tell("Imported mail, and what came out of a zip, is not taken over and stays as it is.")
    tell(f'"{title}" will be copied into {scope} every {every}. Now: scrubjay sync run {name}')


@export.command("git")
def add_export(
    name: str,
    remote: Annotated[str, typer.Argument(help="Such as https://github.com/acme/memory.git")],
    owner: _Owner,
    scope: Annotated[list[str] | None, typer.Option(help="Repeat it for several.")] = None,
    all_shared: Annotated[
        bool, typer.Option("--all-shared", help="Every scope but private ones and channels'.")
    ] = False,
    branch: str = "main",
    every: _Every = "1d",
) -> None:
    """Commit and push on a schedule. Repeat it with the same name to change what it holds."""
    with operating() as database, _told():
        setup.add_export(
            *(database, load_settings(), name, remote, scope or [], owner, every),
            branch=branch,
            all_shared=all_shared,
        )
        held = _scopes(_named(database, name, "export"))
    tell(f"{held} will be pushed every {every}. Now: scrubjay export run {name}")
    remark("Whoever can read that repository can read all of it, and git's history keeps it.")


@sync.command("list")
def list_syncs(
    skipped: Annotated[bool, typer.Option("--skipped", help="What was left out, and why.")] = False,
) -> None:
    """Each sync, and how its last run went."""
    with operating() as database:
        found = _all(database, "sync")
        if not skipped:
            _show(found)
            return
        with database.managing() as tx:
            rows = [
                [each.name, _place(each, item), item.skipped or ""]
                for each in found
                for item in syncs.skipped(tx, each)
            ]
    table(["name", "skipped", "why"], rows)


@export.command("list")
def list_exports() -> None:
    """Each export, and how its last run went."""
    with operating() as database:
        _show(_all(database, "export"))


@sync.command("run")
def run_sync(name: str) -> None:
    """Sync now, without waiting for the schedule."""
    _run(name, "sync", Login.IMPORTER)


@export.command("run")
def run_export(name: str) -> None:
    """Push now, without waiting for the schedule."""
    _run(name, "export", Login.WORKER)


@sync.command("remove")
def remove_sync(
    name: str, yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False
) -> None:
    """Stop a sync, and remove what it brought in."""
    with operating() as database:
        found = _named(database, name, "sync")
        if not yes:
            typer.confirm(f"Remove what it brought into {_scopes(found)}?", abort=True, err=True)
        with database.managing() as tx:
            removed = syncs.remove(tx, found)
    tell(f"{found.name} has stopped. Records removed: {removed}.")


@export.command("remove")
def remove_export(name: str) -> None:
    """Stop an export. The repository stays as it is."""
    with operating() as database:
        found = _named(database, name, "export")
        with database.managing() as tx:
            syncs.remove(tx, found)
    tell(f"{found.name} has stopped. The repository stays as it is.")


def _run(name: str, what: str, login: Login) -> None:
    from rich.console import Console

    settings = load_settings()
    with reach_database(settings) as logins, logins.open(login) as database:
        with logins.open(Login.OPERATOR) as operator:
            found = _named(operator, name, what)
        if (held := runner.take(database, found.name)) is None:
            raise Conflict(f"{found.name} is running already. See: scrubjay {what} list")
        with _told(), Console(stderr=True).status("Working") as status:

            def on_item(path: str, skipped: str | None) -> None:
                status.update(f"Looked at {tally.counts.total()}")
                if skipped:
                    tell(f"Skipped {path}: {skipped}.")

            tally = Tally(on_item)
            outcome = runner.run(database, settings, held, tally)
    for line in tally.remarks():
        tell(line)
    tell(f"{found.name}: {outcome}")


@contextmanager
def _told() -> Iterator[None]:
    try:
        yield
    except Failed as failure:
        if failure.detail:
            remark(failure.detail)
        raise SetupError(str(failure)) from None


def _all(database: Database, what: str) -> list[Sync]:
    return [each for each in actions.listed(database) if each.is_export == (what == "export")]


def _named(database: Database, name: str, what: str) -> Sync:
    if found := actions.named(_all(database, what), name):
        return found
    raise NotFound(f'No {what} is called "{name}". See: scrubjay {what} list')


def _place(each: Sync, item: Known) -> str:
    by_id = each.kind in ("notion", "drive")
    return syncs.link(each.kind, item.id) if by_id else item.place or "(not kept)"


def _scopes(each: Sync) -> str:
    return ", ".join(["Every shared scope"] * each.all_shared + each.scopes)


def _show(found: list[Sync]) -> None:
    rows = [
        [
            each.name,
            each.where,
            _scopes(each),
            each.owner,
            str(each.period),
            moment(each.worked_at) if each.worked_at else "never",
            "Running."
            if each.running
            else ("Failed. " * (each.failures > 0) + (each.outcome or "")),
        ]
        for each in found
    ]
    table(["name", "where", "scope", "owner", "every", "last worked", "last run"], rows)
