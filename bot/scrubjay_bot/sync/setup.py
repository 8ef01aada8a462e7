"""Setting up syncs and exports, as the operator. Each is tried before it is saved."""

from collections.abc import Sequence
from datetime import timedelta

from scrubjay_bot.actions import people, validators
from scrubjay_bot.settings import Settings
from scrubjay_bot.sync.git_export.clone import checked_branch, checked_remote, scratch_clone
from scrubjay_bot.sync.sources import connect, links
from scrubjay_storage import syncs
from scrubjay_storage.database import Database
from scrubjay_storage.errors import Invalid
from scrubjay_storage.syncs import Plan


def add_sync(
    database: Database, settings: Settings, name: str, link: str, scope: str, owner: str, every: str
) -> str:
    """Returns the title of the page or folder."""
    kind, address = links.parse(link)
    plan = Plan(validators.name(name), kind, address, _owner(database, owner), _period(every))
    with connect.connect(settings, kind, address) as source:
        title = source.root().name
    _save(database, plan, [scope])
    return title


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
    _save(database, plan, scopes)


def _save(database: Database, plan: Plan, scopes: Sequence[str]) -> None:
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
