"""What is kept of a question asked in chat, and what admins learn from it."""

from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from scrubjay_bot.actions import review
from scrubjay_bot.actions.errands import propose_reply
from scrubjay_bot.actions.safe_text import screen
from scrubjay_bot.answer import Answer, Status
from scrubjay_bot.client import redact
from scrubjay_bot.models import ModelError, Models
from scrubjay_bot.text.terms import terms
from scrubjay_bot.translations import stored
from scrubjay_storage import errands, identity, reports
from scrubjay_storage.database import Actor
from scrubjay_storage.errors import Forbidden, NotFound
from scrubjay_storage.proposals import MemoryVersion
from scrubjay_storage.reports import SetupSteps, Unanswered, WeekReport

if TYPE_CHECKING:
    from scrubjay_bot.models.networks import Floats

_GROUPS_COMPARED = 200
_SAME_QUESTION = 0.75


def hold_question(
    person: Actor,
    key: str,
    text: str,
    found: Answer,
    models: Models | None,
    *,
    public_in: str | None = None,
    place: Mapping[str, Any] | None = None,
) -> None:
    """Keeps what the answer's buttons need. Admins see an unanswered question that was asked in
    public, under the scope `public_in`, and any other only once its asker sends it on."""
    text, unknown = redact(text), found.status is Status.UNKNOWN
    gist = " ".join(sorted(set(terms(text)))) or text
    if unknown and models:
        with suppress(ModelError):
            gist = _group_of(person, text, models) or gist
    fields = {"text": text, "place": place, "passages": [c.passage_ids for c in found.citations]}
    with person.transaction() as tx:
        errands.hold(tx, key, "question", fields, redact(gist), public_in if unknown else None)


def _group_of(person: Actor, question: str, models: Models) -> str | None:
    with person.transaction() as tx:
        groups = reports.groups(tx, _GROUPS_COMPARED)
    alike = [(float(_vector(models, question) @ _vector(models, t)), gist) for gist, t in groups]
    likeness, gist = max(alike, default=(0, None))
    return gist if likeness >= _SAME_QUESTION else None


@lru_cache(4 * _GROUPS_COMPARED)
def _vector(models: Models, question: str) -> "Floats":
    return models.embed_question(question)


def count_question(person: Actor, key: str, found: Answer) -> None:
    with person.transaction() as tx:
        reports.count_question(tx, key, found.status is Status.ANSWERED)


def give_thumb(person: Actor, key: str, up: bool) -> None:
    with person.transaction() as tx:
        reports.give_thumb(tx, key, up)


def last_week(admin: Actor) -> WeekReport:
    with admin.transaction() as tx:
        return reports.last_week(tx)


def unanswered(admin: Actor) -> list[Unanswered]:
    with admin.transaction() as tx:
        if not identity.is_admin(tx):
            raise Forbidden("Only an admin may see that.")
        return reports.unanswered(tx, 15)


def answer_unanswered(admin: Actor, held: str, text: str, models: Models) -> MemoryVersion:
    text = screen(text, "reply")
    with admin.transaction() as tx:
        if (shared := reports.shared_question(tx, held)) is None:
            raise NotFound("That has been dealt with already, or I no longer have it.")
        question, scope = shared
        reason = stored("People asked this, and the memory had no answer.")
        proposal = propose_reply(tx, scope, question, text, reason)
        reports.answer_unanswered(tx, held, text, proposal.id)
        return review.with_hints(tx, admin, proposal, models)


def setup_steps(person: Actor) -> SetupSteps | None:
    """None for anyone but an admin."""
    with person.transaction() as tx:
        return reports.setup_steps(tx) if identity.is_admin(tx) else None


def start_drill(admin: Actor) -> None:
    with admin.transaction() as tx:
        reports.start_drill(tx)
