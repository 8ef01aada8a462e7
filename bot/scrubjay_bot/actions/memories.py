"""Looking after approved memory."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from scrubjay_bot.actions.review import decide_in, with_hints
from scrubjay_bot.actions.safe_text import lost_a_secret, screen, screened
from scrubjay_bot.models import Models
from scrubjay_bot.text.terms import terms
from scrubjay_storage import identity, memories, proposals
from scrubjay_storage.database import Actor, Transaction
from scrubjay_storage.errors import Invalid
from scrubjay_storage.memories import Act, Evidence
from scrubjay_storage.proposals import MemoryVersion


@dataclass(frozen=True)
class Rights:
    contributes: bool
    approves: bool
    admin: bool


def rights(person: Actor, scope: str) -> Rights:
    with person.transaction() as tx:
        held = (scope in identity.scopes_with(tx, role) for role in ("contributor", "approver"))
        return Rights(next(held), next(held), identity.is_admin(tx))


def story(reader: Actor, memory: str) -> tuple[list[MemoryVersion], list[Evidence]]:
    """Every version, oldest first, and all the evidence."""
    with reader.transaction() as tx:
        return proposals.history(tx, memory), memories.evidence(tx, memory)


def believed(
    reader: Actor, at: datetime | None, limit: int, offset: int = 0
) -> list[MemoryVersion]:
    with reader.transaction() as tx:
        return memories.believed(tx, at, limit, offset)


def search_past(reader: Actor, words: str, at: datetime | None = None) -> list[MemoryVersion]:
    """Memories that share the most words with these: as they stood at a moment, or ever."""
    if not (wanted := set(terms(words))):
        raise Invalid('Say what to look for, after the colon: "history: parental leave".')
    with reader.transaction() as tx:
        versions = memories.believed(tx, at, 100_000) if at else memories.ever_approved(tx)
    shared = {v.version_id: len(wanted.intersection(terms(v.text))) for v in versions}
    best = max(shared.values(), default=0)
    if not best:
        return []
    return list({v.id: v for v in versions if shared[v.version_id] == best}.values())


def browse(reader: Actor, words: str, start: int, most: int) -> list[MemoryVersion]:
    """What is in use: the newest first or, with words, what shares the most of them."""
    if not (wanted := set(terms(words))):
        return believed(reader, None, most, start)
    shared = [(len(wanted.intersection(terms(v.text))), v) for v in believed(reader, None, 100_000)]
    shared.sort(key=lambda pair: -pair[0])
    return [version for count, version in shared if count][start : start + most]


def curate(person: Actor, memory: str, shown: str, act: Act, how: str = "") -> None:
    with person.transaction() as tx:
        memories.curate(tx, memory, shown, act, screen(how, "note") if how.strip() else None)


def renew_in(tx: Transaction, memory: str, shown: str, changes: Mapping[str, Any]) -> MemoryVersion:
    """An approver's change counts at once, if it is just what they asked for."""
    proposal = proposals.renew(tx, memory, shown, screened(changes))
    before = next(v for v in proposals.history(tx, memory) if v.sha256.startswith(shown))
    as_asked = proposal.valid_until == changes.get("valid_until", before.valid_until)
    approves = proposal.scope in identity.scopes_with(tx, "approver")
    if approves and as_asked and not lost_a_secret(proposal.text, before.text):
        return decide_in(tx, proposal.id, proposal.sha256, "approved").latest
    return proposal


def correct(
    person: Actor, memory: str, shown: str, text: str, models: Models | None = None
) -> MemoryVersion:
    with person.transaction() as tx:
        return with_hints(tx, person, renew_in(tx, memory, shown, {"text": text}), models)


def extend(person: Actor, memory: str, shown: str, lasts: timedelta | None) -> MemoryVersion:
    with person.transaction() as tx:
        return renew_in(tx, memory, shown, {"valid_until": lasts and identity.now(tx) + lasts})


def attach_evidence(proposer: Actor, memory: str, url: str, quote: str) -> str:
    with proposer.transaction() as tx:
        return memories.attach_evidence(tx, memory, screen(url, "url"), screen(quote, "quote"))


def report_on_lesson(reader: Actor, memory: str, helped: bool) -> int:
    with reader.transaction() as tx:
        return memories.report_on_lesson(tx, memory, helped)
