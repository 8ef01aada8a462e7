"""Blockers, and what people do about them."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any, Literal

from scrubjay_storage.database import Transaction, from_json, halfvec, jsonb
from scrubjay_storage.proposals import MemoryVersion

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
    restate: bool = False
    """If it is a repeat, its words replace the earlier ones."""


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
class Event:
    at: datetime
    kind: Literal[
        "raise",
        "tell",
        "acknowledge",
        "snooze",
        "reassign",
        "resolve",
        "note",
        "recover",
        "relapse",
        "silence",
        "mute",
    ]
    person: str | None
    """Who did it, or who was told."""
    holder: str | None
    until: datetime | None
    note: str | None


@dataclass(frozen=True)
class Occurrence:
    raised_at: datetime
    by: str | None
    """None if it recovered by itself."""
    fix: str | None


@dataclass(frozen=True)
class Permission:
    allowed: bool | None
    """None until a person answers."""
    waits_until: datetime
    heard_at: datetime | None
    """When the agent was given the answer."""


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
    permission: Permission | None = None
    """If it asks for one. Its detail is then the call."""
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
    timeline: tuple[Event, ...] = ()
    """Empty, like the fields below, unless the blocker was read for a card of its own."""
    held: Literal["muted", "flapping"] | None = None
    told_next: str | None = None
    """At `due_at`. None for the admins."""
    times_before: int = 0
    earlier: tuple[Occurrence, ...] = ()
    advice: MemoryVersion | None = None


@dataclass(frozen=True)
class Move:
    verb: Literal["acknowledge", "snooze", "reassign", "resolve", "note"]
    seconds: int | None = None
    person: int | None = None
    option: int | None = None
    note: str | None = None


@dataclass(frozen=True)
class Unadvised:
    id: str
    summary: str
    detail: str | None


def _listed(rows: Sequence[Any]) -> list[Blocker]:
    return [from_json(Blocker, row) for row in rows]


def raise_(tx: Transaction, scope: str | None, report: Report) -> str:
    return str(tx.call("raise_blocker", scope, jsonb(asdict(report))))


def own(tx: Transaction, blocker: str) -> Blocker:
    return from_json(Blocker, tx.call("own_blocker", blocker))


def all_own(tx: Transaction, states: Sequence[State], most: int, skipped: int) -> list[Blocker]:
    query = "select own_blockers(%s::text[], %s, %s)"
    return _listed([row[0] for row in tx.execute(query, [list(states), most, skipped])])


def resolve_own(tx: Transaction, key: str, note: str | None) -> str | None:
    resolved: str | None = tx.call("resolve_own", key, note)
    return resolved


def resolve_own_by_id(tx: Transaction, blocker: str, note: str | None) -> str | None:
    resolved: str | None = tx.call("resolve_own_by_id", blocker, note)
    return resolved


def story(tx: Transaction, blocker: str) -> Blocker:
    return from_json(Blocker, tx.call("blocker_story", blocker))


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


def linked(tx: Transaction, token: str, chosen: str | None) -> list[Blocker]:
    return _listed(tx.call("linked_blockers", token, chosen))


def link_locale(tx: Transaction, token: str) -> tuple[str | None, str | None]:
    """Its reader's language and time zone."""
    found = tx.call("link_locale", token)
    return found["language"], found["time_zone"]


def act_by_link(tx: Transaction, token: str, blocker: str | None, move: Move) -> None:
    tx.call("act_by_link", token, blocker, jsonb(asdict(move)))


def start_drill(tx: Transaction, agent: int) -> str:
    return str(tx.call("start_drill", agent))


def escalate_due(tx: Transaction, most: int) -> int:
    return int(tx.call("escalate_due", most))


def take_unadvised(tx: Transaction, most: int) -> list[Unadvised]:
    return tx.call_rows(Unadvised, "take_unadvised", most)


def advise(
    tx: Transaction, blocker: str, model: str, probe: Sequence[float], least_cosine: float
) -> None:
    tx.call("advise", blocker, model, halfvec(probe), least_cosine)


def report_trouble(tx: Transaction, topic: str, summary: str) -> None:
    tx.call("report_trouble", topic, summary)


def clear_trouble(tx: Transaction, topic: str, note: str) -> None:
    tx.call("clear_trouble", topic, note)
