"""Approved memory: what is in use, what was, and what people and agents add to it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from scrubjay_storage.database import Transaction
from scrubjay_storage.proposals import MemoryVersion

Act = Literal["verify", "retire", "keep", "pin", "unpin", "challenge"]
Side = Literal["supporting", "opposing", "irrelevant"]


@dataclass(frozen=True)
class Evidence:
    id: str
    url: str
    quote: str
    attached_by: str
    attached_at: datetime
    mark: Side | None
    """None until a person has judged it."""


def for_snapshot(tx: Transaction) -> list[MemoryVersion]:
    """Pinned first, then the newest, and last what nobody has used for three months."""
    return tx.rows(
        MemoryVersion,
        """
        select * from in_use
        order by not pinned, weight = 0,
                 greatest(used_at, decided_at) < clock() - interval '90 days',
                 decided_at desc, version_id desc
        """,
    )


def believed(
    tx: Transaction, at: datetime | None, limit: int, offset: int = 0
) -> list[MemoryVersion]:
    """What was approved, unexpired and not yet replaced at a moment, by default now."""
    return tx.rows(
        MemoryVersion,
        """
        select p.* from proposals as p, coalesce(%(at)s::timestamptz, clock()) as moment
        where status = 'approved' and not erased and decided_at <= moment
          and coalesce(least(ended_at, valid_until) > moment, true)
        order by version_id desc limit %(limit)s offset %(offset)s
        """,
        at=at,
        limit=limit,
        offset=offset,
    )


def ever_approved(tx: Transaction) -> list[MemoryVersion]:
    query = "select * from proposals where status = 'approved' and not erased order by version_id"
    return tx.rows(MemoryVersion, query)


def any_expired(tx: Transaction) -> bool:
    query = """select from versions as v join passages on version_id = v.id
               where valid_until <= clock() limit 1"""
    return bool(tx.execute(query).fetchall())


def mark_used(tx: Transaction, memories: Sequence[str]) -> None:
    tx.call("mark_used", list(memories))


def curate(tx: Transaction, memory: str, shown: str, act: Act, words: str | None) -> None:
    tx.call("curate", memory, shown, act, words)


def report_on_lesson(tx: Transaction, memory: str, helped: bool) -> int:
    return int(tx.call("report_on_lesson", memory, helped))


def attach_evidence(tx: Transaction, memory: str, url: str, quote: str) -> str:
    return str(tx.call("attach_evidence", memory, url, quote))


def mark_evidence(tx: Transaction, evidence: str, side: Side) -> None:
    tx.call("mark_evidence", evidence, side)


def evidence(tx: Transaction, memory: str) -> list[Evidence]:
    return tx.rows(
        Evidence,
        "select id, url, quote, attached_by, attached_at, mark from evidence"
        " where memory_id = %(memory)s order by attached_at",
        memory=memory,
    )


def fate(tx: Transaction, record: int, quote: str, url: str | None) -> str | None:
    """What became of the last proposal made from a passage, unless it waits or is in use."""
    # An array, since for a subquery the planner first builds the view over every memory.
    rows = tx.execute(
        """
        select case when status = 'rejected' then 'rejected' when status = 'pending' then null
                    when ended_as is not null then ended_as when expired then 'expired'
                    when text <> (select text from versions where memory_id = m.id and number = 1)
                    then 'replaced' end
        from memories as m join proposals as p using (id)
        where not m.erased and status <> 'outdated' and p.version_id not in (
            select version_id from decisions where via = 'withdrawal') and m.id = any(array(
            select id from memories where record_id = %(record)s
            union
            -- A shorter excerpt could have come from anywhere.
            select memory_id from versions
            where length(excerpt) >= 20 and strpos(%(quote)s, excerpt) > 0
               or length(%(quote)s) >= 20 and strpos(excerpt, %(quote)s) > 0
               or url = %(url)s and strpos(text, %(quote)s) > 0))
        order by status <> 'approved' or ended_at is not null, version_id desc limit 1
        """,
        {"record": record, "quote": quote, "url": url},
    )
    return next((row[0] for row in rows), None)
