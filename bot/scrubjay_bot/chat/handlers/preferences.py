"""Quiet hours, leave, time zone and language. Each says what it understood, and can be undone."""

from dataclasses import asdict
from datetime import datetime, timedelta
from typing import Any

from scrubjay_bot.actions import people, preferences, validators
from scrubjay_bot.cards.card import Card, Controls, PersonPicker, notice
from scrubjay_bot.chat.attempt import ReplyAttempt
from scrubjay_bot.chat.handlers import undo
from scrubjay_bot.chat.phrasebook import Request
from scrubjay_bot.text.times import When, is_bare_day, time_of_day, when
from scrubjay_bot.translations import locale, moment, say, switch_to
from scrubjay_storage.errors import Invalid
from scrubjay_storage.preferences import Preferences

_NO_LEAVE: dict[str, Any] = dict.fromkeys(["away_from", "away_until", "stand_in_id"])


def _change(attempt: ReplyAttempt, **changes: Any) -> Preferences:
    before = asdict(preferences.own(attempt.person))
    now = preferences.change(attempt.person, **changes)
    undo.keep(attempt, "preferences", **{name: before[name] for name in changes})
    switch_to(now.language if now.language_chosen else locale().language, now.time_zone)
    return now


def quiet(attempt: ReplyAttempt, request: Request) -> None:
    start, end = map(time_of_day, request.whens)
    hours = "-".join(request.whens)
    if start is None or end is None or start == end:
        raise Invalid(f'"{hours}" is not a span of hours. Write 22:00-07:00, or off.')
    named = request.zone or (request.text and validators.time_zone(request.text))
    if not (zone := named or attempt.preferences.time_zone):
        raise Invalid(f"I don't know your time zone. Say it like: quiet {hours} Europe/Warsaw")
    _change(attempt, quiet_from=start, quiet_until=end, time_zone=zone)
    said = say(
        "From {start} to {end} ({zone}), only urgent blockers will reach you.",
        start=f"{start:%H:%M}",
        end=f"{end:%H:%M}",
        zone=zone,
    )
    attempt.tell(notice(said, undo.button(attempt)))


def quiet_off(attempt: ReplyAttempt, _: Request) -> None:
    _change(attempt, quiet_from=None, quiet_until=None)
    attempt.tell(notice(say("You have no quiet hours now."), undo.button(attempt)))


def _day(phrase: str, now: datetime) -> When:
    if (found := when(phrase, now)) is None:
        raise Invalid(f'"{phrase}" is not a date. Write it like 4 January, Monday or 2027-01-04.')
    return found


def _zoned(at: datetime) -> datetime:
    return at if at.tzinfo else at.replace(tzinfo=locale().zone)


def ahead(phrase: str) -> datetime:
    """A moment to come, on the person's own clock."""
    now = datetime.now(locale().zone).replace(tzinfo=None)
    return people.ahead(_zoned(_day(phrase, now).at), phrase)


def span(first: str, last: str) -> tuple[datetime, datetime]:
    """Both days are days off."""
    today = datetime.now(locale().zone).replace(tzinfo=None)
    start, end = _day(first, today), _day(last, today)
    begins = _zoned(start.at)
    if is_bare_day(first) and not is_bare_day(last):
        month = end.at.replace(day=1) - timedelta(start.at.day > end.at.day)
        begins = _zoned(_day(first, month.replace(day=1) - timedelta(minutes=1)).at)
    elif begins > _zoned(end.at):
        # "From Monday to Friday", said on a Wednesday, or leave that has begun.
        earlier = when(first, today, "back")
        if earlier and begins - _zoned(earlier.at) > timedelta(31):
            begins = _zoned(earlier.at)
        else:
            end = _day(last, start.at.replace(tzinfo=None))
    people.ahead(_zoned(end.at).replace(hour=23, minute=59), last)
    ends = _zoned(end.at) + timedelta(not end.exact)
    if ends <= begins:
        raise Invalid(f"{last} is not after {first}.")
    return begins, ends


def away(attempt: ReplyAttempt, request: Request) -> None:
    start = None
    if request.intent == "day_off" or len(request.whens) == 2:
        start, until = span(request.whens[0], request.whens[-1])
    else:
        until = ahead(request.whens[0] if request.whens else request.text)
    cover = _stand_in(attempt, request) if request.whens else None
    _say_leave(attempt, _change(attempt, away_from=start, away_until=until, stand_in_id=cover))


def _stand_in(attempt: ReplyAttempt, request: Request) -> int | None:
    if request.people:
        if (person := attempt.roster.person(request.people[0])) is None:
            raise Invalid("A stand-in has to be another member of the team.")
        return person
    name = request.text.strip("@.! ")
    return preferences.member_called(attempt.person, name) if name else None


def stand_in(attempt: ReplyAttempt, request: Request) -> None:
    until = attempt.preferences.away_until
    if until is None or until < datetime.now(locale().zone):
        raise Invalid('First tell me when you are away, such as "away until Monday".')
    _say_leave(attempt, _change(attempt, stand_in_id=_stand_in(attempt, request)))


def _say_leave(attempt: ReplyAttempt, now: Preferences) -> None:
    assert now.away_until
    period = say("Until {end}", end=moment(now.away_until))
    if now.away_from:
        period = say(
            "From {start} until {end}", start=moment(now.away_from), end=moment(now.away_until)
        )
    if now.stand_in:
        said = say(
            "{span}, your blockers go to {name}. They also approve in your place, wherever they "
            "may already read.",
            span=period,
            name=now.stand_in,
        )
    else:
        said = say(
            "{span}, your blockers go to the next person in their chain, and your proposals to "
            "other approvers or the admins.",
            span=period,
        )
    card = notice(f"{say('I have put you down as away.')} {said}", undo.button(attempt))
    picker = Controls((PersonPicker(say("Choose a stand-in"), "standin"),))
    attempt.tell(Card(card.summary, (*card.blocks, picker)))


def back(attempt: ReplyAttempt, _: Request) -> None:
    _change(attempt, **_NO_LEAVE)
    attempt.tell(notice(say("Welcome back. Blockers come to you again."), undo.button(attempt)))


def zone(attempt: ReplyAttempt, request: Request) -> None:
    named = request.zone or validators.time_zone(request.text)
    _change(attempt, time_zone=named)
    said = say(
        "Your time zone is {zone}, where it is {time}.",
        zone=named,
        time=moment(datetime.now(locale().zone)),
    )
    attempt.tell(notice(said, undo.button(attempt)))


def language(attempt: ReplyAttempt, request: Request) -> None:
    """Each catalogue has the examples that ask for its own language."""
    _change(attempt, language=request.example_language, language_chosen=True)
    attempt.tell(notice(say("From now on I write to you in English."), undo.button(attempt)))
