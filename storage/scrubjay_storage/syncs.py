"""Scheduled copies into a scope and out to git: their list, their leases, what they hold."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from typing import Literal

from scrubjay_storage.database import Transaction, from_json, jsonb

Kind = Literal["notion", "drive", "repository", "folder", "confluence", "mailbox", "git"]
"""`git` is an export, and the rest are syncs."""


@dataclass(frozen=True)
class Plan:
    name: str
    kind: Kind
    address: str
    owner_id: int
    period: timedelta
    branch: str | None = None
    all_shared: bool = False
    folder: str = ""
    """The part of a repository that it follows."""
    url: str | None = None
    """Where its files can be opened."""


@dataclass(frozen=True)
class Sync:
    id: int
    name: str
    kind: Kind
    address: str
    branch: str | None
    folder: str
    scopes: list[str]
    all_shared: bool
    owner: str
    period: timedelta
    running: bool
    due_at: datetime
    """Of its next run, unless it is running."""
    failures: int
    worked_at: datetime | None
    outcome: str | None

    @property
    def is_export(self) -> bool:
        return self.kind == "git"

    @property
    def where(self) -> str:
        """For a person to read. No address holds a credential."""
        within = ", ".join(filter(None, [self.branch, self.folder and f"{self.folder}/"]))
        return link(self.kind, self.address) + (f" ({within})" if within else "")


@dataclass(frozen=True)
class Lease:
    lease: str
    name: str
    kind: Kind
    address: str
    branch: str | None
    folder: str
    url: str | None
    scopes: list[str]
    origin: str
    """How the origin of each of its records begins."""


@dataclass(frozen=True)
class Known:
    id: str
    version: str | None
    """None if it must be fetched again."""
    children: list[str]
    skipped: str | None
    """Why it, or a part of it, was left out."""
    place: str | None = None
    """How to find it if so, where its id does not say."""
    stored: bool = False


def link(kind: Kind, address: str) -> str:
    """To Notion and Drive by id alone, so that it gives away no title."""
    starts = {"notion": "https://www.notion.so/", "drive": "https://drive.google.com/open?id="}
    return starts.get(kind, "") + address


def save(tx: Transaction, plan: Plan, scopes: Sequence[str]) -> None:
    given = asdict(plan) | {"period": f"{plan.period.total_seconds()} seconds"}
    tx.call("set_sync", jsonb(given), list(scopes))


def adopt_imported(tx: Transaction, plan: Plan, under: str) -> int:
    return int(tx.call("adopt_imported", plan.name, under))


def remove(tx: Transaction, sync: Sync) -> int:
    return int(tx.call("remove_sync", sync.id))


def listed(tx: Transaction) -> list[Sync]:
    return tx.call_rows(Sync, "list_syncs")


def hasten(tx: Transaction, sync: Sync) -> None:
    tx.call("hasten_sync", sync.id)


def skipped(tx: Transaction, sync: Sync) -> list[Known]:
    return tx.rows(
        Known,
        """select id, version, children, skipped, place, stored from sync_items
           where sync_id = %(id)s and skipped is not null order by skipped, place, id""",
        id=sync.id,
    )


def report_late(tx: Transaction) -> None:
    tx.call("report_late_syncs")


def lease(tx: Transaction, name: str | None) -> Lease | None:
    taken = tx.call("lease_sync", name)
    return from_json(Lease, taken) if taken else None


def renew(tx: Transaction, held: Lease) -> None:
    """Raises `Conflict` once the lease has gone, as does all that follows."""
    tx.call("renew_sync", held.lease)


def finish(tx: Transaction, held: Lease, outcome: str) -> None:
    tx.call("finish_sync", held.lease, outcome)


def fail(
    tx: Transaction, held: Lease, cause: str, wait: float, lost: bool | None, counted: bool
) -> None:
    tx.call("fail_sync", held.lease, cause, timedelta(seconds=wait), lost, counted)


def known(tx: Transaction, held: Lease) -> dict[str, Known]:
    return {item.id: item for item in tx.call_rows(Known, "synced_items", held.lease)}


def note(tx: Transaction, held: Lease, item: Known, *, stored: bool) -> None:
    tx.call("note_synced", held.lease, jsonb(asdict(item) | {"stored": stored}))


def forget(tx: Transaction, held: Lease, item: str) -> int:
    """Returns how many records went with it."""
    return int(tx.call("forget_synced", held.lease, item))


def doubt(tx: Transaction, held: Lease) -> None:
    """What was remembered of which page holds which is not to be relied on."""
    tx.call("doubt_synced", held.lease)
