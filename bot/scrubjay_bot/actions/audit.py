"""The audit log, and the one way for an admin into a private or channel scope."""

from scrubjay_bot.actions import validators
from scrubjay_bot.actions.questions import Answerer
from scrubjay_bot.answer import Answer, Question
from scrubjay_storage import audit
from scrubjay_storage.audit import Entry
from scrubjay_storage.database import Actor, Manager


def entries(admin: Manager, before: int | None, most: int) -> list[Entry]:
    with admin.managing() as tx:
        return audit.audit_entries(tx, before, most)


def inspect(admin: Actor, answerer: Answerer, scope: str, question: str) -> Answer:
    with admin.transaction() as tx:
        entry = audit.begin_inspection(tx, validators.scope(scope))
    return answerer.on_server().ask(admin.aside(str(entry)), Question(question))
