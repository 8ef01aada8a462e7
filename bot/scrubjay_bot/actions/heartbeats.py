"""Heartbeats: a job that fails or falls silent raises a blocker, unless it is muted."""

import re
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from cronsim import CronSim, CronSimError

from scrubjay_bot.actions.blockers import as_detail
from scrubjay_bot.actions.validators import time_zone
from scrubjay_storage import heartbeats, identity
from scrubjay_storage.database import Actor, Database, Manager, Transaction
from scrubjay_storage.errors import Invalid
from scrubjay_storage.heartbeats import Beat, Heartbeat, Mute

Schedule = timedelta | str
"""A period, or a cron expression."""

_MOST_HEARTBEATS = 10_000
_USUAL_GRACE = timedelta(hours=1)
# Crontab's own, which cronsim does not know.
_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}


def ping_url(base_url: str, heartbeat: Heartbeat) -> str:
    return f"{base_url}/ping/{heartbeat.ping_token}"


def _next(schedule: Schedule, zone: str, after: datetime) -> tuple[datetime, timedelta]:
    """The next expected beat, and the time from it to the one after."""
    if isinstance(schedule, timedelta):
        return after + schedule, schedule
    cron = schedule.strip()
    if cron.lower() == "@reboot":
        raise Invalid("@reboot has no schedule, so silence would mean nothing. Give a period.")
    try:
        local = after.astimezone(ZoneInfo(time_zone(zone)))
        times = CronSim(_NICKNAMES.get(cron.lower(), cron), local)
        # In the hour that autumn repeats, the first one offered may already have passed.
        coming = (at for time in times if (at := time.astimezone(UTC)) > after)
        first, second = next(coming), next(coming)
    except (CronSimError, StopIteration) as error:
        raise Invalid(f'"{cron}" is not a cron expression that recurs. {error}'.strip()) from None
    return first, second - first


def _now(tx: Transaction) -> datetime:
    return identity.now(tx).astimezone(UTC)


def _beat(
    name: str, at: datetime, schedule: Schedule, grace: timedelta, zone: str, failed: bool = False
) -> Beat:
    expected, period = _next(schedule, zone, at)
    cron = schedule.strip() if isinstance(schedule, str) else None
    return Beat(name, at, expected + grace, period, cron, zone, grace, "failed" if failed else "up")


def beat(
    agent: Actor,
    name: str,
    schedule: Schedule,
    grace: timedelta,
    zone: str = "UTC",
    age: timedelta = timedelta(0),
    *,
    failed: bool = False,
) -> Heartbeat:
    """A run that `failed` shows that the job is not silent, and resolves nothing."""
    with agent.transaction() as tx:
        if not heartbeats.has_room_for(tx, name, _MOST_HEARTBEATS):
            raise Invalid(f"An agent has at most {_MOST_HEARTBEATS:,} heartbeats. Stop one first.")
        return heartbeats.beat(tx, _beat(name, _now(tx) - age, schedule, grace, zone, failed))


def set_up(
    owner: Manager, agent: str, name: str, schedule: Schedule, grace: timedelta | None, zone: str
) -> Heartbeat:
    """Expects a job from now on, or changes its schedule. Its URL stays."""
    check(name, schedule, zone)
    grace = grace or min(_USUAL_GRACE, _next(schedule, zone, datetime.now(UTC))[1])
    with owner.managing() as tx:
        return heartbeats.set_up(tx, agent, _beat(name, _now(tx), schedule, grace, zone))


def check(name: str, schedule: Schedule, zone: str) -> None:
    if not re.fullmatch(r"\w[\w .:-]{0,99}", name):
        raise Invalid(
            f'"{name}" cannot be a heartbeat. Use up to 100 letters, digits, dots and dashes.'
        )
    _next(schedule, time_zone(zone), datetime.now(UTC))


def ping(database: Database, token: str, signal: str, output: str) -> None:
    """`signal` is what follows the URL: nothing, `start`, `fail`, `log` or an exit status."""
    status = int(signal or 0) if re.fullmatch(r"[0-9]{0,3}", signal) else None
    if signal not in ("start", "fail", "log") and (status is None or status > 255):
        raise Invalid("A ping URL may end in /start, /fail, /log or an exit status up to /255.")
    detail = as_detail(output) if status or signal == "fail" else None
    with database.transaction() as tx:
        known = heartbeats.pinged(tx, token)
        if signal == "start":
            heartbeats.start_run(tx, token)
        elif signal != "log":
            expected, _ = _next(known.cron or known.period, known.time_zone, _now(tx))
            heartbeats.end_run(tx, token, expected + known.grace, status, detail)


def tended(person: Manager) -> list[Heartbeat]:
    with person.managing() as tx:
        return heartbeats.tended(tx)


def replace_url(keeper: Manager, name: str, agent: str | None = None) -> Heartbeat:
    """Here and below, an agent that acts for itself is not named."""
    with keeper.managing() as tx:
        return heartbeats.replace_token(tx, agent, name)


def stop(keeper: Manager, name: str, agent: str | None = None) -> None:
    with keeper.managing() as tx:
        heartbeats.stop(tx, agent, name)


def mute(person: Manager, agent: str, heartbeat: str | None, until: datetime | None) -> None:
    """Without `until`, the window ends now, and what is still wrong is raised."""
    with person.managing() as tx:
        heartbeats.set_mute(tx, agent, heartbeat, until)


def mutes(person: Manager) -> list[Mute]:
    with person.managing() as tx:
        return heartbeats.mutes(tx)
