"""An admin switching a channel's capture on and off."""

from scrubjay_bot.actions import errands, validators
from scrubjay_bot.cards.card import notice
from scrubjay_bot.cards.format import joined, scope_name
from scrubjay_bot.chat.attempt import ReplyAttempt
from scrubjay_bot.chat.gateway import Channel
from scrubjay_bot.chat.handlers.admin import as_admin, here, show_list
from scrubjay_bot.delivery.courier import DeliveryError, Destination
from scrubjay_bot.translations import say
from scrubjay_storage import captures
from scrubjay_storage.errors import Invalid, NotFound


def start(attempt: ReplyAttempt, wanted: str | None) -> None:
    admin, channel = as_admin(attempt), here(attempt)
    try:
        attempt.gateway.check_capture()
        found = attempt.gateway.channel(channel)
        if wanted and not found.public:
            raise Invalid('A private channel is kept for its members alone. Say just "capture on".')
        with admin.transaction() as tx:
            before = next((c.scope for c in captures.listed(tx) if c.channel == channel), None)
        # Switching it on again never widens who reads it, unless a scope is named.
        wanted = wanted or before or attempt.bound_scope or "system"
        scope = (
            validators.scope(wanted) if found.public and not wanted.startswith("channel/") else None
        )
        if scope and scope not in errands.scopes_with(admin, "contributor"):
            raise NotFound(f'There is no scope {scope}. Say "scopes" to see them.')
        readers = say("this channel's members only")
        if scope:
            readers = (
                scope_name(scope)
                if scope == "system"
                else say("the readers of {scope}", scope=scope)
            )
        # First, so that nothing is ever kept unannounced.
        announcement = say(
            "I now keep this channel's messages, earlier ones included, and may quote them to "
            "{readers}. I follow edits, and forget a message when it is deleted.",
            readers=readers,
        )
        attempt.post(notice(announcement), place=_in_view(attempt, found))
    except DeliveryError as error:
        if error.permanent:
            raise Invalid(f"I cannot capture this channel. {error}.") from None
        raise
    with admin.transaction(long=True) as tx:
        scope = captures.start(tx, channel, found.name, scope)
    if scope.startswith("channel/") and not found.public:
        attempt.groups.sync("channel", channel)
    attempt.tell(
        notice(
            say(
                'It is kept for {scope}. Say "captures" to see how far I have read.',
                scope=scope_name(scope),
            )
        )
    )


def _in_view(attempt: ReplyAttempt, channel: Channel) -> Destination:
    """A forum takes no message outside a post, so there it goes where the command was given."""
    return attempt.event.place if channel.forum else Destination(attempt.event.place.channel)


def stop(attempt: ReplyAttempt, verb: str, named: str | None) -> None:
    admin, forget = as_admin(attempt), verb.lower() == "forget"
    channel = named.upper() if named else here(attempt)
    with admin.transaction(long=True) as tx:
        forgotten = captures.stop(tx, channel, forget)
    rest = (
        say("Messages forgotten: {count}.", count=forgotten)
        if forget
        else say("What I have read stays.")
    )
    text = say("I no longer keep this channel's messages.") + f" {rest}"
    attempt.tell(notice(text))
    try:
        attempt.post(
            notice(text),
            place=Destination(channel)
            if named
            else _in_view(attempt, attempt.gateway.channel(channel)),
        )
    except DeliveryError as error:
        attempt.tell(notice(say("I could not say so in the channel. {cause}.", cause=error)))


def show(attempt: ReplyAttempt) -> None:
    with as_admin(attempt).transaction() as tx:
        listed = captures.listed(tx)
    lines = [
        joined(
            f"#{c.name} ({c.channel})",
            scope_name(c.scope),
            say("messages: {count}", count=c.messages),
            say("off")
            if not c.live
            else say("still reading its history")
            if c.filling
            else say("up to date"),
        )
        for c in listed
    ]
    show_list(attempt, say("Captured channels"), lines)
