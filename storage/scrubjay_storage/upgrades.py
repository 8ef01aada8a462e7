"""What an upgrade leaves to be done: passages to renew, and notices to give."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from scrubjay_storage.database import Transaction, jsonb
from scrubjay_storage.search import Piece, as_json


@dataclass(frozen=True)
class OutdatedPassage:
    id: int
    heading: str
    context: str
    in_table: int | None
    """Its record, if it holds rows of a Markdown table."""


@dataclass(frozen=True)
class OutdatedRecord:
    title: str
    text: str
    sha256: bytes


def outdated_passages(tx: Transaction, most: int) -> list[OutdatedPassage]:
    return tx.call_rows(OutdatedPassage, "outdated_passages", most)


def outdated_record(tx: Transaction, record: int) -> OutdatedRecord | None:
    return next(iter(tx.call_rows(OutdatedRecord, "outdated_record", record)), None)


def renew_record(tx: Transaction, record: int, as_read: bytes, pieces: Sequence[Piece]) -> None:
    tx.call("renew_record", record, as_read, as_json(pieces))


def renew_terms(tx: Transaction, terms: Mapping[int, Mapping[str, int]]) -> None:
    tx.call("renew_terms", jsonb(terms))


def give_notice(tx: Transaction, topic: str, *, concerns_them: bool) -> str | None:
    said: str | None = tx.call("give_upgrade_notice", topic, concerns_them)
    return said
