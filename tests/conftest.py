import itertools
import os
from contextlib import contextmanager
from functools import cache

import psycopg
import pytest
from hypothesis import HealthCheck, settings
from psycopg.conninfo import make_conninfo

from scrubjay_bot.models import Models
from scrubjay_bot.runtime import embedded, programs
from scrubjay_bot.runtime.home import Home
from scrubjay_bot.runtime.logins import Logins
from scrubjay_bot.runtime.supervisor import Supervisor
from scrubjay_bot.settings import Settings
from tests.support.team import Team

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

# A developer's own tokens and database must never reach a test.
for name in [name for name in os.environ if name.startswith(("SCRUBJAY_", "SLACK_"))]:
    if name != "SCRUBJAY_CACHE":
        del os.environ[name]
os.environ["SCRUBJAY_ENV_FILE"] = os.devnull

_SLOW_FIXTURES = {"new_team", "models", "stack"}
# These start programs of their own.
_SLOW_PATHS = (
    "tests/deployment/",
    "tests/storage/",
    "tests/bot/client/test_client.py",
    "tests/bot/plugin/test_commands.py",
    "tests/bot/plugin/test_hooks.py",
    "tests/bot/runtime/test_up.py",
    "tests/bot/sync/test_scheduled.py",
)
# For CI's time, these run with the long tests: whole, or only on the platform named.
_LONG = {
    "tests/bot/answering/test_precedence.py": "",
    "tests/bot/answering/test_small_team.py": "",
    "tests/bot/answering/test_turns.py": "",
    "tests/bot/blockers/test_surviving.py": "",
    "tests/bot/runtime/test_up.py::test_with_no_tokens": "",
    "tests/bot/sync/git_export/test_push.py": "",
    "tests/bot/sync/sources/test_notion.py": "",
    "tests/journeys/test_agents.py": "[discord",
    "tests/journeys/test_capturing.py": "[discord",
    "tests/journeys/test_contributing.py": "[discord",
    "tests/journeys/test_faults.py": "[discord",
    "tests/journeys/test_forwarding.py": "[slack",
    "tests/journeys/test_on_call.py": "[slack",
    "tests/journeys/test_plain_words.py": "[slack",
    "tests/journeys/test_reviewing.py": "[discord",
    "tests/journeys/test_threads.py::test_a_private_answer": "[slack",
}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        file = item.nodeid.partition("::")[0]
        if _SLOW_FIXTURES.isdisjoint(item.fixturenames) and not file.startswith(_SLOW_PATHS):
            item.add_marker("quick")
        if any(item.nodeid.startswith(t) and part in item.name for t, part in _LONG.items()):
            item.add_marker("deployment")
        # The journeys share one running Scrubjay, which each worker would otherwise start anew.
        group = "journeys" if file.startswith("tests/journeys/") else file
        item.add_marker(pytest.mark.xdist_group(group))
    # The longest group starts first, so that the workers finish together.
    items.sort(key=lambda item: not item.nodeid.startswith("tests/journeys/"))


@pytest.fixture(scope="session")
def new_team(tmp_path_factory):
    """Opens a team on a fresh copy of the migrated database, in a real Postgres."""
    home = Home(tmp_path_factory.mktemp("cluster"))
    template = Logins(embedded.owner_url(home), home.secret)
    numbers = itertools.count()

    @contextmanager
    def open_team():
        name = f"team_{next(numbers)}"
        root.execute(f"create database {name} template scrubjay owner scrubjay_owner")
        with Team(Logins(make_conninfo(template.given, dbname=name), home.secret)) as team:
            yield team
        root.execute(f"drop database {name} with (force)")

    with Supervisor(home) as supervisor:
        embedded.start_postgres(home, programs.install(Settings(_env_file=None)), supervisor)
        template.migrate()
        superuser = make_conninfo(template.given, user="postgres", dbname="postgres")
        with psycopg.connect(superuser, autocommit=True) as root:
            # Nothing here needs to survive a power cut.
            root.execute("alter system set fsync = off")
            root.execute("select pg_reload_conf()")
            yield open_team


@pytest.fixture
def team(new_team):
    with new_team() as team:
        yield team


@pytest.fixture(scope="session")
def models():
    return _Remembering(Settings(_env_file=None))


class _Remembering(Models):
    """Many tests ask the same question of the same note, and the examiner is slow."""

    def __init__(self, settings):
        super().__init__(settings)
        self._examined = cache(super().examine)

    def examine(self, texts, statements):
        return self._examined(tuple(texts), tuple(statements))
