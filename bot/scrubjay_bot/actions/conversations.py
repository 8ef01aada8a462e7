"""Recording what a person and an agent said to each other."""

import hashlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime

from scrubjay_bot.actions.blockers import notice_blocker
from scrubjay_bot.client import redact
from scrubjay_bot.text.hidden_characters import hidden_character
from scrubjay_bot.text.passages import cut
from scrubjay_bot.wording.findings import findings_in
from scrubjay_storage import conversations
from scrubjay_storage.database import Actor, Database, Transaction
from scrubjay_storage.records import Record


@dataclass(frozen=True)
class Turn:
    conversation: str
    source: str
    by_person: bool
    text: str
    at: datetime | None
    line: int | None
    attended: bool = True
    """If not, a program wrote the prompts, and they are nobody's decisions."""


def record(
    agent: Actor, turns: Sequence[Turn], scope: str | None, *, past: bool, reported: bool = False
) -> int:
    """Returns how many were new. With `reported`, the run's stall has a blocker of its own."""
    for turn in turns:
        # First, since the turns may be refused: losing the scope may be what it is stuck on.
        if not (past or reported or turn.attended or turn.by_person):
            notice_blocker(agent, turn.text, scope, _origin(turn))
    with agent.transaction() as tx:
        return sum(_store(tx, scope, turn, importing=False) for turn in turns)


def import_turn(importer: Database, scope: str, turn: Turn) -> bool:
    with importer.transaction() as tx:
        return _store(tx, scope, turn, importing=True)


def _stored_text(turn: Turn) -> str:
    return redact(turn.text).replace("\r\n", "\n").replace("\0", "").strip()


def _origin(turn: Turn) -> str:
    """By its words, so that a hook's copy and a later import's are the same turn."""
    same = (turn.conversation, turn.by_person, _stored_text(turn))
    return hashlib.sha256(repr(same).encode()).hexdigest()


def _store(tx: Transaction, scope: str | None, turn: Turn, *, importing: bool) -> bool:
    text, origin = _stored_text(turn), _origin(turn)
    at = turn.at or (None if importing else datetime.now(UTC))
    found = findings_in(text) if turn.by_person and turn.attended else []
    return conversations.store_turn(
        tx,
        scope,
        Record(origin, turn.source, "", text, "conversation", dated_at=at),
        # A turn stands on one line of its transcript, however many it has itself.
        [replace(piece, line=turn.line or 0, speaker=None) for piece in cut(text, "")],
        [
            asdict(f)
            for f in found
            if len(f.text) <= 1000 and not hidden_character(f.text + f.quote)
        ],
        by_person=turn.by_person,
        importing=importing,
    )


def offer_findings(holder: Actor | Database, imported_into: str | None = None) -> int:
    with holder.transaction() as tx:
        return conversations.offer_findings(tx, imported_into)
