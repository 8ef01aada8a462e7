"""Blockers, heartbeats and what people do about them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime, timedelta
from typing import Any, Literal

from scrubjay_storage.database import Transaction, from_json, jsonb

State = Literal["open", "acknowledged", "snoozed", "resolved"]


@dataclass(frozen=True)
class Report:
    key: str
    summary: str
    detail: str | None = None
    options: Sequence[str] = ()
    urgent: bool = False
    written_down: bool = False
    report_id: str | None = None
    """A report that is sent again with the same id is not counted again."""


@dataclass(frozen=True)
class Attempt:
    """What became of telling one person or channel."""

    person: str | None
    route: str
    status: str
    attempts: int
    sent_at: datetime | None
    error: str | None
    digest: bool


@dataclass(frozen=True)
class Blocker:
    id: str
    status: State
    urgent: bool
    count: int
    due_at: datetime | None
    raised_at: datetime
    resolved_at: datetime | None
    has_lesson: bool
    agent: str | None
    """None for Scrubjay's own trouble."""
    owner: str | None
    holder: str | None
    step: int
    written_down: bool = False
    unreached: tuple[str, ...] = ()
    """People who were to be told, and whose every route failed."""
    summary: str | None = None
    """None, like the fields below, where its content may not be shown."""
    detail: str | None = None
    options: tuple[str, ...] = ()
    scope: str | None = None
    resolved_option: str | None = None
    resolved_note: str | None = None
    recurred: bool = False
    last_fix: str | None = None
    deliveries: tuple[Attempt, ...] = ()


@dataclass(frozen=True)
class Move:
    verb: Literal["acknowledge", "snooze", "reassign", "resolve"]
    seconds: int | None = None
    person: int | None = None
    option: int | None = None
    note: str | None = None


@dataclass(frozen=True)
class Heartbeat:
    agent: str
    name: str
    beat_at: datetime
    due_at: datetime


def _listed(rows: Sequence[Any]) -> list[Blocker]:
    return [from_json(Blocker, row) for row in rows]


def raise_(tx: Transaction, scope: str | None, report: Report) -> str:
    return str(tx.call("raise_blocker", scope, jsonb(asdict(report))))


def own(tx: Transaction, blocker: str) -> Blocker:
    return from_json(Blocker, tx.call("own_blocker", blocker))


def beat(tx: Transaction, name: str, at: datetime, period: timedelta, due: datetime) -> datetime:
    in_force: datetime = tx.call("beat", name, at, period, due)
    return in_force


def has_room_for(tx: Transaction, heartbeat: str, most: int) -> bool:
    query = "select count(*) < %s or bool_or(name = %s) from heartbeats"
    return bool(tx.execute(query, [most, heartbeat]).fetchall()[0][0])


def stop_heartbeat(tx: Transaction, name: str) -> None:
    tx.call("stop_heartbeat", name)


def end_heartbeat(tx: Transaction, agent: int, name: str) -> None:
    """For the operator, when the job and its token are gone."""
    tx.call("end_heartbeat", agent, name)


def heartbeats(tx: Transaction) -> list[Heartbeat]:
    return tx.rows(
        Heartbeat,
        "select a.name as agent, h.name, beat_at, due_at"
        " from heartbeats as h join agents as a on a.id = agent_id order by 1, 2",
    )


def act(tx: Transaction, blocker: str, move: Move) -> Blocker:
    return from_json(Blocker, tx.call("act_on_blocker", blocker, jsonb(asdict(move))))


def acknowledge_digest(tx: Transaction, delivery: str) -> int:
    return int(tx.call("acknowledge_digest", delivery))


def mine(tx: Transaction) -> list[Blocker]:
    return _listed([row[0] for row in tx.execute("select my_blockers()")])


def show(tx: Transaction, blocker: str) -> None:
    tx.call("show_blocker", blocker)


def draft_lesson(tx: Transaction, blocker: str) -> tuple[str, str]:
    """Its scope and text."""
    scope, text = tx.execute("select * from draft_lesson(%s)", [blocker]).fetchall()[0]
    return scope, text


def note_lesson(tx: Transaction, blocker: str, memory: str) -> None:
    tx.call("note_lesson", blocker, memory)


def linked(tx: Transaction, token: str) -> list[Blocker]:
    return _listed(tx.call("linked_blockers", token))


def act_by_link(tx: Transaction, token: str, blocker: str | None, move: Move) -> None:
    tx.call("act_by_link", token, blocker, jsonb(asdict(move)))


def start_drill(tx: Transaction, agent: int) -> str:
    return str(tx.call("start_drill", agent))


def escalate_due(tx: Transaction, most: int) -> int:
    return int(tx.call("escalate_due", most))


def report_trouble(tx: Transaction, topic: str, summary: str) -> None:
    tx.call("report_trouble", topic, summary)


def clear_trouble(tx: Transaction, topic: str, note: str) -> None:
    tx.call("clear_trouble", topic, note)
