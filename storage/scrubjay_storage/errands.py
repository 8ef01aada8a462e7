"""Small things that a person is asked to look at, and the words held until they are sent on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from scrubjay_storage.database import Transaction, from_json, jsonb
from scrubjay_storage.errors import NotFound
from scrubjay_storage.proposals import MemoryVersion
from scrubjay_storage.reports import WeekReport


@dataclass(frozen=True)
class Errand:
    id: str
    kind: Literal[
        "wrong",
        "question",
        "reply",
        "still_true",
        "retire",
        "evidence",
        "draft",
        "guest",
        "upkeep",
        "undecidable",
        "outcome",
        "report",
        "notice",
        "on_call",
        "muted",
    ]
    scope: str | None
    sender: str | None
    memories: tuple[MemoryVersion, ...]
    record_id: int | None
    facts: Mapping[str, Any]
    outcome: str | None
    closed_by: str | None
    quote: str | None = None
    """Of a document that was called wrong, unless those words have since gone from it."""
    report: WeekReport | None = None


def mine(tx: Transaction, errand: str) -> Errand:
    """Holds it until the transaction ends. Raises if it is someone else's, or dealt with."""
    return from_json(Errand, tx.call("my_errand", errand))


def waiting(tx: Transaction) -> list[Errand]:
    return [from_json(Errand, row[0]) for row in tx.execute("select my_open_errands()")]


def close(tx: Transaction, errand: str, outcome: str, memory: str | None = None) -> None:
    tx.call("close_errand", errand, outcome, memory)


def tell_admins(tx: Transaction, topic: str, words: str) -> None:
    tx.call("tell_admins", topic, words)


def send_reply(tx: Transaction, errand: str, text: str | None, memory: str | None) -> None:
    tx.call("send_reply", errand, text, memory)


def report_wrong(
    tx: Transaction, memory: str | None, record: int | None, note: str, asked: str, number: int
) -> None:
    tx.call("report_wrong", memory, record, note, asked, number)


def flag_citation(
    tx: Transaction, memory: str | None, record: int | None, passages: Sequence[int], reason: str
) -> str:
    query = "select flag_citation(%s, %s, %s::bigint[], %s)"
    return str(tx.execute(query, [memory, record, list(passages), reason]).fetchall()[0][0])


def ask_a_person(tx: Transaction, held: str, scope: str) -> None:
    tx.call("ask_a_person", held, scope)


def add_draft(tx: Transaction, to: str | None, subject: str | None, text: str) -> str:
    return str(tx.call("add_draft", to, subject, text))


def linked_draft(tx: Transaction, token: str) -> dict[str, Any]:
    if draft := tx.call("linked_draft", token):
        return dict(draft)
    raise NotFound("This link has expired or is not valid.")


def hold(
    tx: Transaction,
    id_: str,
    kind: str,
    fields: Mapping[str, Any],
    gist: str | None = None,
    shared_in: str | None = None,
) -> None:
    tx.execute(
        """
        insert into held_texts (id, person_id, kind, fields, gist, shared_in)
        select %s, person, %s, %s, %s, (select id from scopes where name = %s)
        from current_person() as person where person is not null on conflict do nothing
        """,
        [id_, kind, jsonb(fields), gist, shared_in],
    )


def holds(tx: Transaction, id_: str) -> bool:
    return bool(tx.execute("select from held_texts where id = %s", [id_]).rowcount)


def held(tx: Transaction, id_: str, kind: str) -> dict[str, Any]:
    query = """select fields from held_texts
               where id = %s and kind = %s and person_id = current_person()"""
    if found := tx.execute(query, [id_, kind]).fetchall():
        return dict(found[0][0])
    raise NotFound("That has been dealt with already, or I no longer have it.")


def latest_held(tx: Transaction, kind: str) -> str | None:
    """Of the last hour."""
    query = """select id from held_texts where kind = %s and held_at > clock() - interval '1 hour'
               order by held_at desc limit 1"""
    return next((row[0] for row in tx.execute(query, [kind])), None)


def take_held(tx: Transaction, id_: str, kind: str = "memory") -> dict[str, Any]:
    fields = held(tx, id_, kind)
    if not tx.execute("delete from held_texts where id = %s", [id_]).rowcount:
        raise NotFound("That has been dealt with already, or I no longer have it.")
    return fields
