"""Everything on one machine, in the foreground."""

import logging
import os
import shutil
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

import httpx
from filelock import Timeout
from pydantic import SecretStr

from scrubjay_bot.delivery.senders import senders
from scrubjay_bot.llm.endpoint import Endpoint
from scrubjay_bot.runtime import embedded, programs
from scrubjay_bot.runtime.home import Home
from scrubjay_bot.runtime.logins import Logins
from scrubjay_bot.runtime.supervisor import Program, Supervisor
from scrubjay_bot.settings import Settings, SetupError
from scrubjay_storage.schema import Login

log = logging.getLogger(__name__)

_SCRUBJAY = [sys.executable, "-P", "-m", "scrubjay_bot"]
_WORKERS = [sys.executable, "-P", "-m", "scrubjay_workers"]
_METRICS_OFFSETS = {"scheduler": 0, "api": 1, "slack": 2, "discord": 3}
_OF_SOURCES = ["notion_token", "drive_key", "confluence_token", "imap_password", "git_read_token"]
_HELD_BY = dict.fromkeys(_OF_SOURCES, "sync") | {"git_token": "index"}


@contextmanager
def running(settings: Settings) -> Iterator[Logins]:
    """Starts every process, keeps them alive while the block runs, then stops them."""
    home = Home(settings.home)
    senders(settings)  # A malformed mail setting is better told now than at the first blocker.
    Endpoint.of(settings)  # Likewise one for the language model.
    with ExitStack() as stack:
        try:
            stack.enter_context(home.up_lock.acquire(timeout=2))
        except Timeout:
            raise SetupError(f"Scrubjay is already running on {home.path}.") from None
        stack.enter_context(home.servers_lock)
        supervisor = stack.enter_context(Supervisor(home))
        stopping = threading.Event()
        try:
            _require_free_port(settings)
            logins = _start_servers(settings, home, supervisor)
            _prepare_models(settings)
            for program in _services(settings, home, logins):
                supervisor.start(program)
            tending = threading.Thread(target=_tend, args=[supervisor, stopping])
            tending.start()
            stack.callback(tending.join)
            yield logins
        finally:
            # A second Ctrl-C must not leave children half stopped.
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                signal.signal(number, signal.SIG_IGN)
            stopping.set()


def wait_until_ready(settings: Settings) -> None:
    with httpx.Client(trust_env=False) as client:
        while True:
            with suppress(httpx.HTTPError):
                if client.get(f"{settings.local_url}/readyz").is_success:
                    return
            time.sleep(0.2)


def _tend(supervisor: Supervisor, stopping: threading.Event) -> None:
    while not stopping.wait(0.2):
        try:
            supervisor.tend()
        except OSError as error:
            log.error("Could not restart a process: %s", error)
            stopping.wait(5)


def _require_free_port(settings: Settings) -> None:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        socket.create_server((settings.host, settings.port), family=family).close()
    except OSError as error:
        raise SetupError(
            f"Cannot listen on {settings.host}:{settings.port}: {os.strerror(error.errno or 0)}. "
            "Set SCRUBJAY_PORT or SCRUBJAY_HOST."
        ) from None


def _start_servers(settings: Settings, home: Home, supervisor: Supervisor) -> Logins:
    logins = Logins.of(settings)
    if logins.secret is None:
        raise SetupError(
            "`scrubjay up` needs the database owner's URL, to give each process its own."
        )
    if settings.redis_url is None:
        embedded.start_redis(home, programs.install(settings), supervisor)
    if settings.database_url is None:
        embedded.start_postgres(home, programs.install(settings), supervisor)
    logins.migrate()
    return logins


def _prepare_models(settings: Settings) -> None:
    """In a process of its own, which gives PyTorch's memory back when it ends."""
    if subprocess.run([*_SCRUBJAY, "models"], env=_environment(settings)).returncode:
        log.warning("Starting without some models: answers will be marked as degraded.")


def _environment(settings: Settings, **changes: object) -> dict[str, str]:
    """The settings as variables. Children read no `.env`, so they get only what is passed here."""
    env = {k: v for k, v in os.environ.items() if not k.upper().startswith("SCRUBJAY_")}
    for name, value in (dict(settings) | changes).items():
        if value is not None:
            plain = value.get_secret_value() if isinstance(value, SecretStr) else str(value)
            env[f"SCRUBJAY_{name.upper()}"] = plain
    return env | {"SCRUBJAY_ENV_FILE": os.devnull, "PYTHONUNBUFFERED": "1"}


def _services(settings: Settings, home: Home, logins: Logins) -> Iterator[Program]:
    redis = settings.redis_url or embedded.redis_url(home)
    cannot_send = dict.fromkeys(["slack_bot_token", "slack_app_token", "discord_token", "smtp_url"])

    def program(name: str, command: list[str], login: Login, **changes: object) -> Program:
        if login in (Login.WORKER, Login.IMPORTER):
            changes["llm_key"] = None
        if settings.metrics_port:
            changes["metrics_port"] = settings.metrics_port + _METRICS_OFFSETS.get(name, 0)
        changes |= {secret: None for secret, holder in _HELD_BY.items() if holder != name}
        env = _environment(settings, database_url=logins.url(login), redis_url=redis, **changes)
        return Program(name, command, env)

    yield program("api", [*_SCRUBJAY, "serve", "api"], Login.API, **cannot_send)
    for platform in settings.platforms:
        yield program(platform, [*_SCRUBJAY, "serve", platform], Login.GATEWAY)
    yield program("alerts", [*_WORKERS, "alerts"], Login.WORKER)
    yield program("scheduler", [*_WORKERS, "scheduler"], Login.WORKER)
    # Indexing yields the processor to answers and alerts.
    nice = [nice_path] if (nice_path := shutil.which("nice")) else []
    yield program("index", [*nice, *_WORKERS, "index"], Login.WORKER, **cannot_send)
    yield program("sync", [*nice, *_WORKERS, "sync"], Login.IMPORTER, **cannot_send)
