import shutil
from datetime import UTC, datetime

import pytest

from scrubjay_bot.importers import git_history
from scrubjay_bot.importers.folder import import_path
from scrubjay_bot.settings import SetupError
from scrubjay_storage.errors import Invalid
from tests.fakes.git import TOKEN, git


@pytest.fixture
def work(remote, tmp_path, monkeypatch):
    monkeypatch.setenv("SCRUBJAY_GIT_READ_TOKEN", TOKEN)
    git(remote.path, "config", "uploadpack.allowFilter", "true")
    git(tmp_path, "init", "-b", "main", "work")
    git(tmp_path / "work", "remote", "add", "origin", remote.path)
    commit(tmp_path / "work", {"docs/leave.md": "Leave is 26 days.", "README.md": "About."}, "Ada")
    return tmp_path / "work"


def commit(work, files, by="Ola", day=1):
    for name, text in files.items():
        (work / name).parent.mkdir(exist_ok=True)
        (work / name).write_text(text) if text else (work / name).unlink()
    git(work, "add", ".")
    who, when = f"--author={by} <a@example.com>", f"--date=2024-03-0{day}T09:00:00Z"
    git(work, "commit", "--no-gpg-sign", "-m", "Notes", who, when)
    git(work, "push", "--force", "origin", "HEAD")


def test_files_arrive_with_their_last_author_and_commits_follow(world, remote, work):
    (work / "link.md").symlink_to("README.md")
    large = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"
    commit(work, {"docs/żółw 1.md": "Slow.", ".ci/a.md": "Hidden.", "large.md": large}, day=2)
    world.follow(remote.remote)
    said = world.cli("sync", "run", "wiki")
    assert "3 added" in said and "link.md: it is a symbolic" in said and "in Git LFS" in said
    assert {
        name: (r.author, r.dated_at.astimezone(UTC)) for name, r in world.records().items()
    } == {
        "memory/README.md": ("Ada", datetime(2024, 3, 1, 9, tzinfo=UTC)),
        "memory/docs/leave.md": ("Ada", datetime(2024, 3, 1, 9, tzinfo=UTC)),
        "memory/docs/żółw 1.md": ("Ola", datetime(2024, 3, 2, 9, tzinfo=UTC)),
    }

    remote.requests.clear()
    assert "3 unchanged" in world.run()
    assert not any(b"filter blob" in request.body for request in remote.requests)

    git(work, "reset", "--hard", "HEAD~")
    commit(work, {"docs/leave.md": "Leave is 30 days.", "README.md": None}, "Cyd")
    assert world.run() == "0 added, 1 changed, 0 unchanged, 2 removed, 0 skipped."
    assert [(r.text, r.author) for r in world.records().values()] == [("Leave is 30 days.", "Cyd")]


def test_one_folder_of_a_branch_replaces_its_import_and_links_to_github(
    world, remote, work, tmp_path, monkeypatch
):
    import_path(world.team.importer, work / "docs", "team/ops")
    git(work, "switch", "-c", "next")
    commit(work, {"docs/leave.md": "Leave is 30 days.", "docs2/other.md": "Elsewhere."})
    # Git itself sends this address to the local repository.
    address = "https://github.com/acme/notes"
    (tmp_path / "config").write_text(f'[url "{remote.path}"]\ninsteadOf = {address}.git\n')
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    with pytest.raises(Invalid, match="Nothing in team/ops was imported from"):
        world.follow(f"{address}/tree/next/docs", replaces=work / "docs2")
    world.follow(f"{address}/tree/next/docs", replaces=work / "docs")
    assert world.run().startswith("0 added, 1 changed")
    tip = git(work, "rev-parse", "HEAD").strip()
    assert {name: record.url for name, record in world.records().items()} == {
        "notes/docs/leave.md": f"{address}/blob/{tip}/docs/leave.md?plain=1"
    }
    assert "(next, docs/)" in world.cli("sync", "list")

    commit(work, {"docs/leave.md": None})
    assert "no such folder" in world.failure()
    git(remote.path, "branch", "-D", "next")
    assert "no such branch" in world.failure() and world.records()


@pytest.mark.deployment
def test_a_refused_token_removes_nothing_and_a_deleted_repository_goes_after_a_day(
    world, remote, work, monkeypatch
):
    world.follow(remote.remote)
    world.run()
    remote.token = "another"
    assert "SCRUBJAY_GIT_READ_TOKEN" in world.fail_for_a_day() and world.records()
    assert TOKEN not in world.noted()
    # The token that may write is for exports alone.
    remote.token = TOKEN
    with monkeypatch.context() as patch, pytest.raises(SetupError, match="refused the cred"):
        patch.delenv("SCRUBJAY_GIT_READ_TOKEN")
        world.follow(remote.remote)
    shutil.rmtree(remote.path)
    assert "not there" in world.fail_for_a_day() and not world.records()


def test_a_file_that_a_merge_blended_links_to_the_merge(work):
    commit(work, {"a.md": "1\n\n\n\n\n2\n"})
    git(work, "switch", "-c", "side")
    commit(work, {"a.md": "one\n\n\n\n\n2\n", "b.md": "New."}, "Cyd")
    git(work, "switch", "main")
    commit(work, {"a.md": "1\n\n\n\n\ntwo\n"})
    git(work, "merge", "--no-gpg-sign", "side")
    git(work, "remote", "set-url", "origin", "git@github.com:acme/notes.git")
    changes = git_history.last_changes(work)
    assert git(work, "rev-parse", "HEAD").strip() in changes["a.md"].url
    assert changes["b.md"].author == "Cyd"
