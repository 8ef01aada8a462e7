"""Rotations: who is on call, and the controls for cover and for admins."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from scrubjay_bot.cards.card import (
    Block,
    Button,
    Card,
    Controls,
    Heading,
    Note,
    PersonPicker,
    Text,
    notice,
)
from scrubjay_bot.cards.format import menu, rows
from scrubjay_bot.translations import duration, locale, moment, say, say_count, written_for
from scrubjay_storage.rotations import Rotation, Shift

_TURNS = [timedelta(hours=hours) for hours in (8, 12, 24, 7 * 24, 14 * 24, 28 * 24)]
_SHIFTS = 8


def _now(rotation: Rotation) -> str:
    shift, name = rotation.shifts[0], rotation.name
    if shift.person is None:
        return say("Nobody is on call for {rotation}: everyone is away.", rotation=name)
    if shift.ends_at is None:
        return say("{name} is on call for {rotation}.", name=shift.person, rotation=name)
    return say(
        "{name} is on call for {rotation} until {time}.",
        name=shift.person,
        rotation=name,
        time=moment(shift.ends_at),
    )


def _coming(shift: Shift) -> str:
    return say(
        "From {time}: {name}", time=moment(shift.starts_at), name=shift.person or say("nobody")
    )


def on_call_card(rotations: Sequence[Rotation]) -> Card:
    if len(rotations) == 1:
        return rotation_card(rotations[0])
    lines = [" ".join([_now(r), *map(_coming, r.shifts[1:2])]) for r in rotations]
    chooser = menu(say("Open a rotation"), "rota:open:", [(r.name, r.name) for r in rotations])
    return Card(say("Who is on call"), (Text("\n".join(lines)), *chooser))


def rotation_card(rotation: Rotation, *more: Button) -> Card:
    name, blocks = rotation.name, _schedule(rotation)
    if rotation.may_cover:
        covers = [(_coming(cover), str(cover.id)) for cover in rotation.overrides]
        blocks += [
            Controls((PersonPicker(say("Who covers this turn?"), f"rota:cover:{name}"),)),
            Controls((PersonPicker(say("Swap my turn with…"), f"rota:swap:{name}"),)),
            *menu(say("Take back cover…"), f"rota:uncover:{name}", covers),
        ]
    change = [Button(say("Change the rotation"), f"rota:edit:{name}")] if rotation.editable else []
    return Card(_now(rotation), (*blocks, *rows([*more, *change])))


def _schedule(rotation: Rotation) -> list[Block]:
    coming = "\n".join(map(_coming, rotation.shifts[1:_SHIFTS]))
    turns = say(
        "In turn: {names}. A turn lasts {length}, by the clock in {zone}.",
        names=", ".join(member.name for member in rotation.members),
        length=duration(rotation.period),
        zone=rotation.time_zone,
    )
    return [Heading(_now(rotation)), *([Text(coming)] if coming else []), Note(turns)]


def editing_card(rotation: Rotation) -> Card:
    name = rotation.name
    members = [(member.name, str(member.id)) for member in dict.fromkeys(rotation.members)]
    lengths = [(duration(turn), str(int(turn.total_seconds()))) for turn in _TURNS]
    buttons = [
        Button(say("Next hand-over…"), f"rota:at:{name}", prompt=say("When? Such as Monday 9:00")),
        Button(say("Remove the rotation"), f"rota:delete?:{name}", "danger"),
    ]
    controls = [
        Controls((PersonPicker(say("Add a person"), f"rota:add:{name}"),)),
        *menu(say("Take someone out…"), f"rota:drop:{name}", members if members[1:] else []),
        *menu(say("A turn lasts…"), f"rota:every:{name}", lengths),
        *rows(buttons),
    ]
    hint = Note(say("It is paged once a chain names it. Say “chains” to add it to one."))
    return Card(_now(rotation), (*_schedule(rotation), hint, *controls))


def founding_card(name: str) -> Card:
    text = say("Who takes the first turn in {rotation}?", rotation=name)
    return Card(
        text, (Text(text), Controls((PersonPicker(say("Add a person"), f"rota:new:{name}"),)))
    )


def shift_card(facts: Mapping[str, Any]) -> Card:
    """For whoever has come on call, or whose cover has been booked or taken back."""
    with written_for(locale().language, facts["time_zone"]):
        start, end = (
            facts.get(k) and moment(datetime.fromisoformat(facts[k])) for k in ("from", "until")
        )
    name = facts["rotation"]
    if facts.get("ended"):
        text = say(
            "Your cover for {rotation} from {start} until {end} has been taken back.",
            rotation=name,
            start=start,
            end=end,
        )
    elif start:
        text = say(
            "You have been put on call for {rotation} from {start} until {end}.",
            rotation=name,
            start=start,
            end=end,
        )
    else:
        text = (
            say("You are on call for {rotation} until {time}.", rotation=name, time=end)
            if end
            else say("You are on call for {rotation}.", rotation=name)
        )
        waiting = say_count(
            "{count} blocker is unresolved, and is sent separately.",
            "{count} blockers are unresolved, and are sent separately.",
            facts["open"],
        )
        text += " " + (waiting if facts["open"] else say("Nothing is unresolved."))
    return notice(text, Button(say("Show the rotation"), f"rota:open:{name}"))
