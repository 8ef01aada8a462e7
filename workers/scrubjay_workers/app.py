"""The Celery app. A task is only a nudge to look in Postgres, so losing one loses nothing."""

import logging
import threading
import time
from collections.abc import Callable
from functools import cached_property

from celery import Celery

from scrubjay_bot.actions import (
    advice,
    blockers,
    embeddings,
    review,
    rotations,
    upgrades,
    weekly_upkeep,
)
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

# Far more than there is work for, since a receiver that hangs holds one until its deadline.
SENDERS = 64
QUEUES = dict.fromkeys(["deliver", "escalate", "pulse", "upkeep"], "alerts")
QUEUES |= dict.fromkeys(["index", "age", "advise"], "index")
_TURN = 3


class Jobs:
    def __init__(self, settings: Settings, database: Database) -> None:
        self.database = database
        self._settings = settings
        self._senders = threading.Semaphore(SENDERS)
        self._stopping = threading.Event()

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
        """On threads that are not Celery's, so that routes that hang cannot stop the climbing."""
        outbox = self._outbox

        def send() -> None:
            try:
                _repeat(lambda: not self._stopping.is_set() and outbox.deliver_one(add))
            finally:
                self._senders.release()

        def add() -> None:
            if self._senders.acquire(blocking=False):
                threading.Thread(target=_task(send), daemon=True).start()

        add()

    def finish_sending(self) -> None:
        """Before stopping, since a send left unmarked would be made again."""
        self._stopping.set()
        for _ in range(SENDERS):
            self._senders.acquire()

    def escalate(self) -> None:
        _repeat(lambda: blockers.escalate_batch(self.database))

    def pulse(self) -> None:
        """It came through Redis, so it shows that the whole way to a worker is open."""
        health.pulse(self.database, "alerts", [*self._outbox.couriers, *self._outbox.senders])

    def upkeep(self) -> None:
        rotations.announce_shifts(self.database)
        review.route_proposals(self.database)
        runner.report_late(self.database)

    def age(self) -> None:
        weekly_upkeep.keep_up(self.database, self._models)

    def advise(self) -> None:
        _repeat(lambda: advice.advise_batch(self.database, self._models))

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
    url = given or embedded.redis_url(Home(settings.home))
    app = Celery("scrubjay", broker=_verified(url))
    transport: dict[str, object] = {"socket_timeout": 5, "socket_connect_timeout": 2}
    if url.startswith("sentinel://"):
        transport["master_name"] = settings.redis_master
    app.conf.update(
        task_ignore_result=True,
        task_publish_retry=False,
        task_routes={name: {"queue": queue} for name, queue in QUEUES.items()},
        broker_connection_max_retries=None,
        broker_connection_retry_on_startup=True,
        broker_transport_options=transport,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
    )
    for name in QUEUES:
        app.task(name=name)(_task(getattr(jobs, name)))
    return app


def _verified(url: str) -> str:
    """Left to itself, Celery takes any certificate."""
    if not url.startswith("rediss://") or "ssl_cert_reqs=" in url:
        return url
    return f"{url}{'&' if '?' in url else '?'}ssl_cert_reqs=required"


def _task(job: Callable[[], None]) -> Callable[[], None]:
    def run() -> None:
        try:
            job()
        except Unavailable as error:
            log.warning("%s", error)

    return run
