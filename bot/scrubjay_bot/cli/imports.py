"""The commands to import, and to see what would be imported."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from scrubjay_bot.actions import validators
from scrubjay_bot.cli.common import progress_bar, remark, tell
from scrubjay_bot.runtime.home import Home
from scrubjay_bot.runtime.logins import Logins, reach_database
from scrubjay_bot.settings import Settings, SetupError, load_settings
from scrubjay_storage import records
from scrubjay_storage.database import Database
from scrubjay_storage.errors import Invalid
from scrubjay_storage.proposals import Outside
from scrubjay_storage.schema import Login

commands = typer.Typer()

_STALL = 180
_SECONDS_BETWEEN_REPORTS = 10


@commands.command("import")
def import_(
    path: Path,
    scope: Annotated[str, typer.Option(help="Who may read it, such as system or client/acme.")],
    wait: Annotated[bool, typer.Option("--wait", help="Return once it is indexed.")] = False,
    url: Annotated[
        str | None, typer.Option(help="Where the folder or Slack workspace is, for links.")
    ] = None,
    outside: Annotated[
        Outside | None, typer.Option(help="Mark it as not written by the team.")
    ] = None,
    channel: Annotated[
        list[str] | None,
        typer.Option(help="From a chat export, only this name or id, even if it is private."),
    ] = None,
) -> None:
    """Import documents, mail, or a Slack, Discord or Notion export. Again, to update them."""
    from scrubjay_bot.actions import scopes
    from scrubjay_bot.importers.folder import import_path
    from scrubjay_bot.sync.setup import refuse_if_synced

    settings, scope = load_settings(), validators.scope(scope)
    channel = [name.removeprefix("#") for name in channel or ()]
    if url and not url.startswith(("http://", "https://")):
        raise Invalid("--url needs an http or https URL.")
    with reach_database(settings) as logins, logins.open(Login.IMPORTER) as database:
        with logins.open(Login.OPERATOR) as operator:
            refuse_if_synced(operator, path, scope)
            if [scope] == [f"channel/{name.lower()}" for name in channel] and path.exists():
                scopes.add_members_scope(operator, channel[0])
        with _progress("Reading") as progress:
            summary = import_path(
                database,
                path,
                scope,
                link_base=url,
                outside=outside,
                channels=channel,
                progress=progress,
            )
        for line in summary.lines():
            tell(line)
        if summary.proposed:
            tell(f"Durable things found, and sent to their owner to review: {summary.proposed}.")
        if channel and not summary.counts:
            raise Invalid(f"{path} holds no messages of a channel called {' or '.join(channel)}.")
        if not summary.counts:
            raise Invalid(f"Nothing in {path} could be imported.")
        if wait:
            _wait_for_index(settings, logins, database, scope)
            tell("Indexed.")


@commands.command()
def preview(file: Path) -> None:
    """Print a file's text as an import would store it. No server is needed."""
    from scrubjay_bot.importers import previews
    from scrubjay_bot.importers.loader import Summary

    summary, shown = Summary(""), 0
    for shown, record in enumerate(previews.records_in(file, summary), 1):
        day = f"{record.dated_at:%Y-%m-%d}" if record.dated_at else None
        remark(f"== {', '.join(filter(None, [record.source, record.author, day]))}")
        tell("\n" * (shown > 1) + record.text.rstrip("\n"))
        sys.stdout.flush()
    for line in summary.remarks():
        remark(line)
    if not shown:
        raise Invalid(f"Nothing in {file} could be imported.")


@contextmanager
def _progress(label: str) -> Iterator[Callable[[int, int], None]]:
    """A bar in a terminal, and a line now and then in a log."""
    told = time.monotonic()

    def report(done: int, total: int) -> None:
        nonlocal told
        if total and time.monotonic() - told > _SECONDS_BETWEEN_REPORTS:
            told = time.monotonic()
            remark(f"{label}: {min(100, 100 * done // total)}%")

    with progress_bar(label) as bar:
        yield bar if sys.stderr.isatty() else report


def _wait_for_index(settings: Settings, logins: Logins, database: Database, scope: str) -> None:
    from scrubjay_bot.actions.embeddings import index_batch
    from scrubjay_bot.models import Models

    models, most, last, moved = Models(settings), 0, -1, time.monotonic()
    no_workers = settings.database_url is None and not Home(settings.home).is_up()
    with _progress("Indexing") as progress:
        while True:
            with database.transaction() as tx:
                state = records.progress(tx, scope, models.embedder_name)
            if state.waiting == 0:
                return
            if state.waiting == state.failed:
                raise SetupError(
                    f"{state.failed} passages could not be indexed. They are found by keyword, "
                    "and will be tried again. See: scrubjay doctor"
                )
            if state.waiting != last:
                most, last, moved = max(most, state.waiting), state.waiting, time.monotonic()
            elif time.monotonic() - moved > _STALL:
                moved = time.monotonic()
                remark(f"Still waiting for {last} passages. Is the index worker running?")
            progress(most - last, most)
            if no_workers:
                with logins.open(Login.WORKER) as worker:
                    if index_batch(worker, models):
                        continue
            time.sleep(0.2)
