"""The downloaded file, run by an interpreter that has no packages."""

import json
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from scrubjay_bot.actions import agents, review
from scrubjay_bot.plugin import archive
from tests.support.claude import PYTHON, line

ROOT = Path(__file__).parents[3]
SAMPLES = ROOT.parent / "shared" / "samples" / "claude-code"
DECISION = "We decided to use Postgres for the billing service."


@pytest.fixture
def run(server, computer):
    file = computer.home / "scrubjay.pyz"
    file.write_bytes(httpx.get(f"{server[1]}/scrubjay.pyz", trust_env=False).content)
    # Stands in for Claude Code, and notes how it was called.
    claude = computer.home / "claude"
    claude.write_text('#!/bin/sh\necho "$@" "$(/bin/cat)" >> "$HOME/calls"\n')
    claude.chmod(0o755)

    def run(*words, stdin="", **env):
        env = {"HOME": str(computer.home), "PATH": str(computer.home), **env}
        command = [PYTHON, "-I", "-S", file, *words]
        done = subprocess.run(command, input=stdin.encode(), env=env, capture_output=True)
        return done.returncode, (done.stdout + done.stderr).decode()

    return run


@pytest.fixture
def past(run, server, ada):
    return lambda *words: run("import", *words, SCRUBJAY_URL=server[1], SCRUBJAY_TOKEN=ada.token)


@pytest.mark.skipif(sys.platform == "win32", reason="The stand-in is a shell script.")
def test_one_command_installs_a_plugin_that_works(run, server, computer, ada):
    code, output = run("connect", server[1], stdin="sj_wrong\n")
    assert code == 1 and "token" in output and not (computer.home / "calls").exists()
    assert run("connect", f"{server[1]}/", stdin=f"\ufeff{ada.token}\r\n")[0] == 0

    added, *_, configured = (computer.home / "calls").read_text().splitlines()
    options = json.loads(configured.partition("--values-stdin")[2])
    assert (options["url"], options["token"]) == (server[1], ada.token)
    computer.plugin = Path(added.removeprefix("plugin marketplace add").strip(), "plugin")
    assert f"working for {ada.name}" in computer.hook("SessionStart").context
    computer.says("user", "Hello")
    assert "1 added" in run("import")[1]


def test_the_repository_lists_the_folder_that_holds_the_manifest():
    [listed] = json.loads((ROOT / ".claude-plugin/marketplace.json").read_bytes())["plugins"]
    manifest = ROOT / listed["source"] / archive.MANIFEST
    assert manifest.read_bytes() == archive.contents()[archive.MANIFEST]


def test_history_is_imported_once_and_yields_proposals(past, computer, ada):
    computer.says("user", "Hello")
    computer.hook("Stop")
    computer.says("user", DECISION)
    assert "1 added, 1 already there" in past()[1]
    assert [proposal.excerpt for proposal in review.pending(ada.person)] == [DECISION]

    assert "0 added, 0 already there. Conversations: 1 unchanged" in past()[1]
    computer.says("assistant", "Fine.")
    computer.transcript.write_text(computer.transcript.read_text() + "{damaged\n")
    output = past()[1]
    assert "1 added, 2 already there" in output and "left out: 1, from line 4" in output
    assert ada.turns() == [("Hello", 1), (DECISION, 2), ("Fine.", 3)]


def test_each_project_goes_where_it_is_told_and_a_refusal_stops_no_other(past, computer, ada):
    computer.says("user", "Kept out")
    (computer.project / ".scrubjay.json").write_text('{"record": false}')
    for name, folder in (("site", r"C:\Users\Ada\site"), ("notes", "/home/ada/notes")):
        file = computer.transcript.with_name(f"{name}.jsonl")
        file.write_text(line("user", f"About {name}", name, folder), encoding="utf-16")
    ada.team.grant(ada.name, "project/site", "contributor")

    assert "The projects are: notes, shop, site" in past("--scope", "sit=project/site")[1]
    code, output = past("--scope", "site=project/site")
    assert code == 1 and "scrubjay agent open" in output and "shop has opted out" in output
    agents.set_open(ada.team.operator, f"{ada.name}-laptop", "project/site", True)
    assert past("--scope", "site=project/site")[0] == 0
    assert (ada.turns(), ada.turns("project/site")) == ([("About notes", 1)], [("About site", 1)])


@pytest.mark.skipif(not SAMPLES.exists(), reason="The real transcripts are not in this checkout.")
def test_real_transcripts_leave_only_what_was_said(past, ada):
    assert past(SAMPLES)[0] == 0
    texts = [text for text, _ in ada.turns()]
    assert any(text.startswith("/orchestrator @CLAUDE.md") for text in texts)
    assert not [t for t in texts if t.startswith(("<", "Caveat:"))]
