"""`/livez` and `/readyz` for the processes that have no HTTP of their own.

Not live means stuck, which a restart mends. Not ready means that something outside is missing,
which a restart does not, so an outage of Postgres, Redis or a platform restarts nothing.
"""

import atexit
import os
import socket
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import TYPE_CHECKING, Any

from scrubjay_bot.runtime.logins import Logins
from scrubjay_bot.settings import Settings, SetupError
from scrubjay_storage import chat
from scrubjay_storage.database import Database
from scrubjay_storage.errors import Unavailable
from scrubjay_storage.schema import Login

if TYPE_CHECKING:
    from celery import Celery

# Not among the settings, since `up` hands those to every process and they cannot share a port.
PORT = "SCRUBJAY_PROBE_PORT"
STUCK_AFTER = 300

Check = Callable[[], str | None]
"""Returns what is wrong."""

_in_hand: dict[str, float] = {}


def began(work: str) -> None:
    """The process is stuck unless this work soon ends or begins again."""
    _in_hand[work] = time.monotonic()


def serve_for_worker(settings: Settings, login: Login, app: "Celery | None" = None) -> None:
    if not os.environ.get(PORT):
        return
    ready: list[Check] = [partial(_postgres, _database(settings, login))]
    if app is not None:
        from celery import signals

        def starts(task: Any, task_id: str, **_: object) -> None:
            began(f"The task {task.name} {task_id}")

        def ends(task: Any, task_id: str, **_: object) -> None:
            _in_hand.pop(f"The task {task.name} {task_id}", None)

        signals.task_prerun.connect(starts, weak=False)
        signals.task_postrun.connect(ends, weak=False)
        ready.append(partial(_redis, app))
    _serve(settings, [_stuck_work], ready)


def serve_for_gateway(settings: Settings, platform: str, connected: Callable[[], bool]) -> None:
    if not os.environ.get(PORT):
        return
    database = _database(settings, Login.GATEWAY)

    def connection() -> str | None:
        return None if connected() else f"It is not connected to {platform}."

    _serve(settings, [_Backlog(database, platform)], [connection, partial(_postgres, database)])


class _Backlog:
    """A long queue moves; a stuck gateway leaves the same event at the front."""

    def __init__(self, database: Database, platform: str) -> None:
        self._reader = database.on_platform(platform)
        self._front: str | None = None
        self._since = time.monotonic()

    def __call__(self) -> str | None:
        front = None
        with suppress(Unavailable), self._reader.transaction() as tx:
            front = chat.next_chat_event(tx)
        if front is None or front != self._front:
            self._front, self._since = front, time.monotonic()
        elif (waited := time.monotonic() - self._since) > STUCK_AFTER:
            return f"A chat event has been next in line for {waited:.0f} s."
        return None


def _stuck_work() -> str | None:
    for work, since in _in_hand.copy().items():
        if (lasted := time.monotonic() - since) > STUCK_AFTER:
            return f"{work} has lasted {lasted:.0f} s."
    return None


def _database(settings: Settings, login: Login) -> Database:
    """A connection of their own, so that a busy process does not fail its probes."""
    database = Database(Logins.of(settings).url(login), size=1, patience=2, seconds=2)
    atexit.register(database.close)
    return database


def _postgres(database: Database) -> str | None:
    # Without the cause, which may name hosts and logins: anyone who can reach the port may ask.
    with suppress(Unavailable), database.transaction():
        return None
    return "Postgres does not answer."


def _redis(app: "Celery") -> str | None:
    # A refused password and a refused connection share no base class.
    with suppress(Exception), app.connection_for_write() as connection:
        connection.ensure_connection(max_retries=0)
        return None
    return "Redis does not answer."


def _serve(settings: Settings, live: Sequence[Check], ready: Sequence[Check]) -> None:
    class Handler(BaseHTTPRequestHandler):
        timeout = 10

        def do_GET(self) -> None:
            checks = {"/livez": live, "/readyz": ready}.get(self.path)
            if checks is None:
                self.send_error(404)
                return
            fault = next(filter(None, (check() for check in checks)), None)
            with suppress(ConnectionError):  # The asker gave up.
                self.send_response(503 if fault else 200)
                self.send_header("Content-Type", "text/plain; charset=utf-8")
                self.end_headers()
                self.wfile.write(f"{fault or 'ok'}\n".encode())

        def log_message(self, *_: object) -> None:
            pass

    class Server(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET

    port = os.environ.get(PORT, "")
    try:
        server = Server((settings.host, int(port)), Handler)
    except (ValueError, OverflowError):
        raise SetupError(f"{PORT} must be a port number.") from None
    except OSError as error:
        raise SetupError(f"Cannot listen on {settings.host}:{port}: {error.strerror}.") from None
    threading.Thread(target=server.serve_forever, name="probes", daemon=True).start()
