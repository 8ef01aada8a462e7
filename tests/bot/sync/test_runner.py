from concurrent.futures import ThreadPoolExecutor

import pytest

from scrubjay_bot.actions import scopes
from scrubjay_bot.settings import load_settings
from scrubjay_bot.sync import runner
from scrubjay_storage.errors import Conflict, NotFound


@pytest.fixture
def home(world, wiki):
    world.follow((page := wiki.page("Handbook", "Welcome."))["url"])
    return page


def test_one_of_many_gets_the_lease_and_another_takes_over_after_a_crash(world, home):
    importer = world.team.importer
    assert runner.take(world.team.worker) is None
    with ThreadPoolExecutor(4) as pool:
        (crashed,) = filter(None, pool.map(runner.take, [importer] * 8))
    assert runner.take(importer, "wiki") is None
    world.wait(minutes=3)
    assert runner.run(importer, load_settings(), runner.take(importer)).startswith("1 added")
    with pytest.raises(Conflict):
        runner.run(importer, load_settings(), crashed)
    world.wait(minutes=59)
    assert runner.take(importer) is None
    world.wait(minutes=1)
    assert runner.take(importer)


def test_a_run_that_keeps_crashing_reaches_its_owner(world, home):
    for _ in range(4):
        assert not world.blockers() and runner.take(world.team.importer)
        world.wait(minutes=3)
    assert "cut short" in world.blockers()[0]


def test_a_sync_that_nothing_runs_reaches_the_admins_once_its_owner_has_left(world, home):
    world.team.sql("update people set deactivated_at = now() where name = 'bob'")
    runner.report_late(world.team.worker)
    assert world.after(minutes=61) == []
    for _ in range(2):
        runner.report_late(world.team.worker)
    assert world.work() == ["root"] and "over an hour late" in world.pings[-1].text
    world.run()
    assert not world.blockers()


def test_removing_a_sync_even_as_it_runs_takes_its_records_and_no_others(world, wiki, home):
    inner = wiki.page("Inner", "Text.", parent=home)["id"].replace("-", "")
    world.team.write("team/ops", "mine.md", "Imported by hand.")
    said = []
    wiki.fail(
        f"{inner}/children", lambda: said.append(world.cli("sync", "remove", "wiki", "--yes"))
    )
    with pytest.raises(Conflict):
        world.run()
    assert "Records removed: 1" in said[0] and set(world.records()) == {"mine.md"}


def test_a_name_or_a_source_is_not_taken_twice(world, wiki, home):
    scopes.add_scope(world.team.operator, "team/other")
    with pytest.raises(Conflict, match='"wiki" already does that'):
        world.follow(home["url"], name="again")
    with pytest.raises(Conflict, match="is taken"):
        world.follow(home["url"], scope="team/other")
    with pytest.raises(NotFound, match="no scope"):
        world.follow(home["url"], name="third", scope="team/none")
    world.cli("sync", "add", "Wiki", home["url"], "--scope=team/ops", "--owner=ada", "--every=5m")
    (row,) = world.cli("sync", "list").splitlines()[1:]
    assert row.split()[2:] == ["team/ops", "ada", "0:05:00", "never"]
