"""What a blocker's card says when it asks a person to allow one tool call."""

from scrubjay_bot.cards.card import Block, Button, Note, Quote, Text
from scrubjay_bot.client import REDACTED
from scrubjay_bot.translations import later, moment, say, translated
from scrubjay_storage.blockers import Blocker, Permission


def request(blocker: Blocker, permission: Permission) -> list[Block]:
    if blocker.detail is None:
        return []
    blocks: list[Block] = [Text(say("The exact call:")), Quote(blocker.detail)]
    if blocker.status == "resolved":
        return blocks
    if REDACTED in blocker.detail:
        blocks.append(Note(say("What is redacted looked like a secret. It is part of the call.")))
    waiting = say(
        "It waits until {time}. After that, your answer is kept for a day, for its next try of "
        "this same call. No answer means no.",
        time=moment(permission.waits_until),
    )
    return [*blocks, Note(waiting)]


def outcome(blocker: Blocker, permission: Permission) -> list[Block]:
    note = blocker.resolved_note
    if permission.allowed is None:
        form, note = later("Withdrawn on {time}, unanswered."), note and translated(note)
    elif permission.allowed:
        form = later("Allowed once by {name} on {time}.")
    else:
        form = later("Denied by {name} on {time}.")
    at = moment(blocker.resolved_at or blocker.raised_at)
    blocks: list[Block] = [Text(say(form, name=blocker.holder, time=at))]
    if permission.allowed:
        used = permission.heard_at and say("Used on {time}.", time=moment(permission.heard_at))
        blocks.append(
            Note(
                used or say("Not used yet. It is kept for a day: if the run has ended, resume it.")
            )
        )
    return [*blocks, *([Quote(note)] if note else [])]


def choices(blocker: Blocker) -> list[Button]:
    """None where the call is not shown."""
    if blocker.detail is None:
        return []
    return [
        Button(say("Allow once"), f"way:{blocker.id}:0", "primary"),
        Button(say("Deny"), f"way:{blocker.id}:1", "danger"),
        Button(say("Deny because…"), f"resolve:{blocker.id}", prompt=say("The agent reads this.")),
    ]
