from concurrent.futures import ThreadPoolExecutor

import pytest

from scrubjay_migrations import Migration, migrations
from scrubjay_storage import schema
from scrubjay_storage.errors import Unfit
from scrubjay_storage.schema import Login
from tests.schema import FILE, described


def test_migrations_replay_from_nothing_and_only_once_however_many_try(team):
    team.sql("drop schema scrubjay cascade")

    with ThreadPoolExecutor() as threads:
        applied = sorted(threads.map(lambda _: team.logins.migrate(), range(3)))
    assert applied == [[], [], [migration.name for migration in migrations()]]
    team.add("ada")


def test_a_failing_migration_is_named_and_undoes_those_before_it(team, monkeypatch):
    later = [
        Migration(9000, "9000_good.sql", "create table later ()"),
        Migration(9001, "9001_bad.sql", "select 1 / 0"),
    ]
    monkeypatch.setattr(schema, "migrations", lambda: migrations() + later)

    with pytest.raises(Unfit, match=r"9001_bad\.sql failed.*division by zero"):
        team.logins.migrate()
    assert team.sql("select to_regclass('later'), max(number) from migrations") == [
        (None, migrations()[-1].number)
    ]


def test_migration_numbers_are_distinct():
    assert len({migration.number for migration in migrations()}) == len(migrations())


def test_a_newer_schema_is_refused_with_the_cure(team):
    team.sql("insert into migrations values (9999)")

    with pytest.raises(Unfit, match="Upgrade Scrubjay"):
        team.logins.migrate()
    with pytest.raises(Unfit, match="Upgrade Scrubjay"):
        schema.verify(team.logins.url(Login.API), Login.API)


def test_the_described_schema_is_current(team):
    current = FILE.read_text(encoding="utf-8") == described(team.logins.given)
    assert current, "migrations/schema.sql is stale. Run: make schema"
