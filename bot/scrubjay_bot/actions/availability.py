"""A person's own quiet hours and absence, set by a line in chat."""

import re

from scrubjay_bot.actions import validators
from scrubjay_bot.actions.people import parse_future, parse_hours
from scrubjay_bot.cards.format import moment
from scrubjay_storage import availability
from scrubjay_storage.database import Actor
from scrubjay_storage.errors import Invalid

# Narrow, since anything else is a question: "quiet hours in the office?"
_QUIET = re.compile(r"quiet(?: hours)? (off|[\d:]+ ?[-–] ?[\d:]+)(?: (\S+))?", re.IGNORECASE)
_AWAY = re.compile(r"away until (.+?)(?:,? stand[- ]?in:? @?(.+))?", re.IGNORECASE)


def obey(person: Actor, text: str) -> str | None:
    """Returns a confirmation, or None if the text is no such order."""
    text = " ".join(text.split()).rstrip(".!")
    if quiet := _QUIET.fullmatch(text):
        return _set_quiet(person, quiet[1].lower().replace("–", "-"), quiet[2])
    if away := _AWAY.fullmatch(text):
        return _set_away(person, away[1], away[2])
    if text.lower() in ("back", "i am back", "i'm back", "i’m back"):
        with person.transaction() as tx:
            availability.set_absence(tx, None, None)
        return "Welcome back. Blockers come to you again."
    return None


def _set_quiet(person: Actor, hours: str, zone: str | None) -> str:
    start, end = parse_hours(hours)
    with person.transaction() as tx:
        zone = validators.time_zone(zone) if zone else availability.time_zone(tx)
        if start and not zone:
            raise Invalid(f"I don't know your time zone. Say it like: quiet {hours} Europe/Warsaw")
        availability.set_quiet_hours(tx, start, end, zone)
    if start is None:
        return "You have no quiet hours now."
    return f"From {start:%H:%M} to {end:%H:%M} ({zone}), only urgent blockers will reach you."


def _set_away(person: Actor, until: str, stand_in: str | None) -> str:
    with person.transaction() as tx:
        zone = availability.time_zone(tx)
        back = parse_future(until, zone)
        cover = availability.set_absence(tx, back, stand_in)
    instead = cover or "the next person in their chain"
    return f"Until {moment(back, zone)}, your blockers go to {instead}."
