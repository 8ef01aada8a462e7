"""Watches Postgres for due work and wakes the workers. Two at once are harmless.

The scheduler and the alerts worker also watch each other. Whichever survives tells the admins, and
does the other's part meanwhile.
"""

import logging
import threading
import time
from collections.abc import Callable
from datetime import datetime

import httpx
from celery import Celery

from scrubjay_bot.models import Models
from scrubjay_bot.monitoring import health
from scrubjay_bot.monitoring.health import NO_INDEXER, NO_SCHEDULER, SILENT_AFTER, STALLED
from scrubjay_bot.network import deadline
from scrubjay_bot.runtime import probes
from scrubjay_bot.settings import Settings
from scrubjay_storage import deliveries
from scrubjay_storage.deliveries import WorkDue
from scrubjay_storage.errors import Unavailable
from scrubjay_storage.health import VitalSigns, vital_signs
from scrubjay_workers.app import Jobs

log = logging.getLogger(__name__)

_TICK = 0.2
_PULSE = 3
_UPKEEP = 15
_MONITOR = 60
# After a start or an outage, before a gateway is missed.
_TIME_TO_CONNECT = 30
# It yields the processor to everything else, and no blocker waits for it.
_INDEXER_SILENT_AFTER = 300


class Scheduler:
    def __init__(self, settings: Settings, app: Celery, jobs: Jobs) -> None:
        self._settings = settings
        self._embedder = Models(settings).embedder_name
        self._app = app
        self._jobs = jobs
        self._started: dict[str, tuple[float, threading.Thread]] = {}
        self._oldest: tuple[datetime | None, float] = (None, 0)
        self._watching_since = time.monotonic()
        self._has_room = True

    def run(self, turn: Callable[[], float]) -> None:
        """Repeats `lead` or `stand_by`, which return how long to rest."""
        while True:
            probes.began("The scheduler's turn")
            try:
                time.sleep(turn())
            except Unavailable as error:
                log.warning("%s", error)
                self._oldest, self._watching_since = (None, 0), time.monotonic()
                time.sleep(_TICK)
            except Exception:
                # As a thread of the alerts worker, nothing would start it again.
                log.exception("The scheduler's turn failed")
                time.sleep(_PULSE)

    def lead(self) -> float:
        signs = self._vital_signs()
        if signs.silence("scheduler") > _PULSE:
            health.pulse(self._jobs.database, "scheduler")
        if NO_SCHEDULER in signs.troubles:
            health.clear(self._jobs.database, NO_SCHEDULER)
        self._watch_indexer(signs)
        if self._schedule(signs) and self._settings.monitor_url:
            self._aside("monitor", _MONITOR, self._ping_monitor)
        return _TICK

    def stand_by(self) -> float:
        signs = self._vital_signs()
        if not self._silent(signs, "scheduler"):
            return 1
        if NO_SCHEDULER not in signs.troubles:
            log.error("The scheduler has stopped")
            health.report(self._jobs.database, NO_SCHEDULER)
        self._schedule(signs)
        return _TICK

    def _vital_signs(self) -> VitalSigns:
        with self._jobs.database.transaction() as tx:
            return vital_signs(tx)

    def _schedule(self, signs: VitalSigns) -> bool:
        """True if the workers are known to be doing their part."""
        with self._jobs.database.transaction() as tx:
            due = deliveries.work_due(tx, self._embedder)
        stalled = self._stuck(due) or self._silent(signs, "alerts")
        # Not the mere opposite: a scheduler that has just started must not clear another's report.
        well = not stalled and signs.silence("alerts") < SILENT_AFTER / 2
        if stalled and not due.stalled:
            log.error("Escalation has stalled")
            health.report(self._jobs.database, STALLED)
        elif due.stalled and well and signs.overdue < SILENT_AFTER:
            health.clear(self._jobs.database, STALLED)

        self._wake("pulse", _PULSE)
        self._wake("upkeep", _UPKEEP)
        self._wake("age", _UPKEEP)
        for name, since in (("escalate", due.escalation), ("deliver", due.delivery)):
            if since:
                self._wake(name, 0)
            if since and due.stalled:
                self._aside(f"{name} here", 0, getattr(self._jobs, name))
        if time.monotonic() - self._watching_since > _TIME_TO_CONNECT:
            self._aside("illnesses", _PULSE, lambda: health.report_illnesses(self._jobs.database))
        self._aside("disk", _UPKEEP, self._watch_disk)
        if due.indexing:
            self._wake("index", 1)
        if due.advice:
            self._wake("advise", 0.5)
        return well and not due.stalled and self._has_room

    def _watch_disk(self) -> None:
        self._has_room = health.watch_disk(self._jobs.database, self._settings.home)

    def _watch_indexer(self, signs: VitalSigns) -> None:
        if NO_INDEXER in signs.troubles:
            if signs.silence("index") < SILENT_AFTER:
                health.clear(self._jobs.database, NO_INDEXER)
        elif self._silent(signs, "index", _INDEXER_SILENT_AFTER):
            log.error("The index worker has stopped")
            health.report(self._jobs.database, NO_INDEXER)

    def _silent(self, signs: VitalSigns, process: str, after: float = SILENT_AFTER) -> bool:
        """After a start, or an outage of the database, the others get time to come back too."""
        watched = time.monotonic() - self._watching_since
        return min(signs.silence(process), watched) > after

    def _stuck(self, due: WorkDue) -> bool:
        """A backlog moves; a stall leaves the same piece of work at the front."""
        oldest = min(filter(None, (due.escalation, due.delivery)), default=None)
        if oldest != self._oldest[0]:
            self._oldest = (oldest, time.monotonic())
        return oldest is not None and time.monotonic() - self._oldest[1] > SILENT_AFTER

    def _wake(self, task: str, pause: float) -> None:
        self._aside(task, pause, lambda: self._app.send_task(task, expires=30))

    def _aside(self, name: str, pause: float, job: Callable[[], object]) -> None:
        """On a thread, one of a name at a time, so that a dead Redis cannot stop the watching."""
        at, thread = self._started.get(name, (0, None))
        if thread is None or (not thread.is_alive() and time.monotonic() - at >= pause):
            thread = threading.Thread(target=_logged, args=[name, job], daemon=True)
            self._started[name] = (time.monotonic(), thread)
            thread.start()

    def _ping_monitor(self) -> None:
        """When no route reaches anyone, keeping silent is the one alarm left."""
        if unheard := health.unheard(self._jobs.database):
            log.error("Not calling the monitor, since %d blockers have reached nobody", unheard)
        elif url := self._settings.monitor_url:
            with deadline(10):
                httpx.get(
                    url.get_secret_value(), timeout=10, follow_redirects=True
                ).raise_for_status()


def _logged(name: str, job: Callable[[], object]) -> None:
    try:
        job()
    except Exception as error:
        # By type alone: the message may hold a URL with a credential.
        log.warning("Could not run %s: %s", name, type(error).__name__)
        time.sleep(1)
