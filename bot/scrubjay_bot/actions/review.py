"""Proposing, revising and deciding."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from heapq import nlargest
from typing import Any

from scrubjay_bot.actions.safe_text import lost_a_secret, screen, screened
from scrubjay_bot.hints.relations import relate
from scrubjay_bot.models import ModelError, Models
from scrubjay_bot.text.passages import cut
from scrubjay_bot.text.terms import terms
from scrubjay_storage import identity, proposals
from scrubjay_storage.database import Actor, Database, Transaction
from scrubjay_storage.errors import Conflict
from scrubjay_storage.proposals import Hint, MemoryVersion, Outcome, Verdict

# How long a kind lasts when its proposer does not say.
_LIFE = {"status": timedelta(days=1)}
_NEAREST = 5


@dataclass(frozen=True)
class Decision:
    outcome: Outcome
    latest: MemoryVersion


@dataclass(frozen=True)
class Queue:
    length: int
    position: int
    proposal: MemoryVersion | None
    hints: list[Hint]


def propose(
    proposer: Actor, scope: str, fields: Mapping[str, Any], models: Models | None = None
) -> MemoryVersion:
    """With `models`, its card names the approved memory that it repeats or contradicts."""
    fields = screened(fields)
    hints = find_hints(proposer, scope, fields["text"], models)
    with proposer.transaction() as tx:
        if not fields.get("valid_until") and (life := _LIFE.get(fields["kind"])):
            fields["valid_until"] = identity.now(tx) + life
        proposal = proposals.propose(tx, scope, fields)
        proposals.add_hints(tx, proposal, hints)
        return proposal


def revise(
    proposer: Actor, memory: str, fields: Mapping[str, Any], models: Models | None = None
) -> MemoryVersion:
    fields, before = screened(fields), look_up(proposer, memory)
    hints = find_hints(proposer, before.scope, fields["text"], models, but=memory)
    with proposer.transaction() as tx:
        if "valid_until" not in fields and (life := _LIFE.get(before.kind)) and before.decided_at:
            fields["valid_until"] = identity.now(tx) + life
        proposal = proposals.revise(tx, memory, fields) or before
        proposals.add_hints(tx, proposal, hints)
        return proposal


def find_hints(
    reader: Actor, scope: str, text: str, models: Models | None, but: str | None = None
) -> list[Hint]:
    """Sought in the scope and `system`. Each card shows only those that its audience may read."""
    if models is None:
        return []
    vector = None
    with suppress(ModelError):
        vector = models.embed_passages([text])[0].tolist()
    words = terms(text)
    with reader.within(scope).transaction() as tx:
        near = proposals.nearest(tx, words, models.embedder_name, vector, _NEAREST)
        waiting = proposals.lately_proposed(tx, scope)
    # One that waits is hinted at only once it has been approved.
    near += nlargest(_NEAREST, waiting, key=lambda other: len(set(words) & set(terms(other.text))))
    near = [other for other in near if other.id != but]
    relations = relate(text, [other.text for other in near], models) if near else []
    hints = [Hint(how, other) for how, other in zip(relations, near, strict=True) if how]
    return sorted(hints, key=lambda hint: (hint.other.status, hint.relation))


def with_hints(
    tx: Transaction, proposer: Actor, proposal: MemoryVersion, models: Models | None
) -> MemoryVersion:
    """For a version that `tx` has just added."""
    if proposal.status == "pending":
        hints = find_hints(proposer, proposal.scope, proposal.text, models, but=proposal.id)
        proposals.add_hints(tx, proposal, hints)
    return proposal


def look_up(reader: Actor, memory: str) -> MemoryVersion:
    with reader.transaction() as tx:
        return proposals.history(tx, memory)[-1]


def pending(reader: Actor) -> list[MemoryVersion]:
    with reader.transaction() as tx:
        return proposals.pending(tx)


def queue(person: Actor, position: int = 0) -> Queue:
    with person.transaction() as tx:
        waiting = proposals.queue(tx)
        if not waiting:
            return Queue(0, 0, None, [])
        position %= len(waiting)
        proposal = waiting[position]
        return Queue(len(waiting), position, proposal, proposals.hints(tx, proposal))


def _whole_hash(tx: Transaction, memory: str, shown: str) -> str:
    """A button has room for only the first 96 bits."""
    hashes = (version.sha256 for version in proposals.history(tx, memory))
    return next((whole for whole in hashes if len(shown) >= 24 and whole.startswith(shown)), shown)


def decide_in(
    tx: Transaction, memory: str, sha256: str, verdict: Verdict, because: str | None = None
) -> Decision:
    # Should a revision slip in after this read, the hash no longer matches and these go unused.
    pieces = cut(proposals.history(tx, memory)[-1].text, "")
    outcome = proposals.decide(tx, memory, sha256, verdict, pieces, because)
    return Decision(outcome, proposals.history(tx, memory)[-1])


def decide(
    person: Actor, memory: str, sha256: str, verdict: Verdict, because: str | None = None
) -> Decision:
    because = because and screen(because, "reason")
    with person.transaction() as tx:
        return decide_in(tx, memory, _whole_hash(tx, memory, sha256), verdict, because)


def amend(
    person: Actor,
    memory: str,
    sha256: str,
    *,
    text: str | None = None,
    lasts: timedelta | None = None,
    forever: bool = False,
    replacing: int | None = None,
) -> Decision:
    """Makes the approver's change a new version of the one they were shown, and approves that."""
    changes = screened({"text": text}) if text is not None else {}
    with person.transaction() as tx:
        sha256, latest = _whole_hash(tx, memory, sha256), proposals.history(tx, memory)[-1]
        if latest.sha256 != sha256 or latest.status != "pending":
            return decide_in(tx, memory, sha256, "approved")
        if lasts or forever:
            changes["valid_until"] = lasts and identity.now(tx) + lasts
        if replacing is not None:
            if replacing not in [hint.other.version_id for hint in proposals.hints(tx, latest)]:
                raise Conflict("What this would replace has changed since. Nothing was decided.")
            changes["replaces"] = [*proposals.replaced_by(tx, latest), replacing]
        amended = proposals.revise(tx, memory, changes, sha256)
        if amended is None:
            return decide_in(tx, memory, sha256, "approved")
        if lost_a_secret(amended.text, latest.text):
            return Decision("outdated", amended)
        return decide_in(tx, memory, amended.sha256, "approved")


def route_proposals(database: Database) -> None:
    with database.transaction() as tx:
        waiting = proposals.waiting_subjects(tx)
    for subject in waiting:
        with database.transaction() as tx:
            proposals.route_again(tx, *subject)
