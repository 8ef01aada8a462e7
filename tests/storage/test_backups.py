import io
import json
import threading
import zipfile

import pytest

from scrubjay_bot.monitoring import health
from scrubjay_migrations import Migration, migrations
from scrubjay_storage import backups, schema
from scrubjay_storage.errors import Conflict, Invalid, Unfit
from scrubjay_storage.schema import Login
from tests.support import servers
from tests.support.everything import check_working, fill, portrait
from tests.support.stack import eventually
from tests.support.team import Team


def save(team, stream=None):
    stream = stream or io.BytesIO()
    backups.write(team.logins.given, stream)
    return stream.getvalue()


def restore(team, saved, replace=False):
    stream = io.BytesIO(saved)
    manifest = backups.inspect(stream)
    backups.restore(team.logins.given, team.logins.secret, stream, manifest, replace=replace)


def edited(saved, member, change):
    """Still a sound zip file."""
    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(saved)) as old, zipfile.ZipFile(copy, "w") as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name)) if name == member else old.read(name))
    return copy.getvalue()


def with_manifest(saved, **changes):
    return edited(saved, "manifest.json", lambda text: json.dumps(json.loads(text) | changes))


@pytest.fixture(scope="module")
def original(new_team, models):
    with new_team() as team:
        fill(team, models)
        yield team


@pytest.fixture(scope="module")
def saved(original):
    return save(original)


@pytest.mark.parametrize(
    "major", [servers.NEWEST, pytest.param(servers.OLDEST, marks=pytest.mark.deployment)]
)
def test_everything_moves_to_a_managed_server_and_back(
    original, saved, team, models, tmp_path, major
):
    before = portrait(original)
    assert "hnsw" in str(before["[indexes]"])
    with (
        servers.server(tmp_path, major) as server,
        server.customer(servers.AWKWARD) as logins,
        Team(logins) as moved,
    ):
        restore(moved, saved)
        assert portrait(moved) == before
        restore(team, save(moved))
        check_working(moved, models)
    assert portrait(team) == before


def test_a_backup_is_one_moment_and_lets_writers_go_on(team):
    class Busy(io.BytesIO):
        def write(self, data):
            # Once `people` has been copied, and before the private scopes are.
            if b"records.tsv" in data and len(team.sql("select 1 from people")) == 1:
                team.add("late")
            return super().write(data)

    team.add("ada")
    saved = save(team, Busy())
    assert len(team.sql("select 1 from people")) == 2

    restore(team, saved, replace=True)
    assert team.sql("select name from scopes order by id") == [("system",), ("private/ada",)]


def test_a_migration_waits_for_a_backup(team, monkeypatch):
    later = [*migrations(), Migration(9000, "9000_later.sql", "create table later ()")]
    migrating = threading.Thread(target=team.logins.migrate)

    class Slow(io.BytesIO):
        def write(self, data):
            if migrating.ident is None:
                monkeypatch.setattr(schema, "migrations", lambda: later)
                migrating.start()
                eventually(lambda: team.sql("select 1 from pg_locks where not granted"))
            return super().write(data)

    saved = save(team, Slow())
    migrating.join()
    assert backups.inspect(io.BytesIO(saved)).migration == migrations()[-1].number
    assert team.sql("select max(number) from migrations") == [(9000,)]


def test_an_older_backup_is_migrated_as_it_is_restored(team):
    team.sql("drop schema scrubjay cascade")
    with pytest.raises(Invalid, match="holds no Scrubjay data"):
        save(team)
    with schema.owning(team.logins.given) as connection:
        schema.prepare(connection, team.logins.secret)
        schema.advance(connection, up_to=18)
    team.sql("insert into people (name) values ('ada')")

    restore(team, save(team), replace=True)
    schema.verify(team.logins.url(Login.API), Login.API)
    assert team.sql("select name from scopes where not may_leave") == [("private/ada",)]


def test_a_refused_or_failed_restore_changes_nothing(team, saved):
    team.add("zed")
    before = portrait(team)
    orphaned = edited(saved, "grants.tsv", lambda rows: b"999" + rows)
    renamed = edited(saved, "manifest.json", lambda text: text.replace(b'"admin"', b'"boss"'))

    with pytest.raises(Conflict, match=r"not empty \(people: 1, records: 0\).*--replace"):
        restore(team, saved)
    with pytest.raises(Invalid, match=r"nothing was changed: .*foreign key"):
        restore(team, orphaned, replace=True)
    with pytest.raises(Invalid, match="nothing was changed: people"):
        restore(team, renamed, replace=True)
    assert portrait(team) == before

    health.pulse(team.worker, "scheduler")
    with pytest.raises(Conflict, match="Scrubjay is running"):
        restore(team, saved, replace=True)


def test_any_one_process_stops_a_restore_but_cannot_pass_for_a_worker(team, saved):
    for database in (team.api, team.gateway, team.importer):
        health.pulse(database, "scheduler")

    with pytest.raises(Conflict, match=r"running on this database \(api, gateway, importer\)"):
        restore(team, saved)
    assert team.sql("select 1 from pulses where process = 'scheduler'") == []


def test_damage_anywhere_in_the_file_is_refused_or_harmless(saved):
    def contents(file):
        with zipfile.ZipFile(io.BytesIO(file)) as archive:
            return [archive.read(name) for name in archive.namelist()]

    whole, refused = contents(saved), 0
    for at in range(0, len(saved), len(saved) // 150):
        with pytest.raises(Invalid, match="damaged"):
            backups.inspect(io.BytesIO(saved[:at]))
        flipped = saved[:at] + bytes([saved[at] ^ 0x10]) + saved[at + 1 :]
        try:
            backups.inspect(io.BytesIO(flipped))
        except Invalid:
            refused += 1
        else:
            assert contents(flipped) == whole
    assert refused > 100
    with pytest.raises(Invalid, match="damaged"):
        backups.inspect(io.BytesIO(edited(saved, "grants.tsv", lambda rows: b"")))


@pytest.mark.parametrize("change", [{"migration": 9999}, {"format": 2, "tables": "otherwise"}])
def test_a_newer_backup_is_refused_with_the_cure(saved, change):
    with pytest.raises(Unfit, match=r"The backup .* newer Scrubjay.*Upgrade Scrubjay"):
        backups.inspect(io.BytesIO(with_manifest(saved, **change)))
