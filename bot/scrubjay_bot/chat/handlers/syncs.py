"""An admin seeing how the syncs are, and starting a run."""

from scrubjay_bot.actions import syncs
from scrubjay_bot.cards.card import Block, Button, Card, Heading, Note, Text, notice
from scrubjay_bot.cards.format import joined, rows, scope_name, shortened
from scrubjay_bot.chat.attempt import ReplyAttempt
from scrubjay_bot.chat.handlers.admin import as_admin
from scrubjay_bot.translations import moment, say
from scrubjay_storage.errors import NotFound
from scrubjay_storage.syncs import Sync

_LISTED = 25


def show(attempt: ReplyAttempt) -> None:
    if not (found := syncs.listed(as_admin(attempt))):
        attempt.tell(
            notice(say("Nothing is synced yet. On the server, see: scrubjay sync add --help"))
        )
        return
    found.sort(key=lambda sync: not sync.failures)
    blocks: list[Block] = [Heading(say("Syncs"))]
    for sync in found[:_LISTED]:
        blocks.append(Text(f"{sync.name}: {_state(sync)}"))
        blocks.append(
            Note(
                joined(
                    sync.where, *map(scope_name, sync.scopes), shortened(sync.outcome or "", 300)
                )
            )
        )
    if found[_LISTED:]:
        blocks.append(Note(say("And {count} more.", count=len(found) - _LISTED)))
    buttons = [
        Button(shortened(say("Run {name} now", name=sync.name), 75), f"sync:{sync.id}")
        for sync in found[:_LISTED]
    ]
    attempt.tell(Card(say("Syncs"), (*blocks, *rows(buttons))))


def _state(sync: Sync) -> str:
    worked = say("has not worked yet")
    if sync.worked_at:
        worked = say("last worked {time}", time=moment(sync.worked_at))
    failing = say("failures in a row: {count}", count=sync.failures) if sync.failures else None
    due = say("running now") if sync.running else say("next run {time}", time=moment(sync.due_at))
    return joined(failing, worked, due)


def run(attempt: ReplyAttempt, id_: int) -> None:
    admin = as_admin(attempt)
    if not (names := [sync.name for sync in syncs.listed(admin) if sync.id == id_]):
        raise NotFound("That sync has been removed.")
    if syncs.run_soon(admin, names[0]).running:
        attempt.tell(notice(say("{name} is running already.", name=names[0])))
    else:
        attempt.tell(
            notice(say('{name} starts in a moment. Say "syncs" to see how it went.', name=names[0]))
        )
