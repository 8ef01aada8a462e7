"""Versions of memories, and the decisions on them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from scrubjay_storage.database import Transaction, from_json, halfvec, jsonb
from scrubjay_storage.errors import NotFound
from scrubjay_storage.search import Piece, as_json

Kind = Literal[
    "decision",
    "fact",
    "preference",
    "hypothesis",
    "research",
    "status",
    "procedure",
    "lesson",
    "intention",
]
ProposalStatus = Literal["pending", "outdated", "approved", "rejected"]
Verdict = Literal["approved", "rejected"]
Outcome = Literal["decided", "outdated", "already", "second"]
Outside = Literal["web", "mail", "issue", "other"]
Relation = Literal["duplicate", "contradiction"]


@dataclass(frozen=True)
class MemoryVersion:
    """One version of a memory. `id` is the memory's, and the same for all its versions."""

    id: str
    version_id: int
    number: int
    scope_id: int
    scope: str
    kind: Kind
    text: str
    reason: str | None
    excerpt: str | None
    valid_until: datetime | None
    proposed_by: str
    proposed_at: datetime
    sha256: str
    outside: Outside | None
    url: str | None
    anchor_path: str | None
    anchor_blob: str | None
    replaces: Sequence[str]
    """The texts that its approval puts out of use."""
    status: ProposalStatus
    decided_by: str | None
    decided_at: datetime | None
    rejected_because: str | None
    later_outcome: Verdict | None
    """What became of the memory's latest version, if that is not this one."""
    later_decided_by: str | None
    verified_by: str | None
    verified_at: datetime | None
    verified_how: str | None
    ended_as: Literal["replaced", "retired", "erased"] | None
    ended_at: datetime | None
    expired: bool
    pinned: bool
    weight: int
    used_at: datetime | None
    challenged: bool
    erased: bool

    @property
    def standing(self) -> Literal["unreviewed", "approved", "verified"]:
        if self.status != "approved":
            return "unreviewed"
        return "verified" if self.verified_at else "approved"


@dataclass(frozen=True)
class Hint:
    relation: Relation
    other: MemoryVersion


@dataclass(frozen=True)
class OfficialHint:
    """A passage of an official source that a proposal seems to contradict."""

    text: str
    source: str
    url: str | None


@dataclass(frozen=True)
class Waiting:
    proposal: MemoryVersion
    hints: list[Hint]
    official_hints: list[OfficialHint]


def propose(tx: Transaction, scope: str, fields: Mapping[str, Any]) -> MemoryVersion:
    return tx.call_rows(MemoryVersion, "propose", scope, jsonb(fields))[0]


def revise(
    tx: Transaction, memory: str, fields: Mapping[str, Any], shown: str | None = None
) -> MemoryVersion | None:
    """None if `shown` is no longer the latest version's hash."""
    return next(iter(tx.call_rows(MemoryVersion, "revise", memory, jsonb(fields), shown)), None)


def renew(tx: Transaction, memory: str, shown: str, fields: Mapping[str, Any]) -> MemoryVersion:
    return tx.call_rows(MemoryVersion, "renew", memory, shown, jsonb(fields))[0]


def history(tx: Transaction, memory: str) -> list[MemoryVersion]:
    """Every version, oldest first."""
    query = "select * from proposals where id = %(id)s and not erased order by number"
    if found := tx.rows(MemoryVersion, query, id=memory):
        return found
    raise NotFound("There is no such proposal, or you may not see it.")


def of_agent(
    tx: Transaction, statuses: Sequence[ProposalStatus], most: int, skipped: int
) -> list[MemoryVersion]:
    """The latest version of each memory that this agent began, newest first."""
    query = """select * from proposals
               where version_id = any(array(
                   select max(v.id) from memories as m join versions as v on v.memory_id = m.id
                   where agent_id = (select current_agent()) and not erased group by m.id))
                 and (cardinality(%(statuses)s::text[]) = 0 or status = any(%(statuses)s))
               order by version_id desc limit %(most)s offset %(skipped)s"""
    return tx.rows(MemoryVersion, query, statuses=list(statuses), most=most, skipped=skipped)


def queue(tx: Transaction) -> list[MemoryVersion]:
    return tx.call_rows(MemoryVersion, "my_queue")


def pending(tx: Transaction) -> list[MemoryVersion]:
    return tx.rows(
        MemoryVersion, "select * from proposals where status = 'pending' order by version_id"
    )


def lately_proposed(tx: Transaction, scope: str) -> list[MemoryVersion]:
    # The undecided are found first: `status` alone is worked out for every version there is.
    query = """select * from proposals where status = 'pending' and scope = %(scope)s
                 and version_id = any(array(
                     select id from versions except select version_id from decisions))
               order by version_id desc limit 200"""
    return tx.rows(MemoryVersion, query, scope=scope)


def nearest(
    tx: Transaction, terms: Sequence[str], model: str, vector: Sequence[float] | None, most: int
) -> list[MemoryVersion]:
    """Memories in use that share the most terms, and those nearest in meaning."""
    return tx.rows(
        MemoryVersion,
        """
        select * from in_use where version_id in (
            (select version_id from passages as p join postings on passage_id = p.id
             where version_id is not null and term = any(%(terms)s)
             group by p.id order by count(*) desc, p.length limit %(most)s)
            union
            (select version_id from passages as p join embeddings on passage_id = p.id
             where version_id is not null and model = %(model)s and %(vector)s::text is not null
             order by vector <#> %(vector)s::text::halfvec limit %(most)s))
        """,
        terms=list(terms),
        model=model,
        vector=vector and halfvec(vector),
        most=most,
    )


def add_hints(tx: Transaction, proposal: MemoryVersion, hints: Sequence[Hint]) -> None:
    others = [hint.other.version_id for hint in hints]
    tx.call("add_hints", proposal.version_id, others, [hint.relation for hint in hints])


def hints(tx: Transaction, proposal: MemoryVersion) -> list[Hint]:
    rows = tx.execute(
        "select relation, to_jsonb(other) from hints join in_use as other"
        " on other.version_id = other_id where hints.version_id = %s"
        " order by relation, other_id limit 3",
        [proposal.version_id],
    )
    return [Hint(relation, from_json(MemoryVersion, other)) for relation, other in rows]


def add_official_hints(tx: Transaction, proposal: MemoryVersion, passages: Sequence[int]) -> None:
    tx.execute("select add_official_hints(%s, %s::bigint[])", [proposal.version_id, list(passages)])


def official_hints(tx: Transaction, proposal: MemoryVersion) -> list[OfficialHint]:
    query = """select text, source, url from official_hints join cited_passages on id = passage_id
               where version_id = %(version)s and official order by id"""
    return tx.rows(OfficialHint, query, version=proposal.version_id)


def await_decision(tx: Transaction, memory: str, place: Mapping[str, Any] | None) -> None:
    tx.call("await_decision", memory, jsonb(place))


def withdraw(tx: Transaction, memory: str) -> None:
    tx.call("withdraw_proposal", memory)


def tell_of_lapses(tx: Transaction) -> None:
    tx.call("tell_of_lapses")


def replaced_by(tx: Transaction, proposal: MemoryVersion) -> list[int]:
    query = "select replaces from versions where id = %s"
    return list(tx.execute(query, [proposal.version_id]).fetchall()[0][0])


def decide(
    tx: Transaction,
    memory: str,
    sha256: str,
    verdict: Verdict,
    pieces: Sequence[Piece],
    because: str | None,
) -> Outcome:
    outcome: Outcome = tx.call("decide", memory, sha256, verdict, as_json(pieces), because)
    return outcome


def waiting_subjects(tx: Transaction) -> list[tuple[int | None, str | None]]:
    """Some of the versions and errands that wait for a person."""
    return tx.execute("select * from waiting_subjects()").fetchall()


def route_again(tx: Transaction, version: int | None, errand: str | None) -> None:
    tx.call("route_again", version, errand)


def by_a_person(tx: Transaction, memory: str) -> bool:
    query = "select from memories where id = %s and person_id is not null"
    return bool(tx.execute(query, [memory]).rowcount)
