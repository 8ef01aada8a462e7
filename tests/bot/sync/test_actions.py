"""What chat calls, through the gateway's login."""

import pytest

from scrubjay_bot.actions import syncs as actions
from scrubjay_bot.sync import runner
from scrubjay_storage import syncs
from scrubjay_storage.errors import Forbidden, NotFound


@pytest.fixture
def docs(world, tmp_path):
    (folder := tmp_path / "docs").mkdir()
    (folder / "a.md").write_text("Text.")
    world.follow(folder)
    world.run()
    return folder


def test_an_admin_sees_the_state_and_starts_a_run_but_never_a_second(world, docs):
    root, importer = world.people["root"], world.team.importer
    assert root.database is world.team.gateway
    (sync,) = actions.listed(root)
    assert (sync.where, sync.scopes, sync.owner) == (str(docs), ["team/ops"], "bob")
    assert sync.outcome.startswith("1 added") and sync.due_at == sync.worked_at + sync.period
    assert runner.take(importer) is None

    assert not actions.run_soon(root, " Wiki").running and runner.take(importer)
    assert actions.run_soon(root, "wiki").running and runner.take(importer) is None
    asked = world.team.sql("select actor from audit_log where action = 'sync.hastened'")
    assert asked == [("root",)]
    with pytest.raises(NotFound, match='No sync is called "other"'):
        actions.run_soon(root, "other")


def test_nobody_else_may_not_even_its_owner(world, docs):
    (sync,) = actions.listed(world.team.operator)
    for asker in (world.people["bob"], world.team.gateway.as_person(None)):
        with pytest.raises(Forbidden):
            actions.listed(asker)
        with pytest.raises(Forbidden), asker.managing() as tx:
            syncs.hasten(tx, sync)
    assert runner.take(world.team.importer) is None
