"""The Celery app. A task is only a nudge to look in Postgres, so losing one loses nothing."""

import logging
import threading
import time
from collections.abc import Callable
from functools import cached_property

from celery import Celery

from scrubjay_bot.actions import blockers, embeddings, review, upgrades, weekly_upkeep
from scrubjay_bot.chat.couriers import couriers
from scrubjay_bot.delivery.outbox import Outbox
from scrubjay_bot.delivery.senders import senders
from scrubjay_bot.models import Models
from scrubjay_bot.monitoring import health
from scrubjay_bot.runtime import embedded
from scrubjay_bot.runtime.home import Home
from scrubjay_bot.settings import Settings
from scrubjay_bot.sync import runner
from scrubjay_storage.database import Database
from scrubjay_storage.errors import Unavailable

log = logging.getLogger(__name__)

SENDERS = 8
QUEUES = dict.fromkeys(["deliver", "escalate", "pulse", "upkeep"], "alerts")
QUEUES |= dict.fromkeys(["index", "age"], "index")
_TURN = 3


class Jobs:
    def __init__(self, settings: Settings, database: Database) -> None:
        self.database = database
        self._settings = settings
        # Senders never take every thread, so routes that hang cannot stop chains from climbing.
        self._senders = threading.Semaphore(SENDERS)

    @cached_property
    def _outbox(self) -> Outbox:
        return Outbox(
            self.database,
            couriers(self._settings),
            senders(self._settings),
            self._settings.outside_url,
        )

    @cached_property
    def _models(self) -> Models:
        return Models(self._settings)

    def deliver(self) -> None:
        if self._senders.acquire(blocking=False):
            try:
                _repeat(self._outbox.deliver_one)
            finally:
                self._senders.release()

    def escalate(self) -> None:
        _repeat(lambda: blockers.escalate_batch(self.database))

    def pulse(self) -> None:
        """It came through Redis, so it shows that the whole way to a worker is open."""
        health.pulse(self.database, "alerts", [*self._outbox.couriers, *self._outbox.senders])

    def upkeep(self) -> None:
        review.route_proposals(self.database)
        runner.report_late(self.database)

    def age(self) -> None:
        weekly_upkeep.keep_up(self.database, self._models)

    def index(self) -> None:
        _repeat(lambda: upgrades.renew_batch(self.database))
        _repeat(lambda: embeddings.index_batch(self.database, self._models))


def _repeat(step: Callable[[], int]) -> None:
    """While there is work, but briefly, so that a worker can be stopped between tasks."""
    deadline = time.monotonic() + _TURN
    while step() and time.monotonic() < deadline:
        pass


def create_app(settings: Settings, jobs: Jobs) -> Celery:
    given = settings.redis_url and settings.redis_url.get_secret_value()
    app = Celery("scrubjay", broker=given or embedded.redis_url(Home(settings.home)))
    app.conf.update(
        task_ignore_result=True,
        task_publish_retry=False,
        task_routes={name: {"queue": queue} for name, queue in QUEUES.items()},
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_transport_options={"socket_timeout": 5, "socket_connect_timeout": 2},
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
    )
    for name in QUEUES:
        app.task(name=name)(_task(getattr(jobs, name)))
    return app


def _task(job: Callable[[], None]) -> Callable[[], None]:
    def run() -> None:
        try:
            job()
        except Unavailable as error:
            log.warning("%s", error)

    return run
