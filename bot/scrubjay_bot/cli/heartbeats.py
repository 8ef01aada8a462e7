"""Commands for heartbeats and maintenance windows."""

from datetime import UTC, datetime
from typing import Annotated

import typer

from scrubjay_bot.actions import heartbeats, validators
from scrubjay_bot.cli.common import clock_time, group, operating, remark, table, tell
from scrubjay_bot.settings import load_settings
from scrubjay_storage.errors import Invalid, NotFound
from scrubjay_storage.heartbeats import Heartbeat

commands = typer.Typer()
heartbeat = group(commands, "heartbeat", "The jobs whose silence becomes a blocker.")

_Only = Annotated[str | None, typer.Argument(metavar="[HEARTBEAT]", help="Only this one.")]


def _tell_url(shown: Heartbeat) -> None:
    tell(heartbeats.ping_url(load_settings().outside_url, shown))


@heartbeat.command("set")
def set_heartbeat(
    agent: str,
    name: str,
    every: Annotated[str | None, typer.Option(help="Such as 15m or 1d.")] = None,
    cron: Annotated[str | None, typer.Option(help='Such as "30 2 * * *" or @daily.')] = None,
    time_zone: Annotated[str, typer.Option(help="Of --cron.")] = "UTC",
    grace: Annotated[
        str | None,
        typer.Option(help="How late a run may end. Default: 1h, or its period if shorter."),
    ] = None,
) -> None:
    """Expect a job from now on. Standard output is its ping URL alone."""
    if (every is None) == (cron is None):
        raise Invalid("Give either --every or --cron.")
    schedule = cron or validators.duration(every or "", most_days=366)
    with operating() as database:
        made = heartbeats.set_up(
            database,
            agent,
            name,
            schedule,
            validators.duration(grace) if grace else None,
            time_zone,
        )
    _tell_url(made)
    remark(f"Silence past {clock_time(made.due_at, time_zone)} becomes a blocker.")


@heartbeat.command("list")
def list_heartbeats() -> None:
    """Every heartbeat that is expected."""
    with operating() as database:
        rows = [
            [
                h.agent,
                h.name,
                clock_time(h.beat_at) if h.beat_at else "",
                clock_time(h.due_at),
                h.state,
            ]
            for h in heartbeats.tended(database)
        ]
    table(["agent", "heartbeat", "last beat", "next check", "state"], rows)


@heartbeat.command()
def url(
    agent: str,
    name: str,
    replace: Annotated[bool, typer.Option("--replace", help="The old one stops working.")] = False,
) -> None:
    """Print a heartbeat's ping URL."""
    with operating() as database:
        if replace:
            heartbeats.replace_url(database, name, agent)
        for known in heartbeats.tended(database):
            if (known.agent.lower(), known.name) == (agent.lower(), name):
                return _tell_url(known)
    raise NotFound("This agent has no such heartbeat. See: scrubjay heartbeat list")


@heartbeat.command()
def stop(agent: str, name: str) -> None:
    """Stop expecting a retired job's heartbeat. Only a beat with a token starts it again."""
    with operating() as database:
        heartbeats.stop(database, name, agent)
    tell(f"{name} is no longer expected.")


@commands.command()
def mute(
    agent: str,
    only: _Only = None,
    until: Annotated[str | None, typer.Option(help="Such as 2027-01-04T09:00+01:00.")] = None,
    length: Annotated[str | None, typer.Option("--for", help="Such as 2h.")] = None,
) -> None:
    """Tell nobody of an agent's blockers for a while. What is still wrong then is raised."""
    if (until is None) == (length is None):
        raise Invalid("A maintenance window needs an end: give either --until or --for.")
    end = (
        validators.moment(until, None)
        if until
        else datetime.now(UTC) + validators.duration(length or "")
    )
    with operating() as database:
        heartbeats.mute(database, agent, only, end)
    tell(f"{only or agent} is muted until {clock_time(end)}.")


@commands.command()
def unmute(agent: str, only: _Only = None) -> None:
    """End a maintenance window now."""
    with operating() as database:
        heartbeats.mute(database, agent, only, None)
    tell(f"The maintenance window of {only or agent} has ended.")


@commands.command()
def mutes() -> None:
    """The maintenance windows in force."""
    with operating() as database:
        rows = [
            [m.agent, m.heartbeat or "", clock_time(m.until)] for m in heartbeats.mutes(database)
        ]
    table(["agent", "heartbeat", "muted until"], rows)
