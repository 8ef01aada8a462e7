"""What is done for each thing that people ask in their own words. See `phrasings.toml`."""

from collections.abc import Callable

from scrubjay_bot.actions import blockers
from scrubjay_bot.cards.blockers import list_card
from scrubjay_bot.chat.attempt import ReplyAttempt
from scrubjay_bot.chat.handlers import (
    assistants,
    browsing,
    chains,
    contributions,
    experts,
    heartbeats,
    preferences,
    review,
    rotations,
    summaries,
    syncs,
    threads,
    undo,
)
from scrubjay_bot.chat.phrasebook import Request

HANDLERS: dict[str, Callable[[ReplyAttempt, Request], None]] = {
    "help": lambda attempt, _: browsing.show_help(attempt),
    "home": lambda attempt, _: browsing.home(attempt),
    "queue": lambda attempt, _: review.show_queue(attempt),
    "several": lambda attempt, _: review.show_several(attempt),
    "blockers": lambda attempt, _: attempt.tell(list_card(blockers.unresolved(attempt.person))),
    "on_call": rotations.who,
    "rotations": rotations.show_all,
    "cover": rotations.cover,
    "cover_day": rotations.cover,
    "swap": rotations.swap,
    "chain": chains.show,
    "connect": lambda attempt, _: assistants.connect(attempt),
    "assistants": lambda attempt, _: assistants.show(attempt),
    "heartbeats": heartbeats.show,
    "mute": heartbeats.mute,
    "mute_for": heartbeats.mute,
    "unmute": heartbeats.unmute,
    "documents": lambda attempt, request: browsing.browse(attempt, "documents", request.text),
    "memories": lambda attempt, request: browsing.browse(attempt, "memories", request.text),
    "report": lambda attempt, _: browsing.report(attempt),
    "syncs": lambda attempt, _: syncs.show(attempt),
    "remember": lambda attempt, request: contributions.remember_typed(
        attempt, request.text.removesuffix("?"), None, guessed=True
    ),
    "remember_this": summaries.remember_thread,
    "summarise": summaries.of_thread,
    "missed": summaries.of_channel,
    "who_knows": experts.name_them,
    "quiet": preferences.quiet,
    "quiet_off": preferences.quiet_off,
    "away": preferences.away,
    "day_off": preferences.away,
    "stand_in": preferences.stand_in,
    "back": preferences.back,
    "zone": preferences.zone,
    "language": preferences.language,
    "undo": lambda attempt, _: undo.take_back(attempt),
    "auto_answer_on": threads.auto_answer,
    "auto_answer_off": threads.auto_answer,
}
