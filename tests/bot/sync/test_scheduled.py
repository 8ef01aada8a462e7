"""With `scrubjay up` and its real processes, and nobody running anything by hand."""

import threading

import psutil
import pytest

from scrubjay_bot.actions import syncs
from tests.fakes import git, notion
from tests.support.stack import Stack, eventually


@pytest.mark.deployment
def test_syncs_and_an_export_run_by_themselves_while_one_hangs(tmp_path, wiki, drive, remote):
    page = wiki.page("Office", "The office plants are watered every Thursday.")
    folder = drive.folder("Ops")
    file = drive.file("parking.md", "Visitors park on level two.", folder)
    released = threading.Event()
    drive.fail(f"/files/{file['id']}", released.wait, times=1)
    with Stack(tmp_path / "home").start() as stack:
        stack.callback(released.set)
        stack.cli("person", "add", "ada", "--admin")
        folder_link = f"https://drive.google.com/drive/folders/{folder['id']}"
        for name, link in (("ops", folder_link), ("wiki", page["url"])):
            stack.cli("sync", "add", name, link, "--scope=system", "--owner=ada")
        eventually(lambda: stack.team.sql("select 1 from passages where embedded_by <> ''"))
        released.set()
        eventually(lambda: len(stack.team.sql("select 1 from records")) == 2)

        api = stack.http(stack.team.token("helper", "ada"))
        reply = api.post("/v1/ask", json={"question": "When are the office plants watered?"})
        cited = reply.json()["citations"][0]
        assert (cited["url"], cited["author"]) == (page["url"], "Ada Nowak")

        stack.cli("export", "git", "backup", remote.remote, "--all-shared", "--owner=ada")
        eventually(lambda: stack.team.sql("select 1 from syncs where outcome like 'Pushed%'"))
        assert "level two" in str(remote.files())

        held = {name: str(psutil.Process(pid).environ()) for name, pid in stack.children().items()}
        services = held.keys() - {"postgres", "redis"}
        for secret, holder in (
            (notion.TOKEN, "sync"),
            ("PRIVATE KEY", "sync"),
            (git.TOKEN, "index"),
        ):
            assert [name for name in services if secret in held[name]] == [holder]
            assert secret not in stack.logs()


@pytest.mark.deployment
def test_a_folder_is_followed_with_no_credential_and_again_when_an_admin_asks(tmp_path):
    (folder := tmp_path / "docs").mkdir()
    (folder / "parking.md").write_text("Visitors park on level two.")
    with Stack(tmp_path / "home").start() as stack:
        stack.cli("person", "add", "ada", "--admin")
        stack.cli("sync", "add", "docs", str(folder), "--scope=system", "--owner=ada")
        eventually(lambda: stack.team.sql("select 1 from syncs where outcome like '1 added%'"))
        (folder / "parking.md").write_text("Visitors park on level six.")
        syncs.run_soon(stack.team.person("ada"), "docs")
        eventually(lambda: stack.team.sql("select 1 from records where text like '%six.'"))
