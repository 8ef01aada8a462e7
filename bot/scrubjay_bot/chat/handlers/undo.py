"""Taking back the last thing that the bot did on someone's word."""

from dataclasses import asdict
from datetime import datetime
from typing import Any

from scrubjay_bot.actions import heartbeats, preferences, rotations
from scrubjay_bot.cards.card import Button, notice
from scrubjay_bot.chat.attempt import ReplyAttempt
from scrubjay_bot.translations import locale, say, switch_to
from scrubjay_storage import chat, documents, errands, proposals
from scrubjay_storage.database import Actor, Transaction, from_json
from scrubjay_storage.errors import Invalid
from scrubjay_storage.preferences import Preferences


def keep(attempt: ReplyAttempt, what: str, /, **facts: Any) -> None:
    """A retry of the event does not replace what its first attempt kept."""
    with attempt.person.transaction() as tx:
        errands.hold(tx, f"undo-{attempt.key}", "undo", {"what": what, "facts": facts})


def forget(attempt: ReplyAttempt, key: str) -> None:
    """What that event did has been overtaken."""
    with attempt.person.transaction() as tx:
        if errands.holds(tx, f"undo-{key}"):
            errands.take_held(tx, f"undo-{key}", "undo")


def button(attempt: ReplyAttempt, label: str | None = None) -> Button:
    return Button(label or say("Undo"), f"undo:{attempt.key}")


def take_back(attempt: ReplyAttempt, key: str | None = None) -> None:
    with attempt.person.transaction(long=True) as tx:
        if (held := f"undo-{key}" if key else errands.latest_held(tx, "undo")) is None:
            raise Invalid("There is nothing to undo.")
        kept = errands.take_held(tx, held, "undo")
        said = _reverse(tx, attempt.person, kept["what"], kept["facts"])
    attempt.tell(notice(said))


def _reverse(tx: Transaction, person: Actor, what: str, facts: dict[str, Any]) -> str:
    match what:
        case "preferences":
            before = asdict(from_json(Preferences, facts))
            now = preferences.change(person, **{name: before[name] for name in facts})
            switch_to(now.language if "language" in facts else locale().language)
            return say("Undone. It is as it was before.")
        case "auto-answer":
            with person.managing() as managing:
                chat.set_answers_unasked(managing, facts["channel"], facts["on"])
            return say("Undone. It is as it was before.")
        case "cover":
            rotations.end_cover(person, facts["rotation"], facts["id"])
            return say("Undone. It is as it was before.")
        case "mute":
            until = facts["until"] and datetime.fromisoformat(facts["until"])
            heartbeats.mute(person, facts["agent"], facts["heartbeat"], until)
            return say("Undone. It is as it was before.")
        case "held":
            errands.take_held(tx, facts["key"], facts["kind"])
            return say("Undone. I have kept nothing.")
        case "proposal":
            proposals.withdraw(tx, facts["memory"])
            return say("Undone. I have taken the proposal back.")
        case _:
            for name in facts["names"]:
                documents.remove_upload(tx, facts["scope"], name)
            return say("Removed: {names}.", names=", ".join(facts["names"]))
