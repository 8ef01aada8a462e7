"""The outbox, for the workers' login."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from scrubjay_storage.blockers import Blocker
from scrubjay_storage.database import Transaction, from_json, jsonb
from scrubjay_storage.errands import Errand
from scrubjay_storage.proposals import Hint, MemoryVersion, OfficialHint


@dataclass(frozen=True)
class Delivery:
    """A leased card: of a proposal, an errand or a blocker, or a digest of several."""

    id: str
    person: str | None
    """None when `address` is a channel."""
    time_zone: str | None
    language: str | None
    route: str
    address: str = field(repr=False)
    with_content: bool
    status: str
    attempts: int
    revision: int
    all_clear: bool
    """It says that its blockers have recovered."""
    channel: str | None
    thread: str | None
    message_ids: tuple[str, ...]
    link_token: str = field(repr=False)
    secret: str | None = field(repr=False)
    proposal: MemoryVersion | None
    hints: tuple[Hint, ...]
    proposals: int
    """More than one makes it a digest."""
    round: int
    errand: Errand | None
    blockers: tuple[Blocker, ...]
    official_hints: tuple[OfficialHint, ...] = ()
    digested: tuple[MemoryVersion, ...] = ()
    """A digest's proposals, for a route that has no button to the queue."""
    changed_to: MemoryVersion | None = None
    """The later version of the proposal that was decided in its place."""


@dataclass(frozen=True)
class WorkDue:
    escalation: datetime | None
    """When the oldest waiting step fell due."""
    delivery: datetime | None
    indexing: bool
    stalled: bool
    """A stall has been reported, and no worker has been seen since."""
    advice: bool


def lease(tx: Transaction) -> Delivery | None:
    leased = tx.call("lease_delivery")
    return from_json(Delivery, leased) if leased else None


def digested(tx: Transaction, leased: Delivery) -> tuple[MemoryVersion, ...]:
    rows = tx.execute("select digested_proposals(%s)", [leased.id])
    return tuple(from_json(MemoryVersion, row[0]) for row in rows)


def finish(tx: Transaction, leased: Delivery, channel: str | None, sent: Sequence[str]) -> None:
    tx.call("finish_delivery", leased.id, leased.attempts, leased.revision, channel, list(sent))


def fail(
    tx: Transaction,
    leased: Delivery,
    channel: str | None,
    sent: Sequence[str],
    cause: str,
    *,
    permanent: bool,
    retry_after: float | None,
) -> None:
    tx.call(
        "fail_delivery",
        *(leased.id, leased.attempts, channel, list(sent), cause, permanent, retry_after),
    )


def fit_for_channel(
    tx: Transaction, leased: Delivery, accounts: Collection[str], *, public: bool
) -> bool:
    audience = {"platform": leased.route, "accounts": list(accounts), "public": public}
    check = "fit_for_thread" if leased.errand else "fit_for_review"
    return bool(tx.call(check, leased.id, jsonb(audience)))


def work_due(tx: Transaction, model: str) -> WorkDue:
    return tx.row(WorkDue, "select *, advice_due() as advice from work_due(%(model)s)", model=model)
