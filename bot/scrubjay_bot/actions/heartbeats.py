"""Heartbeats: a job that falls silent raises a blocker."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from scrubjay_bot.actions.validators import time_zone
from scrubjay_storage import blockers, directory, identity
from scrubjay_storage.database import Actor, Database
from scrubjay_storage.errors import Invalid

_MOST_HEARTBEATS = 10_000


def next_by_cron(cron: str, zone: str, after: datetime) -> tuple[datetime, timedelta]:
    """The next expected beat, and the time from it to the one after."""
    try:
        times = CronSim(cron, after.astimezone(ZoneInfo(time_zone(zone))))
        # In the hour that autumn repeats, the first one offered may already have passed.
        coming = (at for time in times if (at := time.astimezone(UTC)) > after)
        first, second = next(coming), next(coming)
    except (CronSimError, StopIteration) as error:
        raise Invalid(f'"{cron}" is not a cron expression that recurs. {error}'.strip()) from None
    return first, second - first


def beat(
    agent: Actor,
    name: str,
    schedule: timedelta | str,
    grace: timedelta,
    zone: str = "UTC",
    age: timedelta = timedelta(0),
) -> datetime:
    """`schedule` is a period or a cron expression. Returns when silence becomes a blocker."""
    with agent.transaction() as tx:
        at = identity.now(tx).astimezone(UTC) - age
        if isinstance(schedule, str):
            expected, period = next_by_cron(schedule, zone, at)
        else:
            expected, period = at + schedule, schedule
        if not blockers.has_room_for(tx, name, _MOST_HEARTBEATS):
            raise Invalid(f"An agent has at most {_MOST_HEARTBEATS:,} heartbeats. Stop one first.")
        return blockers.beat(tx, name, at, period, expected + grace)


def stop_heartbeat(agent: Actor, name: str) -> None:
    with agent.transaction() as tx:
        blockers.stop_heartbeat(tx, name)


def end_heartbeat(operator: Database, agent: str, name: str) -> None:
    with operator.managing() as tx:
        blockers.end_heartbeat(tx, directory.agent_id(tx, agent), name)
