"""What a blocker's card tells of its past: its timeline, and its earlier occurrences."""

from itertools import groupby

from scrubjay_bot.cards.card import Block, Note, Quote, Text
from scrubjay_bot.translations import later, moment, say, say_count, translated
from scrubjay_storage.blockers import Blocker, Event

_LATEST = 6
_LATEST_NOTES = 3
_EVENTS = {
    "raise": later("raised"),
    "tell": later("sent to {name}"),
    "acknowledge": later("{name} took it"),
    "snooze": later("{name} put it off until {until}"),
    "reassign": later("{name} passed it to {holder}"),
    "resolve": later("{name} resolved it"),
    "note": later("{name} noted:"),
    "recover": later("it recovered"),
    "relapse": later("it failed again"),
    "silence": later("the job also stopped reporting"),
    "mute": later("muted until {until}"),
}


def _latest(blocker: Blocker) -> list[Event]:
    """Notes are what a newcomer needs most, so other events do not push them out."""
    notes = [event for event in blocker.timeline if event.note][-_LATEST_NOTES:]
    others = [event for event in blocker.timeline if not event.note][-_LATEST:]
    return [event for event in blocker.timeline if any(event is e for e in (*notes, *others))]


def is_abridged(blocker: Blocker) -> bool:
    return len(_latest(blocker)) < len(blocker.timeline)


def timeline(blocker: Blocker, *, whole: bool) -> list[Block]:
    blocks: list[Block] = []
    events = blocker.timeline if whole else _latest(blocker)
    for noted, run in groupby(events, key=lambda event: bool(event.note)):
        if noted:
            blocks += [block for e in run for block in (Note(_line(e)), Quote(e.note or ""))]
        else:
            blocks.append(Note("\n".join(map(_line, run))))
    return blocks


def _line(event: Event) -> str:
    unshown = event.kind == "note" and not event.note
    form = later("{name} added a note") if unshown else _EVENTS[event.kind]
    if event.kind == "mute" and event.person:
        form = later("{name} muted it until {until}")
    until = event.until and moment(event.until)
    return f"{moment(event.at)} · {say(form, name=event.person, holder=event.holder, until=until)}"


def earlier(blocker: Blocker) -> list[Block]:
    if not blocker.earlier:
        return []
    lead = say_count(
        "This has happened before, once.",
        "This has happened before, {count} times.",
        blocker.times_before,
    )
    blocks: list[Block] = [Text(lead)]
    for past in blocker.earlier:
        how = say("{name} resolved it", name=past.by) if past.by else say("it recovered")
        blocks.append(Note(f"{moment(past.raised_at)} · {how}"))
        if past.fix:
            blocks.append(Quote(past.fix if past.by else translated(past.fix)))
    return blocks
