"""Setting up syncs and exports, as the operator. Each is tried before it is saved."""

from collections.abc import Sequence
from datetime import timedelta
from pathlib import Path

from scrubjay_bot.actions import people, validators
from scrubjay_bot.settings import Settings
from scrubjay_bot.sync.git import checked_branch, checked_remote
from scrubjay_bot.sync.git_export.clone import scratch_clone
from scrubjay_bot.sync.sources import connect, links
from scrubjay_storage import syncs
from scrubjay_storage.database import Database
from scrubjay_storage.errors import Conflict, Invalid
from scrubjay_storage.syncs import Plan


def add_sync(
    database: Database,
    settings: Settings,
    name: str,
    source: links.Link,
    scope: str,
    owner: str,
    every: str,
    *,
    url: str | None = None,
    replaces: Path | None = None,
) -> tuple[str, int]:
    """Returns the source's title, and how many imported documents the sync has taken over."""
    if (url or replaces) and source.kind not in ("repository", "folder"):
        raise Invalid("--url and --replaces are for a repository or a folder.")
    plan = Plan(
        *(validators.name(name), source.kind, source.address, _owner(database, owner)),
        period=_period(every),
        branch=source.branch,
        folder=source.folder,
        url=url and links.checked_url(url),
    )
    with connect.connect(settings, plan) as connected:
        title = connected.root().name
    imported = replaces or (Path(plan.address) if plan.kind == "folder" else None)
    with database.managing(long=True) as tx:
        syncs.save(tx, plan, [validators.scope(scope)])
        taken = syncs.adopt_imported(tx, plan, f"{imported.resolve().as_uri()}/") if imported else 0
        if replaces and not taken:
            raise Invalid(f"Nothing in {scope} was imported from {replaces}.")
    return title, taken


def refuse_if_synced(database: Database, path: Path, scope: str) -> None:
    """An import would lay a second copy beside the sync's, and that one would go stale."""
    with database.managing() as tx:
        listed = syncs.listed(tx)
    path = path.resolve()
    for sync in listed:
        on_disk = sync.kind in ("folder", "repository") and sync.address.startswith("/")
        if on_disk and scope.lower() in map(str.lower, sync.scopes):
            folder = Path(sync.address, sync.folder).resolve()
            if path.is_relative_to(folder) or folder.is_relative_to(path):
                raise Conflict(
                    f'The sync "{sync.name}" already keeps {folder} in {scope}, so nothing was '
                    f"imported. Import only what lies outside it, or: scrubjay sync run {sync.name}"
                )


def add_export(
    database: Database,
    settings: Settings,
    name: str,
    remote: str,
    scopes: Sequence[str],
    owner: str,
    every: str = "1d",
    *,
    branch: str = "main",
    all_shared: bool = False,
) -> None:
    if not scopes and not all_shared:
        raise Invalid("Say what to export, with --scope or --all-shared.")
    remote, branch = checked_remote(remote), checked_branch(branch)
    owner_id, period = _owner(database, owner), _period(every)
    plan = Plan(validators.name(name), "git", remote, owner_id, period, branch, all_shared)
    with scratch_clone(settings, remote, branch) as clone:
        clone.has_branch()
    with database.managing() as tx:
        syncs.save(tx, plan, [validators.scope(scope) for scope in scopes])


def _owner(database: Database, name: str) -> int:
    person = people.named(database, name)
    if person.membership != "member":
        raise Invalid(f"{person.name} is not a member of the team, so cannot be the owner.")
    return person.id


def _period(text: str) -> timedelta:
    if (period := validators.duration(text)) < timedelta(minutes=1):
        raise Invalid("--every must be a minute or more.")
    return period
