"""Gets a process its own database login, starting the embedded Postgres if nothing else has."""

import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field

from filelock import Timeout

from scrubjay_bot.runtime import embedded, programs
from scrubjay_bot.runtime.home import Home
from scrubjay_bot.runtime.supervisor import Supervisor
from scrubjay_bot.settings import Settings
from scrubjay_storage import schema
from scrubjay_storage.database import LONG_SECONDS, Database
from scrubjay_storage.errors import Unavailable
from scrubjay_storage.schema import Login

_PATIENCE = 120


@dataclass(frozen=True)
class Logins:
    given: str = field(repr=False)
    secret: str | None = field(repr=False)
    """None when `given` is already one process's own login rather than the owner's."""

    @classmethod
    def of(cls, settings: Settings) -> "Logins":
        if settings.database_url is None:
            home = Home(settings.home)
            return cls(embedded.owner_url(home), home.secret)
        url = settings.database_url.get_secret_value()
        if schema.is_service_login(url):
            return cls(url, None)
        return cls(url, schema.password_in(url) or Home(settings.home).secret)

    def url(self, login: Login) -> str:
        return schema.login_url(self.given, self.secret, login) if self.secret else self.given

    def migrate(self) -> list[str]:
        return schema.migrate(self.given, self.secret) if self.secret else []

    def open(self, login: Login, size: int = 4, seconds: float = LONG_SECONDS) -> Database:
        """A process that others wait for gives its statements fewer `seconds`."""
        schema.verify(self.url(login), login)
        return Database(self.url(login), size=size, seconds=seconds)


@contextmanager
def reach_database(settings: Settings, *, migrate: bool = True) -> Iterator[Logins]:
    """For commands, which work whether or not `scrubjay up` is running."""
    logins = Logins.of(settings)
    if settings.database_url is not None:
        if migrate and logins.secret and not _usable(logins):
            logins.migrate()
        yield logins
        return

    home, deadline, told = Home(settings.home), time.monotonic() + _PATIENCE, False
    while not (home.is_up() and (_usable(logins) if migrate else schema.reachable(logins.given))):
        with ExitStack() as stack:
            with suppress(Timeout):
                if not home.is_up():
                    stack.enter_context(home.servers_lock.acquire(timeout=0.2))
            if home.servers_lock.is_locked:
                supervisor = stack.enter_context(Supervisor(home))
                embedded.start_postgres(home, programs.install(settings), supervisor)
                if migrate:
                    logins.migrate()
                yield logins
                return
        if time.monotonic() > deadline:
            raise Unavailable(f"The database did not come up. See the logs in {home.path}/logs.")
        if not told:
            told = True
            print("Waiting for the database…", file=sys.stderr)
    yield logins


def _usable(logins: Logins) -> bool:
    try:
        schema.verify(logins.url(Login.OPERATOR), Login.OPERATOR)
    except Unavailable:
        return False
    return True
