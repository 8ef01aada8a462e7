"""What teammates and agents send to one another through the memory, and how it is dealt with."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any

from scrubjay_bot.actions import review
from scrubjay_bot.actions.memories import renew_in
from scrubjay_bot.actions.safe_text import screen, screened
from scrubjay_bot.client import redact
from scrubjay_bot.models import Models
from scrubjay_bot.text.markdown import readable
from scrubjay_bot.translations import stored
from scrubjay_storage import conversations, documents, errands, identity, memories, proposals
from scrubjay_storage.database import Actor, Database, Transaction
from scrubjay_storage.errands import Errand
from scrubjay_storage.errors import Invalid
from scrubjay_storage.proposals import MemoryVersion


def scopes_with(person: Actor, least_role: str) -> list[str]:
    with person.transaction() as tx:
        return identity.scopes_with(tx, least_role)


def hold_memory(person: Actor, key: str, fields: Mapping[str, Any]) -> None:
    """Keeps what someone wants remembered while they choose its scope."""
    with person.transaction() as tx:
        errands.hold(tx, key, "memory", screened(fields))


def reword_held(person: Actor, key: str, text: str) -> None:
    with person.transaction() as tx:
        errands.hold(tx, key, "memory", errands.take_held(tx, key) | {"text": screen(text)})


def held(person: Actor, key: str, kind: str) -> dict[str, Any]:
    with person.transaction() as tx:
        return errands.held(tx, key, kind)


def propose_held(person: Actor, key: str, scope: str, models: Models) -> MemoryVersion:
    # The text stays held if proposing fails.
    with person.transaction() as tx:
        fields = errands.take_held(tx, key)
        own, sha256 = fields.pop("instead_of", (None, None))
        place = fields.pop("place", None)
        proposal = review.propose(person, scope, fields, models)
        review.await_decision(person, proposal, place)
        if own and own != proposal.id:
            conversations.trace_to_turn(tx, proposal.id, own)
            review.decide_in(tx, own, sha256, "rejected", stored("Proposed for {0} instead", scope))
        return proposal


def ask_a_person(person: Actor, key: str, scope: str) -> None:
    with person.transaction() as tx:
        errands.ask_a_person(tx, key, scope)


def waiting(person: Actor) -> list[Errand]:
    with person.transaction() as tx:
        return errands.waiting(tx)


def report_wrong(
    person: Actor,
    memory: str | None,
    record: int | None,
    note: str,
    asked: str = "",
    number: int = 1,
) -> None:
    """`asked` is the held question, and `number` the quote's place in its answer."""
    with person.transaction() as tx:
        errands.report_wrong(tx, memory, record, redact(note.strip()), asked, number)


def flag_citation(
    agent: Actor, memory: str | None, record: int | None, passages: Sequence[int], reason: str
) -> str:
    """An agent's "This is wrong". Returns the errand's id, which a repeat gets again."""
    with agent.transaction() as tx:
        return errands.flag_citation(tx, memory, record, passages, screen(reason, "reason"))


def add_draft(agent: Actor, to: str | None, subject: str | None, text: str) -> str:
    """Shown to the agent's owner. Nothing here or elsewhere sends it."""
    with agent.transaction() as tx:
        return errands.add_draft(
            tx, to and screen(to, "address"), subject and screen(subject, "subject"), screen(text)
        )


def linked_draft(database: Database, token: str) -> dict[str, Any]:
    with database.transaction() as tx:
        return errands.linked_draft(tx, token)


def look_up(person: Actor, errand: str) -> Errand:
    with person.transaction() as tx:
        return errands.mine(tx, errand)


def settle(
    person: Actor, errand_id: str, choice: str, text: str, models: Models | None = None
) -> MemoryVersion | None:
    """Does what a button on an errand's card says. Returns the proposal that it led to, if any."""
    with person.transaction() as tx:
        errand, proposal = errands.mine(tx, errand_id), None
        if (errand.kind, choice) == ("question", "reply"):
            proposal = _reply(tx, errand, text)
        elif (errand.kind, choice) == ("question", "close"):
            errands.send_reply(tx, errand.id, None, None)
        else:
            outcome, proposal = _act(tx, errand, choice, text)
            errands.close(tx, errand.id, outcome, proposal.id if proposal else None)
        return proposal and review.with_hints(tx, person, proposal, models)


def _reply(tx: Transaction, errand: Errand, text: str) -> MemoryVersion:
    text = screen(text, "reply")
    reason = stored("{0} asked this, and the memory had no answer.", errand.sender)
    proposal = propose_reply(tx, errand.scope or "system", errand.facts["text"], text, reason)
    errands.send_reply(tx, errand.id, text, proposal.id)
    return proposal


def propose_reply(
    tx: Transaction, scope: str, question: str, reply: str, reason: str
) -> MemoryVersion:
    # A reply such as "Yes, on Fridays" means nothing without its question.
    fields = {"kind": "fact", "text": f"{_visible(question)}\n{reply}", "reason": reason}
    return proposals.propose(tx, scope, screened(fields))


def _correct_record(tx: Transaction, errand: Errand, record: int, text: str) -> MemoryVersion:
    """A document is its author's, so the right words become a memory, and the old go unquoted."""
    if text.split() == readable(errand.quote or "").split():
        raise Invalid("Those are the same words, so nothing was changed.")
    documents.mend(tx, record, "outdated", errand.facts.get("passages", ()))
    fields = {
        "kind": "fact",
        "text": text,
        "reason": stored("It corrects {0}.", errand.facts["source"][:500]),
    }
    proposal = proposals.propose(tx, errand.scope or "system", screened(fields))
    approves = proposal.scope in identity.scopes_with(tx, "approver")
    if approves and proposal.text == text:
        proposal = review.decide_in(tx, proposal.id, proposal.sha256, "approved").latest
    if proposal.status == "rejected":
        raise Invalid("Those words were proposed before, and rejected. Nothing was changed.")
    return proposal


def _visible(question: str) -> str:
    return "".join(filter(str.isprintable, " ".join(question.split())))


def _act(
    tx: Transaction, errand: Errand, choice: str, text: str
) -> tuple[str, MemoryVersion | None]:
    memory, record = next(iter(errand.memories), None), errand.record_id
    match errand.kind, choice:
        case "evidence", "supporting" | "opposing" | "irrelevant" as side:
            memories.mark_evidence(tx, errand.facts["evidence"], side)
            return f"Marked as {side}", None
        case "wrong" | "still_true", "correct" if memory:
            proposal = renew_in(tx, memory.id, memory.sha256, {"text": text})
            return "Corrected" if proposal.decided_at else "A correction was proposed", proposal
        case "wrong", "correct" if record:
            proposal = _correct_record(tx, errand, record, text)
            return "Corrected" if proposal.decided_at else "A correction was proposed", proposal
        case "wrong", "outdated" if record:
            documents.mend(tx, record, "outdated", errand.facts.get("passages", ()))
            return "Marked outdated", None
        case "wrong", "remove" if record:
            documents.mend(tx, record, "removed")
            return "Removed", None
        case "wrong", "correct" | "outdated" | "remove":
            return "It had been removed already", None
        case "wrong", "right":
            return "Left as it is", None
        case "still_true", "renew" if memory:
            until = datetime.fromisoformat(errand.facts["until"])
            if until <= identity.now(tx):
                raise Invalid('That day has passed. Find it with "history:" to give it a new one.')
            fields = {
                "valid_until": until,
                "reason": stored("Its owner says that it is still true."),
            }
            return "Confirmed", renew_in(tx, memory.id, memory.sha256, fields)
        case "wrong" | "retire", "retire" if memory:
            memories.curate(tx, memory.id, memory.sha256, "retire", None)
            return "Retired", None
        case "retire", "keep" if memory:
            memories.curate(tx, memory.id, memory.sha256, "keep", None)
            return "Kept", None
        case "wrong" | "still_true" | "draft", "close":
            return "Closed", None
    raise Invalid("I don't know what that button does.")
