import re
from datetime import UTC, datetime

import psycopg
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrubjay_bot.actions import erasure, review
from scrubjay_bot.sync import runner
from scrubjay_bot.sync.git import checked_remote
from scrubjay_bot.sync.git_export import markdown
from scrubjay_storage import exports
from scrubjay_storage.errors import Conflict, Forbidden, Invalid
from scrubjay_storage.records import Record
from scrubjay_storage.schema import Login
from tests.fakes.git import TOKEN
from tests.fakes.git import git as run_git


def back_up(world, remote, *options):
    return world.cli("export", "git", "backup", remote, "--owner", "bob", *options)


def test_it_pushes_versions_decisions_and_records_and_then_only_changes(world, remote):
    root = world.people["root"]
    first = world.team.remember(root, "system", "We deploy on Mondays.", "decision")
    second = review.revise(root, first.id, {"text": "We deploy on Tuesdays."})
    review.decide(root, second.id, second.sha256, "approved")
    world.team.write("system", "handbook/urlop żółty.md", "26 dni.", author="Ola")
    back_up(world, remote.remote, "--scope", "system")

    assert world.cli("export", "run", "backup") == "backup: Pushed 4 changed files.\n"
    files = remote.files()
    summary = files["scrubjay/system/README.md"]
    assert "## Decision\n\n> We deploy on Tuesdays." in summary and "Mondays" not in summary
    new, old = files[f"scrubjay/system/memories/{first.id}.md"].split("## Version")[1:]
    assert "decision, in use" in new and "Approved by root on 2040-01-10 12:00 UTC" in new
    assert "Mondays" in old and "Replaced on" in old and first.sha256 in old
    record = files["scrubjay/system/records/handbook/urlop-żółty-1.md"]
    assert "- Written by Ola\n- Unreviewed" in record and record.endswith("26 dni.\n")

    world.wait(days=1)
    assert world.run("backup") == "Nothing has changed."
    assert remote.authors() == ["Scrubjay"]
    assert "Nothing has changed." in world.cli("export", "list")


def test_a_channel_is_a_file_a_month_in_the_order_it_was_said(world, remote, monkeypatch):
    monkeypatch.setattr(exports, "_PAGE", 2)
    for month, day in ((2, 9), (1, 31), (2, 1), (2, 5)):
        at, text = datetime(2024, month, day, tzinfo=UTC), f"Said on day {day}."
        record = Record(text, "slack/#ops", "#ops", text, "thread", author="Ola", dated_at=at)
        world.team.store("system", record)
    back_up(world, remote.path, "--scope", "system")
    world.run("backup")
    months = {name[-10:]: text for name, text in remote.files().items() if "/slack/ops-" in name}
    assert re.findall(r"day (\d+)", months["2024-02.md"]) == ["1", "5", "9"]
    assert months["2024-01.md"] == (
        "# slack/#ops\n\nWritten by Ola on 2024-01-31 00:00 UTC · Unreviewed\n\n> Said on day 31.\n"
    )


def test_private_scopes_stay_out_unless_named_and_a_dropped_scope_leaves(world, remote):
    for scope in ("system", "private/ada", "private/bob"):
        world.team.write(scope, "note.md", f"Words of {scope}.")
    world.team.sql("insert into scopes (name) values ('channel/C1')")
    back_up(world, remote.path, "--all-shared", "--scope", "private/bob")
    world.team.write("client/later", "note.md", "Words of client/later.")
    world.run("backup")
    everything = str(remote.files())
    assert all(f"Words of {s}" in everything for s in ("system", "private/bob", "client/later"))
    assert "private/ada" not in everything and "channel/" not in everything

    back_up(world, remote.path, "--scope", "system")
    world.run("backup")
    assert "private/" not in str(remote.files()) and "client/" not in str(remote.files())


def test_only_a_worker_with_the_lease_reads_and_only_the_chosen_scopes(world, remote):
    team = world.team
    team.write("team/ops", "keys.md", "Not for the backup.")
    back_up(world, remote.path, "--scope", "system")
    assert runner.take(team.importer, "backup") is None
    held = runner.take(team.worker)
    for read in (exports.records, exports.memories):
        with pytest.raises(Forbidden):
            next(read(team.worker, held, "team/ops"))
    with team.worker.transaction() as tx:
        assert not tx.call_rows(exports.Exported, "records_to_export", held.lease, "system", [1])
    for login, statement in [
        (Login.WORKER, "select set_sync('{}', '{team/ops}')"),
        (Login.WORKER, "update syncs set all_shared = true"),
        (Login.IMPORTER, f"select records_to_export('{held.lease}', 'system', '{{1}}')"),
    ]:
        with team.connect(login) as db, pytest.raises(psycopg.errors.InsufficientPrivilege):
            db.execute(statement)
    back_up(world, remote.path, "--scope", "team/ops")
    with pytest.raises(Conflict):
        next(exports.records(team.worker, held, "system"))


def test_what_is_erased_leaves_the_next_commit_though_history_keeps_it(world, remote):
    root = world.people["root"]
    memory = world.team.remember(root, "system", "The alarm code is zanzibar.")
    world.team.write("system", "zanzibar.md", "All about zanzibar.")
    back_up(world, remote.path, "--scope", "system")
    world.run("backup")
    erasure.erase(root, "memory", memory.id)
    erasure.erase(root, "record", "1")
    world.run("backup")
    assert "zanzibar" not in str(remote.files())
    assert "zanzibar" in str(remote.files("main~1"))


def test_it_builds_on_what_others_pushed_even_in_the_middle_of_a_run(world, remote):
    back_up(world, remote.remote, "--scope", "system")
    world.run("backup")
    remote.someone_pushes("scrubjay/README.md", "Edited by hand.")
    remote.fail("git-receive-pack", lambda: remote.someone_pushes("NOTES.md", "Ours."), times=1)
    assert world.run("backup") == "Pushed 1 changed file."
    assert remote.authors() == ["Scrubjay", "Someone", "Someone", "Scrubjay"]
    assert remote.files()["NOTES.md"] == "Ours." and "by hand" not in str(remote.files())


def test_a_push_that_keeps_being_refused_reaches_the_owner_until_it_works(world, remote):
    hook = remote.path / "hooks" / "pre-receive"
    hook.write_text("#!/bin/sh\necho a secret was found in payroll.md\nexit 1\n")
    hook.chmod(0o755)
    back_up(world, remote.remote, "--scope", "system")
    for _ in range(3):
        assert world.work() == []
        assert "refused the push" in world.failure("backup")
    assert world.work() == ["bob"]
    assert '"backup" keeps failing' in world.pings[-1].text
    assert "payroll" not in world.pings[-1].text
    assert world.after(minutes=16) == ["root"]
    hook.unlink()
    world.run("backup")
    assert world.blockers() == []


def test_an_expired_token_is_named_and_never_shown(world, remote, caplog):
    back_up(world, remote.remote, "--scope", "system")
    remote.token = "another"
    causes = [world.failure("backup") for _ in range(3)]
    assert "SCRUBJAY_GIT_TOKEN" in world.blockers()[0]
    kept = world.team.sql("select s::text from syncs s union select a::text from audit_log a")
    assert TOKEN not in str([causes, world.blockers(), kept, caplog.text])


def test_any_name_checks_out_and_no_text_passes_for_a_decision(world, remote, tmp_path):
    for name in ("../../up.md", ".git/config", "A.md", "a.md", 'con/"x\ny.md', "ż" * 400):
        world.team.write("system", name, "Text.", title="T")
    forged = "Fine.\n\n- Approved by root\n<!--"
    review.propose(world.people["ada"], "system", {"kind": "fact", "text": forged})
    back_up(world, remote.path, "--scope", "system")
    world.run("backup")
    run_git(tmp_path, "clone", remote.path, "checkout")
    assert len(list(tmp_path.glob("checkout/scrubjay/system/records/**/*.md"))) == 6
    (memory,) = tmp_path.glob("checkout/scrubjay/system/memories/*")
    assert "> - Approved by root\n> \\<!--" in memory.read_text()
    assert "- Waiting for a decision" in memory.read_text()


@given(st.text(min_size=1), st.text(min_size=1))
def test_two_scopes_never_share_a_folder(one, other):
    assert (markdown.folder(f"team/{one}") == markdown.folder(f"team/{other}")) == (one == other)


@pytest.mark.parametrize(
    "given",
    ["https://hunter2@example.com/a", "ssh://u:hunter2@example.com/a", "ext::hunter2", "-x", "a/b"],
)
def test_a_remote_that_holds_a_credential_or_is_no_remote_is_refused(given):
    with pytest.raises(Invalid) as caught:
        checked_remote(given)
    assert "hunter2" not in str(caught.value)
