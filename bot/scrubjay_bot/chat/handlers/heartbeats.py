"""Making and looking after heartbeats, and maintenance windows."""

import re
from datetime import datetime, time, timedelta

from scrubjay_bot.actions import agents, chains, heartbeats, validators
from scrubjay_bot.cards.card import notice
from scrubjay_bot.cards.heartbeats import called, heartbeat_card, heartbeats_card, muted, tag
from scrubjay_bot.cards.memories import confirm_card
from scrubjay_bot.chat.attempt import ReplyAttempt
from scrubjay_bot.chat.handlers import preferences, threads, undo
from scrubjay_bot.chat.phrasebook import Request
from scrubjay_bot.settings import load_settings
from scrubjay_bot.translations import locale, say
from scrubjay_storage.errors import Invalid, NotFound
from scrubjay_storage.heartbeats import Heartbeat, Mute

_ORDER = re.compile(
    r"(?:every (?P<every>.+?)|(?:cron )?(?P<cron>@\w+|[\d*].+?)|(?P<word>hourly|daily|weekly))"
    r"(?:,? grace (?P<grace>.+?))?(?: for (?P<agent>\S+))?",
    re.IGNORECASE,
)
_WORDS = {"hourly": "1h", "daily": "1d", "weekly": "1w"}
_UNIT = re.compile(r"(\d*) ?(s(?:ec|econd)?|m(?:in|inute)?|h(?:our)?|d(?:ay)?|w(?:eek)?)s?\b")


def _length(words: str) -> timedelta:
    """As on the command line, or spelt out: "15m", "15 minutes", "day"."""
    unit = _UNIT.fullmatch(words.lower())
    return validators.duration(f"{unit[1] or 1}{unit[2][0]}" if unit else words, most_days=366)


def _show(attempt: ReplyAttempt, heartbeat: Heartbeat) -> None:
    url = heartbeats.ping_url(load_settings().outside_url, heartbeat)
    attempt.tell(heartbeat_card(heartbeat, url))


def make(attempt: ReplyAttempt, name: str, rest: str | None) -> None:
    """With no agent named, it gets one of its own name, and so a chain of its own."""
    if not (order := _ORDER.fullmatch(" ".join((rest or "").replace('"', "").split()))):
        raise Invalid(
            f'Give a one-word name and say when it runs: "new heartbeat {name} every 1d", or with '
            'a cron line in place of that. You may add "grace 30m" and "for AGENT".'
        )
    schedule = order["cron"] or _length(order["every"] or _WORDS[order["word"].lower()])
    grace = _length(order["grace"]) if order["grace"] else None
    zone = attempt.preferences.time_zone or "UTC"
    heartbeats.check(name, schedule, zone)
    agent = order["agent"] or agents.own_agent(attempt.person, name)
    _show(attempt, heartbeats.set_up(attempt.person, agent, name, schedule, grace, zone))


def show(attempt: ReplyAttempt, request: Request) -> None:
    tended, name = heartbeats.tended(attempt.person), request.text.strip("?.!` ").lower()
    found = [h for h in tended if name in ("", h.name.lower(), called(h.agent, h.name).lower())]
    if name and len(found) == 1:
        _show(attempt, found[0])
    elif name and not found:
        threads.answer(attempt)
    else:
        attempt.tell(heartbeats_card(found, heartbeats.mutes(attempt.person)))


def click(attempt: ReplyAttempt, verb: str, tagged: str) -> None:
    person, tagged = attempt.person, tagged or attempt.event.text
    if not (known := next((h for h in heartbeats.tended(person) if tag(h) == tagged), None)):
        raise NotFound("That heartbeat has been stopped, or is no longer yours to look after.")
    match verb:
        case "url":
            _show(attempt, heartbeats.replace_url(person, known.name, known.agent))
        case "stop?":
            warning = say("Nobody will hear if {name} stops, and its URL ends.", name=known.name)
            attempt.tell(confirm_card(warning, say("Stop watching"), f"beat:stop!:{tagged}"))
        case "stop!":
            heartbeats.stop(person, known.name, known.agent)
            attempt.tell(notice(say("{name} is no longer expected.", name=known.name)))
        case _:
            _show(attempt, known)


def _target(attempt: ReplyAttempt, words: str) -> tuple[str, str | None]:
    """An agent, or one heartbeat of one. A name that is both means the agent."""
    name = words.strip("?.!,` ").lower()
    every_agent = [(chain.agent, None) for chain in chains.tended(attempt.person)]
    beats = [(h.agent, h.name) for h in heartbeats.tended(attempt.person)]
    for wanted in (name, *reversed(name.split())):
        found = [t for t in (*every_agent, *beats) if called(*t).lower() == wanted][:1] or [
            t for t in beats if t[1].lower() == wanted
        ]
        if len(found) > 1:
            raise Invalid(f'Several heartbeats have that name. Say it like "{called(*found[0])}".')
        if found:
            return found[0]
    raise NotFound(f'You look after no agent or heartbeat called "{words}".')


def mute(attempt: ReplyAttempt, request: Request) -> None:
    agent, heartbeat = _target(attempt, request.text)
    if not request.whens:
        name = called(agent, heartbeat)
        raise Invalid(
            f'Say when it ends, such as "mute {name} until Friday 9:00" or "for 2 hours".'
        )
    until = preferences.ahead(request.whens[0])
    if request.intent == "mute_for" and until.time() == time():
        # Whole days are read as a date, but here they count from this hour.
        until = datetime.combine(until, datetime.now(locale().zone).timetz()).replace(microsecond=0)
    _set_window(attempt, agent, heartbeat, until)
    said = f"{muted(Mute(agent, heartbeat, until))} {say('What is still wrong then is raised.')}"
    attempt.tell(notice(said, undo.button(attempt)))


def unmute(attempt: ReplyAttempt, request: Request) -> None:
    agent, heartbeat = _target(attempt, request.text)
    _set_window(attempt, agent, heartbeat, None)
    said = say("The maintenance window of {name} has ended.", name=called(agent, heartbeat))
    attempt.tell(notice(said, undo.button(attempt)))


def _set_window(
    attempt: ReplyAttempt, agent: str, only: str | None, until: datetime | None
) -> None:
    windows = heartbeats.mutes(attempt.person)
    before = next(
        (m.until.isoformat() for m in windows if (m.agent, m.heartbeat) == (agent, only)), None
    )
    heartbeats.mute(attempt.person, agent, only, until)
    undo.keep(attempt, "mute", agent=agent, heartbeat=only, until=before)
