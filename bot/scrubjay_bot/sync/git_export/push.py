"""Commits chosen scopes to a git remote, on top of whatever is there."""

from collections.abc import Iterator

from scrubjay_bot.settings import Settings
from scrubjay_bot.sync.errors import Failed
from scrubjay_bot.sync.git_export import markdown
from scrubjay_bot.sync.git_export.clone import Overtaken, scratch_clone
from scrubjay_storage import exports, syncs
from scrubjay_storage.database import Database
from scrubjay_storage.syncs import Lease

_FOLDER = "scrubjay"
_TRIES = 3


def export(database: Database, settings: Settings, held: Lease) -> str:
    assert held.branch
    for _ in range(_TRIES):
        with scratch_clone(settings, held.address, held.branch) as clone:
            clone.fetch()
            changed = clone.commit(_FOLDER, _files(database, held), "Export the team's memory")
            if not changed:
                return "Nothing has changed."
            with database.transaction() as tx:
                syncs.renew(tx, held)
            try:
                clone.push()
            except Overtaken:
                continue
            return f"Pushed {changed} changed file{'s' * (changed != 1)}."
    raise Failed("Someone else pushed to the branch first, at every try.")


def _files(database: Database, held: Lease) -> Iterator[tuple[str, str]]:
    yield "README.md", markdown.front_page(held.scopes)
    for scope in held.scopes:
        memories = exports.memories(database, held, scope)
        yield from markdown.scope_files(scope, memories, exports.records(database, held, scope))
