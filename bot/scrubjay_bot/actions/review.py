"""Proposing, revising and deciding."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from scrubjay_bot.actions.hints import add_hints, find_hints
from scrubjay_bot.actions.safe_text import lost_a_secret, screen, screened
from scrubjay_bot.models import Models
from scrubjay_bot.text.passages import cut
from scrubjay_storage import identity, proposals
from scrubjay_storage.database import Actor, Database, Transaction
from scrubjay_storage.errors import Conflict
from scrubjay_storage.proposals import MemoryVersion, Outcome, ProposalStatus, Verdict, Waiting

# How long a kind lasts when its proposer does not say.
_LIFE = {"status": timedelta(days=1)}


@dataclass(frozen=True)
class Decision:
    outcome: Outcome
    latest: MemoryVersion


@dataclass(frozen=True)
class Queue:
    length: int
    position: int
    shown: list[Waiting]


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
        add_hints(tx, proposal, hints)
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
        add_hints(tx, proposal, hints)
        return proposal


def with_hints(
    tx: Transaction, proposer: Actor, proposal: MemoryVersion, models: Models | None
) -> MemoryVersion:
    """For a version that `tx` has just added."""
    if proposal.status == "pending":
        hints = find_hints(proposer, proposal.scope, proposal.text, models, but=proposal.id)
        add_hints(tx, proposal, hints)
    return proposal


def look_up(reader: Actor, memory: str) -> MemoryVersion:
    with reader.transaction() as tx:
        return proposals.history(tx, memory)[-1]


def all_own(
    agent: Actor, statuses: Sequence[ProposalStatus], most: int, skipped: int = 0
) -> list[MemoryVersion]:
    with agent.transaction() as tx:
        return proposals.of_agent(tx, statuses, most, skipped)


def pending(reader: Actor) -> list[MemoryVersion]:
    with reader.transaction() as tx:
        return proposals.pending(tx)


def queue(person: Actor, position: int = 0, most: int = 1) -> Queue:
    with person.transaction() as tx:
        waiting = proposals.queue(tx)
        position %= len(waiting) or 1
        shown = [
            Waiting(p, proposals.hints(tx, p), proposals.official_hints(tx, p))
            for p in waiting[position : position + most]
        ]
        return Queue(len(waiting), position, shown)


def await_decision(person: Actor, proposal: MemoryVersion, place: Mapping[str, Any] | None) -> None:
    """They hear how it ends: in that place if its audience may, and otherwise in a DM."""
    if proposal.status == "pending":
        with person.transaction() as tx:
            proposals.await_decision(tx, proposal.id, place)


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
