"""Turns of conversations with agents, and the durable things said in them."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any

from scrubjay_storage.blockers import Blocker
from scrubjay_storage.database import Transaction, from_json, halfvec, jsonb
from scrubjay_storage.errors import NotFound
from scrubjay_storage.records import Record
from scrubjay_storage.search import Hit, Piece, as_json


@dataclass(frozen=True)
class RecentFinding:
    kind: str
    text: str
    said_at: datetime


@dataclass(frozen=True)
class Owner:
    name: str
    agent: str
    time_zone: str | None
    blockers: tuple[Blocker, ...]


@dataclass(frozen=True)
class Excerpt:
    """A stretch of a document, or one turn of a conversation."""

    source: str
    scope: str
    author: str | None
    date: datetime | None
    line: int | None
    text: str
    kind: str
    standing: str
    outside: str | None


def store_turn(
    tx: Transaction,
    scope: str | None,
    record: Record,
    pieces: Sequence[Piece],
    findings: Sequence[Mapping[str, Any]],
    *,
    by_person: bool,
    importing: bool,
) -> bool:
    """True if it is new."""
    function = "import_turn" if importing else "record_turn"
    given = jsonb(asdict(record))
    return bool(tx.call(function, scope, by_person, given, as_json(pieces), jsonb(findings)))


def offer_findings(tx: Transaction, imported_into: str | None = None) -> int:
    """To the agent's owner or, for the importer's login, to the person whose scope it is."""
    if imported_into:
        return int(tx.call("offer_imported_findings", imported_into))
    return int(tx.call("offer_own_findings"))


def offer_daily_findings(tx: Transaction) -> None:
    tx.call("offer_daily_findings")


def trace_to_turn(tx: Transaction, memory: str, turn_of: str) -> None:
    tx.call("trace_to_turn", memory, turn_of)


def said_lately(tx: Transaction) -> list[RecentFinding]:
    """In the last week, leaving out what has since been decided on."""
    return tx.rows(
        RecentFinding,
        """
        select kind, text, max(said_at) as said_at from findings as f
        where said_at > clock() - interval '7 days' and not exists (
            select from memories as m join proposals as p using (id)
            where m.record_id = f.record_id and p.excerpt = f.quote and status <> 'pending')
        group by kind, text order by 3 desc limit 10
        """,
    )


def nearest_notes(
    tx: Transaction, model: str, vector: Sequence[float], conversation: str | None, limit: int
) -> list[Hit]:
    """Among approved memories and the reader's private records, leaving out one conversation.

    Scanned exactly: an index would fill the list with the team's documents before it filtered.
    """
    return tx.rows(
        Hit,
        """
        with own as (select array(select id from scopes where kind = 'private') as scopes),
        notes as (
            select passage_id, vector from embeddings
            where model = %(model)s and scope_id = any((select scopes from own)::bigint[])
            union all
            select passage_id, vector from passages join embeddings on passage_id = id
            where model = %(model)s and version_id is not null
              and passages.scope_id <> all((select scopes from own)::bigint[]))
        select passage_id as id, -(vector <#> %(vector)s::halfvec) as score from notes
        where passage_id not in (
            select p.id from records as r join passages as p on record_id = r.id
            where r.scope_id = any((select scopes from own)::bigint[])
              and right(source, length(%(file)s::text)) = %(file)s)
        order by score desc limit %(limit)s
        """,
        model=model,
        vector=halfvec(vector),
        file=conversation and f"/{conversation}.jsonl",
        limit=limit,
    )


def owner(tx: Transaction) -> Owner:
    return from_json(Owner, tx.call("my_owner"))


def around(tx: Transaction, record: int, turns: int) -> list[Excerpt]:
    """A record whole and, if it is a turn, that many turns before and after it."""
    found = tx.rows(
        Excerpt,
        """
        with together as (
            select r.*, row_number() over (order by r.dated_at, r.id) as place
            from records as this join records as r on r.id = this.id or (
                this.kind = 'conversation'
                and (r.scope_id, r.source) = (this.scope_id, this.source))
            where this.id = %(id)s)
        select source, scopes.name as scope, author, dated_at as date, text, t.kind, outside,
               case t.kind when 'conversation'
                    then (select nullif(min(line), 0) from passages where record_id = t.id)
                    else 1 end as line,
               case when approved_sha256 = sha256 then 'approved' else 'unreviewed' end as standing
        from together as t join scopes on scopes.id = scope_id
        where abs(place - (select place from together where id = %(id)s)) <= %(turns)s
          -- Not found by search, so not opened either.
          and shelved is null
        order by place
        """,
        id=record,
        turns=turns,
    )
    if not found:
        raise NotFound("There is no such record, or you may not read it.")
    return found
