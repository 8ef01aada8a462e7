"""Chat events and accounts, for the gateway's login in a transaction of one platform."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from scrubjay_storage.database import Transaction, jsonb


@dataclass(frozen=True)
class StoredEvent:
    id: str
    event: dict[str, Any]
    attempts: int
    stumbles: int
    """Attempts in a row, this one included, that have not ended in an orderly way."""
    sent: list[str]
    age: timedelta
    behind: int
    """How many of its kind wait too."""


@dataclass(frozen=True)
class RecentPlace:
    channel: str
    direct: bool


def store(
    tx: Transaction, id_: str, conversation: str | None, event: Mapping[str, Any], *, quick: bool
) -> bool:
    """False if it had come before."""
    stored = tx.execute(
        "insert into chat_events (platform, id, conversation, event, quick)"
        " values (setting('platform'), %s, %s, %s, %s) on conflict do nothing",
        [id_, conversation, jsonb(event), quick],
    )
    return bool(stored.rowcount)


def lease(tx: Transaction, duration: timedelta, *, quick: bool) -> StoredEvent | None:
    leased = tx.rows(
        StoredEvent,
        """
        update chat_events
        set due_at = now() + %(duration)s, attempts = attempts + 1, stumbles = stumbles + 1
        where id = (
            select id from chat_events
            where due_at <= now() and quick = %(quick)s
            order by received_at limit 1 for update skip locked)
        returning id, event, attempts, stumbles, sent, now() - received_at as age,
                  (select count(*) from chat_events
                   where due_at <= now() and quick = %(quick)s) as behind
        """,
        duration=duration,
        quick=quick,
    )
    return next(iter(leased), None)


def postpone(tx: Transaction, ids: Collection[str], delay: timedelta) -> None:
    tx.execute(
        "update chat_events set due_at = now() + %s where id = any(%s) and due_at is not null",
        [delay, list(ids)],
    )


def try_later(tx: Transaction, id_: str, delay: timedelta) -> None:
    query = "update chat_events set due_at = now() + %s, stumbles = 0 where id = %s"
    tx.execute(query, [delay, id_])


def mark_sent(tx: Transaction, id_: str, key: str) -> None:
    tx.execute("update chat_events set sent = sent || %s::text where id = %s", [key, id_])


def finish(tx: Transaction, id_: str) -> None:
    """Only a question's words are still needed, by its follow-ups."""
    tx.execute(
        "update chat_events"
        " set due_at = null, event = event - '{reply_token,files,forwards,named}'::text[]"
        " - case when conversation is null then 'text' else '' end where id = %s",
        [id_],
    )


def reword(tx: Transaction, id_: str, question: str) -> None:
    """To the question that it only pointed at."""
    query = "update chat_events set event = event || %s where id = %s"
    tx.execute(query, [jsonb({"text": question}), id_])


def was_no_question(tx: Transaction, id_: str) -> None:
    tx.execute("update chat_events set conversation = null where id = %s", [id_])


def takes_part(tx: Transaction, conversation: str) -> bool:
    """Whether the bot was asked something in a thread, or has answered there unasked."""
    query = """select from chat_events where conversation = %s
               and (event ->> 'kind' = 'mention' or cardinality(sent) > 0) limit 1"""
    return bool(tx.execute(query, [conversation]).rowcount)


def answers_unasked(tx: Transaction, channel: str) -> bool:
    query = "select from auto_answers where (platform, channel) = (setting('platform'), %s)"
    return bool(tx.execute(query, [channel]).rowcount)


def set_answers_unasked(tx: Transaction, channel: str, on: bool) -> None:
    tx.execute(
        "insert into auto_answers values (setting('platform'), %s) on conflict do nothing"
        if on
        else "delete from auto_answers where (platform, channel) = (setting('platform'), %s)",
        [channel],
    )


def earlier_questions(tx: Transaction, id_: str, within: timedelta, most: int) -> list[str]:
    rows = tx.execute(
        """
        select earlier.event ->> 'text' from chat_events as this
        join chat_events as earlier using (platform, conversation)
        where this.id = %s and earlier.received_at < this.received_at
          and earlier.received_at > this.received_at - %s
        order by earlier.received_at desc limit %s
        """,
        [id_, within, most],
    ).fetchall()
    return [row[0] for row in reversed(rows)]


def forget_old(tx: Transaction, age: timedelta) -> None:
    tx.execute("delete from chat_events where due_at is null and received_at < now() - %s", [age])


def mark_connected(tx: Transaction) -> datetime | None:
    """Returns up to when nothing was missed, or None if this is the first connection."""
    query = "select max(coalesce(caught_up_at, first_connected_at)) from platforms"
    first: datetime | None = tx.execute(query).fetchall()[0][0]
    tx.execute("insert into platforms values (setting('platform')) on conflict do nothing")
    return first


def mark_caught_up(tx: Transaction, at: datetime) -> None:
    tx.execute("update platforms set caught_up_at = %s", [at])


def note_place(tx: Transaction, channel: str, *, direct: bool) -> None:
    tx.execute(
        "insert into chat_places values (setting('platform'), %s, %s)"
        " on conflict (platform, channel) do update set heard_at = now()",
        [channel, direct],
    )


def recent_places(tx: Transaction) -> list[RecentPlace]:
    """The latest first."""
    return tx.call_rows(RecentPlace, "recent_places")


def account_statuses(tx: Transaction, platform: str) -> dict[str, str]:
    return dict(tx.call("account_statuses", platform))


def observe(tx: Transaction, platform: str, account: Mapping[str, Any]) -> int | None:
    person: int | None = tx.call("observe_account", platform, jsonb(account))
    return person


def accounts_inside(tx: Transaction, platform: str) -> set[str]:
    return set(tx.call("accounts_inside", platform))


def account_owner(tx: Transaction, platform: str, account: str) -> int | None:
    person: int | None = tx.call("account_owner", platform, account)
    return person


def bound_scope(tx: Transaction, platform: str, channel: str) -> str | None:
    scope: str | None = tx.call("bound_scope", platform, channel)
    return scope


def captured_into(tx: Transaction, channel: str) -> str | None:
    scope: str | None = tx.call("captured_into", channel)
    return scope


def groups_followed(tx: Transaction, platform: str) -> list[tuple[str, str]]:
    return tx.execute("select * from groups_followed(%s)", [platform]).fetchall()


def set_followers(
    tx: Transaction, platform: str, kind: str, address: str, accounts: Collection[str]
) -> None:
    tx.call("set_followers", platform, kind, address, list(accounts))


def note_quoted(
    tx: Transaction, channel: str, to_all: bool, scope: str, memory: str | None, record: int | None
) -> None:
    tx.execute(
        "insert into shown_answers select setting('platform'), %s, %s, id, %s, %s from scopes"
        " where name = %s on conflict do nothing",
        [channel, to_all, memory, record, scope],
    )


def channels_with_answers(tx: Transaction) -> set[str]:
    return {row[0] for row in tx.execute("select distinct channel from shown_answers where to_all")}


def warn_of_guests(tx: Transaction, platform: str, channel: str, accounts: Collection[str]) -> None:
    tx.call("warn_of_guests", platform, channel, list(accounts))


def next_chat_event(tx: Transaction) -> str | None:
    """Names the event that is next to be taken. The name changes each time it is taken."""
    found = tx.execute(
        "select id || '/' || attempts from chat_events"
        " where due_at <= now() order by received_at limit 1"
    ).fetchone()
    return found[0] if found else None
