"""Passages, and the search by keyword over those that the reader may see."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import TypedDict

from psycopg.types.json import Jsonb

from scrubjay_storage.database import Transaction


class Place(TypedDict, total=False):
    """Where a passage stands, where its line says too little."""

    headers: Sequence[str]
    """Of the table whose row it is."""
    page: int
    sheet: str
    row: int
    channel: str
    subject: str
    ocr: bool


@dataclass(frozen=True)
class Piece:
    """A passage to store. Postgres cuts its text out of the stored source, so it is exact."""

    start: int
    end: int
    line: int
    heading: str
    speaker: str | None
    context: str
    """What the models read for this passage."""
    terms: Mapping[str, int]
    place: Place | None = None
    edition: int = 2
    """The rules that it was cut and stemmed by. Those of an older edition are renewed."""


@dataclass(frozen=True)
class Passage:
    id: int
    record_id: int | None
    """None for an approved memory."""
    start: int
    text: str
    line: int
    heading: str
    speaker: str | None
    context: str
    title: str
    source: str
    url: str | None
    author: str | None
    date: datetime
    date_is_import: bool
    scope: str
    kind: str
    standing: str
    memory_id: str | None = None
    outside: str | None = None
    valid_until: datetime | None = None
    official: bool = False
    place: Place | None = None


@dataclass(frozen=True)
class Hit:
    id: int
    score: float


@dataclass(frozen=True)
class KeywordHits:
    hits: list[Hit]
    frequencies: dict[str, int]
    """For each term, how many visible passages hold it."""
    total: int

    def rarity(self, term: str) -> float:
        return _rarity(self.frequencies[term], self.total)


def _rarity(holding: int, total: int) -> float:
    return math.log(1 + (max(total - holding, 0) + 0.5) / (holding + 0.5))


@dataclass(frozen=True)
class Surroundings:
    """The text around a passage, and the passages that lie in it."""

    start: int
    text: str
    spans: list[list[int]]
    """Id, start and end of each passage under the same heading, in order."""


@dataclass(frozen=True)
class Visible:
    scopes: str
    """As an array's text. The policy still decides, but no index can be searched by it."""
    passages: int
    terms: int


def as_json(pieces: Sequence[Piece]) -> Jsonb:
    return Jsonb([vars(piece) for piece in pieces])


def visible_part(tx: Transaction) -> Visible:
    return tx.row(
        Visible,
        "select coalesce(array_agg(distinct scope_id), '{}')::text as scopes,"
        " coalesce(sum(passages), 0)::bigint as passages, coalesce(sum(terms), 0)::bigint as terms"
        " from scope_sizes",
    )


def keyword_hits(tx: Transaction, terms: Sequence[str], limit: int) -> KeywordHits:
    """BM25. Statistics come from visible rows, so hidden text cannot sway a ranking."""
    visible = visible_part(tx)
    frequencies = dict.fromkeys(terms, 0) | dict(
        tx.execute(
            "select term, count(*) from postings"
            " where term = any(%s) and scope_id = any(%s::bigint[]) group by term",
            [list(terms), visible.scopes],
        ).fetchall()
    )
    weights = {
        term: 2.2 * _rarity(holding, visible.passages)
        for term, holding in frequencies.items()
        if holding
    }
    hits = tx.rows(
        Hit,
        """
        -- Narrowed to real, or the order of addition would decide ties.
        select passage_id as id,
               sum(weight * count / (count + 0.3::float8 + %(slope)s * length))::real as score
        from unnest(%(terms)s::text[], %(weights)s::float8[]) as q (term, weight)
        join postings using (term)
        where scope_id = any(%(scopes)s::bigint[])
        group by passage_id order by score desc, id limit %(limit)s
        """,
        slope=0.9 / max(visible.terms / max(visible.passages, 1), 1),
        terms=list(weights),
        weights=list(weights.values()),
        scopes=visible.scopes,
        limit=limit,
    )
    return KeywordHits(hits, frequencies, visible.passages)


def dated(tx: Transaction, since: datetime, until: datetime, limit: int) -> list[int]:
    """The passages written or approved in a period, newest first."""
    rows = tx.execute(
        """
        select p.id, dated_at as date from records join passages as p on record_id = records.id
        where dated_at >= %(since)s and dated_at < %(until)s
        union all
        select p.id, decided_at from decisions join passages as p using (version_id)
        where decided_at >= %(since)s and decided_at < %(until)s
        order by date desc, id limit %(limit)s
        """,
        {"since": since, "until": until, "limit": limit},
    )
    return [id for id, _ in rows]


def surroundings(tx: Transaction, passage_id: int, reach: int) -> Surroundings | None:
    """None for a memory, and for a passage that is gone."""
    found = tx.rows(
        Surroundings,
        """
        select around.start, substr(r.text, around.start + 1, 2 * %(reach)s) as text,
               array(select array[n.id, n.start, n.start + length(n.text)] from passages as n
                     where n.record_id = p.record_id and n.heading = p.heading
                       and n.id in (select id from cited_passages where record_id = p.record_id)
                       and n.place is not distinct from p.place
                       and n.start between around.start and p.start + %(reach)s
                     order by n.start) as spans
        from passages as p join records as r on r.id = p.record_id,
             lateral (select greatest(p.start - %(reach)s, 0)) as around (start)
        where p.id = %(id)s
        """,
        id=passage_id,
        reach=reach,
    )
    return found[0] if found else None


def passages(tx: Transaction, ids: Sequence[int]) -> list[Passage]:
    """In the order of `ids`, leaving out any that are gone or hidden."""
    return tx.rows(
        Passage,
        "select * from cited_passages where id = any(%(ids)s::bigint[])"
        " order by array_position(%(ids)s::bigint[], id)",
        ids=list(ids),
    )
