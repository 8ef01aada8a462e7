"""Taking back the last thing that the bot did on someone's word."""

from contextlib import suppress
from dataclasses import asdict
from datetime import datetime
from typing import Any

from scrubjay_bot.actions import heartbeats, preferences, rotations
from scrubjay_bot.cards.card import Button, notice
from scrubjay_bot.chat.attempt import ReplyAttempt
from scrubjay_bot.translations import later, locale, moment, say, switch_to
from scrubjay_storage import chat, documents, errands, proposals
from scrubjay_storage.database import Actor, Transaction, from_json
from scrubjay_storage.errors import Invalid, Refused
from scrubjay_storage.preferences import Preferences

_SETTINGS = {
    "quiet_from": later("Undone. Your quiet hours are as they were."),
    "stand_in_id": later("Undone. Your leave and your stand-in are as they were."),
    "time_zone": later("Undone. Your time zone is as it was."),
    "language": later("Undone. Your language is as it was."),
}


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


def mark_final(attempt: ReplyAttempt, why: str) -> None:
    """So that a typed "undo" does not reach past this event, to something unrelated."""
    with suppress(Refused):
        keep(attempt, "final", why=why)


def take_back(attempt: ReplyAttempt, key: str | None = None) -> None:
    with attempt.person.transaction(long=True) as tx:
        if (held := f"undo-{key}" if key else errands.latest_held(tx, "undo")) is None:
            raise Invalid("There is nothing to undo.")
        kept = errands.take_held(tx, held, "undo")
        if not key and (why := kept["facts"].get("why")):
            raise Invalid(why)
        said = _reverse(tx, attempt.person, kept["what"], kept["facts"])
    attempt.tell(notice(said))


def _reverse(tx: Transaction, person: Actor, what: str, facts: dict[str, Any]) -> str:
    match what:
        case "preferences":
            before = asdict(from_json(Preferences, facts))
            now = preferences.change(person, **{name: before[name] for name in facts})
            switch_to(now.language if "language" in facts else locale().language)
            return say(next(said for name, said in _SETTINGS.items() if name in facts))
        case "auto-answer":
            with person.managing() as managing:
                chat.set_answers_unasked(managing, facts["channel"], facts["on"])
            if facts["on"]:
                return say("Undone. Auto-answer is on again.")
            return say("Undone. Auto-answer is off again.")
        case "cover":
            rotations.end_cover(person, facts["rotation"], facts["id"])
            return say("Undone. I have taken back that cover for {name}.", name=facts["rotation"])
        case "mute":
            until = facts["until"] and datetime.fromisoformat(facts["until"])
            heartbeats.mute(person, facts["agent"], facts["heartbeat"], until)
            name = facts["heartbeat"] or facts["agent"]
            if until:
                return say("Undone. {name} is muted until {time}.", name=name, time=moment(until))
            return say("Undone. {name} is not muted.", name=name)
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
