"""Storing what was imported or uploaded."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from scrubjay_storage.database import Transaction, jsonb
from scrubjay_storage.search import Piece, Place, as_json


@dataclass(frozen=True, slots=True)
class Part:
    """A page or a row of a converted file. No passage runs from one into the next."""

    start: int
    end: int
    place: Place | None = None
    line: int = 0
    """In the file, or 0 where lines mean nothing."""


@dataclass(frozen=True)
class MessageLinks:
    """How a chat message hangs together with others. Each is named by its origin."""

    conversation: str
    parent: str | None
    account: str | None
    edited_at: datetime | None


@dataclass(frozen=True)
class Record:
    origin: str
    """Where it came from, the same on every import. Never shown."""
    source: str
    title: str
    text: str
    kind: Literal["document", "thread", "conversation"] = "document"
    url: str | None = None
    author: str | None = None
    dated_at: datetime | None = None
    outside: str | None = None
    """Where it came from, if the team did not write it."""
    found_in: str | None = None
    """The origin of the file that held it, where it has an origin of its own."""
    parts: tuple[Part, ...] = ()
    """With none, the text's lines are the file's."""
    said: MessageLinks | None = None


@dataclass(frozen=True)
class Cut:
    """A record, ready to be stored."""

    record: Record
    pieces: Sequence[Piece]
    gist: Mapping[str, Any] | None = None
    """What a chat message lends to its replies."""


@dataclass(frozen=True)
class ImportedPath:
    origin: str
    url: str | None


@dataclass(frozen=True)
class Progress:
    waiting: int
    failed: int


def require_scope(tx: Transaction, scope: str) -> None:
    tx.call("scope_to_import_into", scope)


def upload_scope(tx: Transaction, scope: str | None) -> str:
    """Where an upload would land. Refuses a scope that is closed to the uploader."""
    return str(tx.call("scope_to_upload_into", scope))


def store(tx: Transaction, scope: str | None, cut: Cut, *, uploaded: bool = False) -> str:
    """Returns `added`, `changed` or `unchanged`; for a chat message, perhaps `deleted`."""
    said = cut.record.said
    function = "upload_record" if uploaded else "store_message" if said else "store_record"
    return str(tx.call(function, scope, *as_arguments(cut)))


def as_arguments(cut: Cut) -> tuple[object, object]:
    said = cut.record.said
    given = {**vars(cut.record), "parts": None, "said": said and vars(said), "gist": cut.gist}
    return jsonb(given), as_json(cut.pieces)


def delete_message(tx: Transaction, origin: str) -> int:
    return int(tx.call("delete_message", origin))


def remove_others(
    tx: Transaction,
    scope: str,
    under: str,
    kept: Collection[str],
    spared: Collection[str] = (),
    *,
    uploaded: bool = False,
) -> int:
    function = "remove_uploads" if uploaded else "remove_records"
    return int(tx.call(function, scope, under, list(kept), list(spared)))


def files_held(tx: Transaction, scope: str, under: str) -> list[str]:
    return list(tx.call("files_held", scope, under))


def note_path(tx: Transaction, scope: str, origin: str, url: str | None) -> list[ImportedPath]:
    return tx.call_rows(ImportedPath, "note_path", scope, origin, url)


def progress(tx: Transaction, scope: str, model: str) -> Progress:
    return tx.call_rows(Progress, "indexing_progress", scope, model)[0]
