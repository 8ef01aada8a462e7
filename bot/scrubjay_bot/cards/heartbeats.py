"""Heartbeats, their ping URLs, and maintenance windows."""

from collections.abc import Sequence

from scrubjay_bot.cards.card import Block, Button, Card, Heading, Note, Quote, Text
from scrubjay_bot.cards.format import first_lines, joined, menu, rows, scope_tag
from scrubjay_bot.translations import duration, later, moment, say
from scrubjay_storage.heartbeats import Heartbeat, Mute

_STATES = {
    "new": later("no beat yet"),
    "up": later("well"),
    "running": later("running"),
    "failed": later("its last run failed"),
    "silent": later("silent"),
}


def tag(heartbeat: Heartbeat) -> str:
    """Stands for it in a button, where its name may not fit."""
    return scope_tag(f"{heartbeat.agent_id} {heartbeat.name}")


def called(agent: str, heartbeat: str | None) -> str:
    return f"{agent}/{heartbeat}" if heartbeat and heartbeat != agent else agent


def _line(heartbeat: Heartbeat) -> str:
    last = say("last beat {time}", time=moment(heartbeat.beat_at)) if heartbeat.beat_at else None
    return joined(called(heartbeat.agent, heartbeat.name), say(_STATES[heartbeat.state]), last)


def heartbeats_card(heartbeats: Sequence[Heartbeat], mutes: Sequence[Mute]) -> Card:
    title = say("Heartbeats")
    ordered = sorted(heartbeats, key=lambda heartbeat: heartbeat.state not in ("failed", "silent"))
    blocks: list[Block] = [
        Heading(title),
        Text(first_lines([*map(_line, ordered)], 25) or say("None.")),
    ]
    if windows := [muted(mute) for mute in mutes]:
        blocks.append(Text(first_lines(windows, 25)))
    blocks.append(Note(say("To watch a job, say: new heartbeat NAME every 1d")))
    named = [(called(heartbeat.agent, heartbeat.name), tag(heartbeat)) for heartbeat in ordered]
    return Card(title, (*blocks, *menu(say("Open a heartbeat"), "beat:open:", named)))


def muted(mute: Mute) -> str:
    name = called(mute.agent, mute.heartbeat)
    return say("{name} is muted until {time}.", name=name, time=moment(mute.until))


def heartbeat_card(heartbeat: Heartbeat, url: str) -> Card:
    schedule = joined(
        f"{heartbeat.cron} ({heartbeat.time_zone})"
        if heartbeat.cron
        else say("Period: {length}", length=duration(heartbeat.period)),
        say("Grace: {length}", length=duration(heartbeat.grace)),
        say("Next check: {time}", time=moment(heartbeat.due_at)),
    )
    blocks: list[Block] = [Heading(_line(heartbeat)), Note(schedule)]
    buttons = [Button(say("Who is told?"), f"chain:open:{heartbeat.agent_id}")]
    if heartbeat.ping_token:
        secret = say(
            "Add /fail to the URL to report a failure, or /start when a run begins. Whoever has "
            "the URL can do this much and no more."
        )
        blocks += [
            Text(say("End the job with:")),
            Quote(f"curl -fsS --retry 5 {url}"),
            Note(secret),
        ]
        buttons += [
            Button(say("Replace the URL"), f"beat:url:{tag(heartbeat)}"),
            Button(say("Stop watching"), f"beat:stop?:{tag(heartbeat)}", "danger"),
        ]
    return Card(_line(heartbeat), (*blocks, *rows(buttons)))
