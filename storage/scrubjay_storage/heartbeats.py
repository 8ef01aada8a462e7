"""Heartbeats, their ping URLs, and maintenance windows."""

from dataclasses import asdict, dataclass, field
from datetime import datetime, timedelta
from typing import Literal

from scrubjay_storage.database import Transaction, from_json, jsonb


@dataclass(frozen=True)
class Beat:
    name: str
    beat_at: datetime
    due_at: datetime
    period: timedelta
    cron: str | None
    time_zone: str
    grace: timedelta
    state: Literal["new", "up", "running", "failed", "silent"]


@dataclass(frozen=True)
class Heartbeat:
    agent_id: int
    agent: str
    name: str
    beat_at: datetime | None
    due_at: datetime
    period: timedelta
    cron: str | None
    time_zone: str
    grace: timedelta
    state: Literal["new", "up", "running", "failed", "silent"]
    ping_token: str | None = field(repr=False)
    """None for someone who is only in its agent's chain."""


@dataclass(frozen=True)
class Mute:
    agent: str
    heartbeat: str | None
    until: datetime


def _columns(beat: Beat) -> object:
    spans = {"period": beat.period, "grace": beat.grace}
    return jsonb(
        asdict(beat) | {name: f"{s.total_seconds():f} seconds" for name, s in spans.items()}
    )


def beat(tx: Transaction, beat: Beat) -> Heartbeat:
    return from_json(Heartbeat, tx.call("beat", _columns(beat)))


def set_up(tx: Transaction, agent: str, schedule: Beat) -> Heartbeat:
    return from_json(Heartbeat, tx.call("set_heartbeat", agent, _columns(schedule)))


def has_room_for(tx: Transaction, heartbeat: str, most: int) -> bool:
    query = "select count(*) < %s or bool_or(name = %s) from heartbeats"
    return bool(tx.execute(query, [most, heartbeat]).fetchall()[0][0])


def stop(tx: Transaction, agent: str | None, name: str) -> None:
    """Here and below, an agent that acts for itself is not named."""
    tx.call("stop_heartbeat", agent, name)


def replace_token(tx: Transaction, agent: str | None, name: str) -> Heartbeat:
    return from_json(Heartbeat, tx.call("replace_ping_token", agent, name))


def tended(tx: Transaction) -> list[Heartbeat]:
    return [from_json(Heartbeat, row[0]) for row in tx.execute("select list_heartbeats()")]


def pinged(tx: Transaction, token: str) -> Heartbeat:
    """Holds it until the transaction ends."""
    return from_json(Heartbeat, tx.call("pinged_heartbeat", token))


def start_run(tx: Transaction, token: str) -> None:
    tx.call("ping_start", token)


def end_run(
    tx: Transaction, token: str, due: datetime, status: int | None, output: str | None
) -> None:
    tx.call("ping_end", token, due, status, output)


def set_mute(tx: Transaction, agent: str, heartbeat: str | None, until: datetime | None) -> None:
    tx.call("set_mute", agent, heartbeat, until)


def mutes(tx: Transaction) -> list[Mute]:
    return tx.call_rows(Mute, "list_mutes")
