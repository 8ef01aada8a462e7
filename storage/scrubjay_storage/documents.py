"""Imported records, as people look at them and after them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, LiteralString

from scrubjay_storage.database import Transaction

Mending = Literal["outdated", "restored", "removed"]


@dataclass(frozen=True)
class Document:
    id: int
    scope: str
    source: str
    title: str
    url: str | None
    outside: str | None
    length: int
    sha256: str
    approved: bool
    official: bool
    has_outdated: bool
    """Someone has marked a part of it outdated."""


_DOCUMENTS: LiteralString = """
    select r.id, scopes.name as scope, source, title, url, outside, length(text),
           encode(sha256, 'hex') as sha256, (approved_sha256 = sha256) is true as approved,
           exists (select from official_sources as o where o.scope_id = r.scope_id
                   and starts_with(r.source || '/', o.source || '/')) as official,
           exists (select from outdated_quotes as o
                   where (o.scope_id, origin_md5) = (r.scope_id, md5(origin))) as has_outdated
    from records as r join scopes on scopes.id = scope_id
"""


def find(tx: Transaction, *, id_: int | None = None, name: str | None = None) -> list[Document]:
    """By id, or by the end of the source's path."""
    where: LiteralString = """
        where r.id = %(id)s or right('/' || source, length(%(name)s::text) + 1) = '/' || %(name)s
        order by source, scopes.name"""
    return tx.rows(Document, _DOCUMENTS + where, id=id_, name=name)


def browse(
    tx: Transaction, words: str, terms: Sequence[str], start: int, most: int
) -> list[Document]:
    """The newest first. With words, those so named and then those that hold the most terms."""
    where: LiteralString = """
        left join (select record_id, count(distinct term) as held, count(*) as often
                   from postings join passages on id = passage_id
                   where term = any(%(terms)s) group by record_id) as found on record_id = r.id,
        lateral (select strpos(lower(source || ' ' || title), lower(%(words)s)) > 0) as n (named)
        where r.kind = 'document' and (named or held > 0)
        order by named desc, held desc nulls last, often desc, imported_at desc, r.id
        offset %(start)s limit %(most)s"""
    query = _DOCUMENTS + where
    return tx.rows(Document, query, words=words, terms=list(terms), start=start, most=most)


def may_mend(tx: Transaction, record: int) -> bool:
    return bool(tx.call("may_mend", record))


def mend(tx: Transaction, record: int, how: Mending, passages: Sequence[int] = ()) -> None:
    tx.execute("select mend_record(%s, %s, %s::bigint[])", [record, how, list(passages)])


def approver_and_uploader(tx: Transaction, record: int) -> tuple[str | None, str | None]:
    return tx.call("approver_of_record", record), tx.call("uploader_of_record", record)


def link_upload(tx: Transaction, scope: str, name: str, url: str) -> None:
    tx.call("link_upload", scope, f"{name}/", url)


def remove_upload(tx: Transaction, scope: str, name: str) -> None:
    tx.call("remove_uploads", scope, f"{name}/", [], [])


def any_official(tx: Transaction) -> bool:
    return bool(tx.execute("select from official_sources limit 1").rowcount)


def text(tx: Transaction, document: Document) -> str | None:
    """None if it has changed since it was found."""
    query = "select text from records where id = %s and sha256 = decode(%s, 'hex')"
    return next((row[0] for row in tx.execute(query, [document.id, document.sha256])), None)


def approve(tx: Transaction, record: int, shown: str) -> None:
    tx.call("approve_record", record, shown)


def set_official(tx: Transaction, scope: str, source: str, official: bool) -> int:
    return int(tx.call("set_official", scope, source, official))
