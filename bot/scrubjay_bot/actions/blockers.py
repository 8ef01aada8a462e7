"""Raising blockers, climbing their chains, and what people do about them."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

from scrubjay_bot.actions.review import with_hints
from scrubjay_bot.actions.safe_text import screened
from scrubjay_bot.client import abridged, redact
from scrubjay_bot.models import Models
from scrubjay_bot.translations import stored
from scrubjay_bot.wording.fingerprint import fingerprint
from scrubjay_bot.wording.stuck import stuck_sentence
from scrubjay_storage import blockers, proposals
from scrubjay_storage.blockers import Blocker, Move, Report, State
from scrubjay_storage.database import Actor, Database
from scrubjay_storage.proposals import MemoryVersion

_CONTEXT_BEFORE = 500
_LONGEST_DETAIL = 2500


def as_detail(text: str | None) -> str | None:
    """Cut after redacting, since that may lengthen a text, and half a secret is not recognised."""
    return abridged(redact(text or "").strip(), 4000) or None


def _fold_key(summary: str, key: str | None, scope: str | None, written_down: bool) -> str:
    """Hashed, so that it holds no secret and cannot pass for a heartbeat's."""
    same = ("key", key) if key else (written_down, scope, fingerprint(summary))
    return hashlib.sha256(repr(same).encode()).hexdigest()


def job_key(job: str) -> str:
    """That of its heartbeat, so that a job's failure and its silence are one blocker."""
    return f"heartbeat:{job}"


def raise_blocker(
    agent: Actor,
    summary: str,
    *,
    detail: str | None = None,
    options: Sequence[str] = (),
    key: str | None = None,
    scope: str | None = None,
    urgent: bool = False,
    written_down: bool = False,
    report_id: str | None = None,
    job: str | None = None,
    restate: bool = False,
) -> Blocker:
    # Cut afterwards, since redacting may lengthen a text.
    summary = redact(summary)[:2000]
    report = Report(
        job_key(job) if job else _fold_key(summary, key, scope, written_down),
        summary,
        as_detail(detail),
        [redact(option) for option in options],
        urgent,
        written_down,
        report_id,
        restate or bool(job),
    )
    with agent.transaction() as tx:
        return blockers.own(tx, blockers.raise_(tx, scope, report))


def look_up(agent: Actor, blocker: str) -> Blocker:
    with agent.transaction() as tx:
        return blockers.own(tx, blocker)


def all_own(agent: Actor, states: Sequence[State], most: int, skipped: int = 0) -> list[Blocker]:
    with agent.transaction() as tx:
        return blockers.all_own(tx, states, most, skipped)


def resolve_own(
    agent: Actor,
    *,
    key: str | None = None,
    job: str | None = None,
    blocker: str | None = None,
    note: str | None = None,
) -> str | None:
    """The cause has gone. Returns the blocker's id, if one was unresolved."""
    folded = job_key(job) if job else _fold_key("", key, None, False)
    note = redact(note or "")[:2000].strip() or None
    with agent.transaction() as tx:
        if blocker:
            return blockers.resolve_own_by_id(tx, blocker, note)
        return blockers.resolve_own(tx, folded, note)


def story(person: Actor, blocker: str) -> Blocker:
    with person.transaction() as tx:
        return blockers.story(tx, blocker)


def _redacted(move: Move) -> Move:
    """A note is shown on every copy of the card, so it is no way to pass a secret."""
    return replace(move, note=move.note and redact(move.note)[:2000])


def act(person: Actor, blocker: str, move: Move) -> Blocker:
    with person.transaction() as tx:
        return blockers.act(tx, blocker, _redacted(move))


def acknowledge_digest(person: Actor, delivery: str) -> int:
    with person.transaction() as tx:
        return blockers.acknowledge_digest(tx, delivery)


def behind_link(database: Database, token: str, chosen: str | None = None) -> list[Blocker]:
    with database.transaction() as tx:
        return blockers.linked(tx, token, chosen)


def link_locale(database: Database, token: str) -> tuple[str | None, str | None]:
    with database.transaction() as tx:
        return blockers.link_locale(tx, token)


def act_by_link(database: Database, token: str, blocker: str | None, move: Move) -> None:
    """With no blocker named, acknowledges all that the link told of."""
    with database.transaction() as tx:
        blockers.act_by_link(tx, token, blocker, _redacted(move))


def unresolved(person: Actor) -> list[Blocker]:
    with person.transaction() as tx:
        return blockers.mine(tx)


def show(person: Actor, blocker: str) -> None:
    with person.transaction() as tx:
        blockers.show(tx, blocker)


def propose_lesson(person: Actor, blocker: str, models: Models | None = None) -> MemoryVersion:
    with person.transaction() as tx:
        scope, text = blockers.draft_lesson(tx, blocker)
        fields = {"kind": "lesson", "text": text, "reason": stored("It resolved a blocker.")}
        lesson = proposals.propose(tx, scope, screened(fields))
        blockers.note_lesson(tx, blocker, lesson.id)
        return with_hints(tx, person, lesson, models)


def notice_blocker(
    agent: Actor, text: str, scope: str | None = None, report_id: str | None = None
) -> Blocker | None:
    """For any text from an unattended run. Call it before storing the text, which may be refused.

    Only readers of `scope` are shown the words; with no scope that the agent holds, only its owner.
    """
    text = redact(text)
    if (sentence := stuck_sentence(text)) is None:
        return None
    # What surrounds the sentence often holds the ways out.
    start = max(0, text.find(sentence) - _CONTEXT_BEFORE)
    detail = text[start : start + _LONGEST_DETAIL].strip()
    return raise_blocker(
        agent,
        sentence,
        detail=None if detail == sentence else detail,
        scope=scope,
        written_down=True,
        report_id=report_id,
    )


def escalate_batch(database: Database) -> int:
    with database.transaction() as tx:
        return blockers.escalate_due(tx, 50)
