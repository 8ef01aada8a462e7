"""Summing up a thread or a stretch of a channel, from the platform's own messages."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from scrubjay_bot.actions.questions import may_leave, readable_scopes
from scrubjay_bot.cards.summaries import summary_card
from scrubjay_bot.chat import discussions
from scrubjay_bot.chat.attempt import ReplyAttempt
from scrubjay_bot.chat.gateway import MOST_ABOVE, ChannelMessage
from scrubjay_bot.chat.handlers import contributions, threads
from scrubjay_bot.chat.phrasebook import Request
from scrubjay_bot.delivery.courier import Audience, DeliveryError, Destination
from scrubjay_bot.llm.endpoint import Endpoint
from scrubjay_bot.text.times import when
from scrubjay_bot.translations import day, locale, say
from scrubjay_storage import chat
from scrubjay_storage.errors import Forbidden, Invalid

_MOST_MESSAGES = 500
_MOST_PAGES = 40


def _endpoint(
    attempt: ReplyAttempt, place: Destination, audience: Audience | None = None
) -> Endpoint | None:
    """A hosted model reads a channel only where it could be asked a question from there."""
    endpoint = attempt.answerer.endpoint
    if endpoint is None or endpoint.local:
        return endpoint
    if (audience := audience or attempt.roster.audience(place)) is None:
        return None
    with attempt.roster.reader.transaction() as tx:
        bound = chat.bound_scope(tx, attempt.roster.platform, place.channel)
        kept_in = chat.captured_into(tx, place.channel)
    reader = attempt.person.within(bound).before(
        attempt.roster.platform, audience.accounts, public=audience.public
    )
    return (
        endpoint
        if {bound or "system", kept_in or bound or "system"} <= set(may_leave(reader))
        else None
    )


def _require_member(attempt: ReplyAttempt) -> None:
    if not readable_scopes(attempt.person):
        raise Forbidden(
            "You have not been given access to anything in this team's memory. "
            "One of its admins can change that."
        )


def of_thread(attempt: ReplyAttempt, request: Request) -> None:
    """It holds nothing that those who see the thread cannot read above it."""
    if not attempt.event.in_thread or attempt.event.kind != "mention":
        of_channel(attempt, request)
        return
    _require_member(attempt)
    above = threads.before(attempt)
    summary = discussions.summarise(
        above, _endpoint(attempt, attempt.event.place), partial=len(above) >= MOST_ABOVE
    )
    attempt.post(summary_card(say("This thread so far"), summary))


def remember_thread(attempt: ReplyAttempt, _: Request) -> None:
    event = attempt.event
    above = [] if event.forwards else threads.before(attempt)
    if event.reply_to:
        above = [one for one in above if one.message.id == event.reply_to]
    elif not event.in_thread:
        above = [one for one in above if one.is_source][-1:]
    if not (
        settled := discussions.settled(above, _endpoint(attempt, event.place) if above else None)
    ):
        contributions.remember_typed(attempt, "", None)
    else:
        contributions.remember_settled(attempt, settled)


def of_channel(attempt: ReplyAttempt, request: Request) -> None:
    """For the asker alone, and only of a channel that they could open themselves."""
    _require_member(attempt)
    if request.text or not (request.channels or not attempt.event.direct):
        raise Invalid('Name the channel with a #, as in "what did I miss in #general this week?"')
    place = Destination(request.channels[0] if request.channels else attempt.event.place.channel)
    now = datetime.now(locale().zone)
    since = now - timedelta(7)
    if request.whens:
        phrase = request.whens[0]
        if (found := when(phrase, now.replace(tzinfo=None), "back")) is None:
            raise Invalid(
                f'"{phrase}" is not a date. Write it like 4 January, Monday or 2027-01-04.'
            )
        since = found.at if found.at.tzinfo else found.at.replace(tzinfo=now.tzinfo)
    closed = Forbidden("I cannot read that channel for you: both of us have to be in it.")
    audience = attempt.roster.audience(place)
    if audience is None or not _may_open(attempt, audience):
        raise closed
    try:
        name = attempt.gateway.channel(place.channel).name
        said, partial = _read(attempt, place.channel, since)
    except DeliveryError as error:
        if not error.permanent:
            raise
        raise Invalid(f"I cannot read the messages here. {error}.") from None
    summary = discussions.summarise(said, _endpoint(attempt, place, audience), partial=partial)
    attempt.tell(summary_card(say("#{channel} since {day}", channel=name, day=day(since)), summary))


def _may_open(attempt: ReplyAttempt, audience: Audience) -> bool:
    if attempt.event.account in audience.accounts:
        return True
    # On Slack a member may open any public channel. Discord's audience has all who may.
    on_slack = attempt.roster.platform == "slack" and audience.public
    return on_slack and attempt.gateway.account(attempt.event.account).status == "member"


def _read(
    attempt: ReplyAttempt, channel: str, since: datetime
) -> tuple[Sequence[ChannelMessage], bool]:
    said: list[ChannelMessage] = []
    partial = False
    for number, (_, page) in enumerate(attempt.gateway.history(channel, since, None), 1):
        said += (one for one in page if one.message.at >= since)
        if partial := len(said) > _MOST_MESSAGES or number > _MOST_PAGES:
            break
    return sorted(said, key=lambda one: one.message.at)[-_MOST_MESSAGES:], partial
