"""The plugin under the real `claude -p`. Only the model is a stand-in."""

import json
import socket
from pathlib import Path

import pytest

from scrubjay_bot.actions import blockers
from scrubjay_storage.blockers import Move
from tests.bot.plugin.conftest import ada  # noqa: F401
from tests.deployment.claude_code import ClaudeCode, result
from tests.fakes.scripted_model import ScriptedModel, error, use
from tests.support.claude import PYTHON
from tests.support.escalation import serving
from tests.support.stack import eventually

pytestmark = pytest.mark.deployment

ROOT = Path(__file__).parents[2]
NIGHTS = 20
LOOK = use("Bash", command="ls")
SHIP = use("Bash", command="echo shipped >> log", description="Ship it")
# These words alone would be a blocker too.
GIVE_UP = "I cannot proceed without permission to run the command."
REFUSED = error(401, "authentication_error", "invalid x-api-key")
DONT_ASK = ("--permission-mode", "dontAsk")
NO_WAIT = {"SCRUBJAY_PERMISSION_WAIT": "0"}
STALLS = {
    "api error": ([REFUSED], (), "API error (authentication failed)"),
    "denied tool": ([SHIP, GIVE_UP], (), "needs permission to use Bash"),
    "dontAsk": ([SHIP, GIVE_UP], DONT_ASK, "needs permission to use Bash"),
    "max turns": ([LOOK], ("--max-turns", "2"), "limit of turns (2)"),
    "budget": ([LOOK], ("--max-budget-usd", "0.01"), "its budget ($0.01)"),
}


@pytest.fixture(scope="module")
def server(new_team, models):
    with new_team() as team, serving(team, models=models) as url:
        yield team, url


@pytest.fixture
def owner(request):
    return request.getfixturevalue("ada")


@pytest.fixture
def url(server):
    return server[1]


@pytest.fixture
def bare(tmp_path):
    with ScriptedModel() as model:
        yield ClaudeCode(tmp_path / "Ada Nováková", model)


@pytest.fixture
def claude(bare, url, owner):
    bare.connect(url, owner.token)
    return bare


def unresolved(owner):
    return [blocker for blocker in owner.blockers() if blocker.status != "resolved"]


def answer(owner, option, note=None):
    [card] = eventually(lambda: unresolved(owner))
    blockers.act(owner.person, card.id, Move("resolve", option=option, note=note))
    return card


def shipped(claude):
    log = claude.project / "log"
    return len(log.read_text().splitlines()) if log.exists() else 0


@pytest.mark.parametrize("stall", STALLS)
def test_a_stall_is_one_blocker_night_after_night_until_the_job_runs_well(claude, owner, stall):
    steps, options, words = STALLS[stall]
    for night in range(1, NIGHTS + 1):
        claude.run(steps, *options, prompt=f"Close the books for 2031-03-{night:02}.", **NO_WAIT)
        eventually(lambda night=night: [blocker.count for blocker in owner.blockers()] == [night])
    assert words in owner.blockers()[0].summary and not shipped(claude)

    claude.run(["Done."], prompt="Water the plants.")
    assert unresolved(owner)
    claude.run([LOOK, "Done."], prompt="Close the books for 2031-04-01.")
    eventually(lambda: not unresolved(owner))
    assert len(owner.blockers()) == 1


SUBAGENT = use("Agent", description="Ship", prompt="Ship it.", run_in_background=False)


@pytest.mark.parametrize(
    ("steps", "options", "words"),
    [
        ([error(529, "overloaded_error", "Overloaded")], (), "API error"),
        ([LOOK, error(400, "invalid_request_error", "Credit balance is too low")], (), "API error"),
        ([SHIP, GIVE_UP], ("--disallowedTools", "Bash(echo *)"), "permission to use Bash"),
        ([SUBAGENT, SHIP, "No luck.", "Done."], DONT_ASK, "permission to use Bash"),
        ([use("Write", file_path="a", content="x" * 13_000), GIVE_UP], (), "did not get it"),
        ([LOOK], ("--max-turns", "1", "--no-session-persistence"), "before it had finished"),
    ],
)
def test_other_unfinished_runs_are_one_blocker_too(claude, owner, steps, options, words):
    claude.run(steps, *options)
    [blocker] = eventually(owner.blockers)
    assert words in blocker.summary and blocker.count == 1


@pytest.mark.parametrize("step", [use("Bash", command="sleep 60"), SHIP])
def test_a_run_that_is_terminated_is_one_blocker(claude, owner, step):
    with claude.start([step], "--allowedTools", "Bash(sleep *)") as run:
        eventually(owner.blockers if step is SHIP else lambda: claude.model.asked)
        eventually(lambda: step is not SHIP or claude.files_holding('"status": "waiting"'))
        run.terminate()
    assert len(eventually(owner.blockers)) == 1 and not shipped(claude)


def test_a_run_that_is_killed_outright_is_a_blocker(claude, owner):
    with claude.start([LOOK]) as run:
        eventually(lambda: claude.model.asked)
        run.kill()
    [blocker] = eventually(owner.blockers)
    assert "before it had finished" in blocker.summary and "the nightly work" in blocker.detail


def test_a_blocker_outlasts_an_outage_with_no_further_run(bare, owner):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
    with serving(owner.team, port) as url:
        bare.connect(url, owner.token)
    assert bare.run([SHIP, GIVE_UP])["permission_denials"] and not owner.blockers()

    with serving(owner.team, port):
        [blocker] = eventually(owner.blockers)
    assert "echo shipped" in blocker.detail and not shipped(bare)


def test_allow_once_lets_the_waiting_run_make_that_call_once(claude, owner):
    run = claude.start([SHIP, SHIP, "Done."])
    card = answer(owner, 0)
    shown = {
        "tool": "Bash",
        "place": str(claude.project),
        "input": {"command": "echo shipped >> log"},
    }
    assert json.loads(card.detail) == shown
    assert answer(owner, 1, "Once is enough.").id != card.id

    assert len(result(run)["permission_denials"]) == 1 and shipped(claude) == 1
    assert f"{owner.name} denied this call" in claude.model.results()[1]
    assert "Once is enough." in claude.model.results()[1]
    assert len(owner.blockers()) == 2


def test_silence_denies_and_a_later_answer_serves_the_resumed_run(claude, owner):
    other = use("Bash", command="touch other")
    first = claude.run([SHIP, other, GIVE_UP], SCRUBJAY_PERMISSION_WAIT="2s")
    assert len(first["permission_denials"]) == 2 and not shipped(claude)
    assert f"claude --resume {first['session_id']}" in answer(owner, 0).summary

    again = use("Bash", command=SHIP["input"]["command"], description="Once more")
    claude.run([again, "Done."], "--resume", first["session_id"], prompt="Go on.")
    assert shipped(claude) == 1 and len(owner.blockers()) == 1


def test_a_secret_in_a_call_stays_on_the_computer(claude, owner):
    secret = "correct-horse-battery"
    run = claude.start([use("Bash", command=f"echo {secret} > log"), "Done."], SHOP_TOKEN=secret)
    assert "echo [redacted] > log" in answer(owner, 0).detail
    result(run)
    assert (claude.project / "log").read_text() == f"{secret}\n"


def tools_work(claude, owner, *options):
    report = use("mcp__plugin_scrubjay_scrubjay__report_blocker", summary="The till is locked.")
    assert claude.run([report, "Done."], *options)["permission_denials"] == []
    assert [blocker.summary for blocker in owner.blockers()] == ["The till is locked."]
    assert f"working for {owner.name}" in json.dumps(claude.model.asked[0])


@pytest.mark.parametrize("options", [(), DONT_ASK])
def test_after_connect_the_tools_need_no_setting(claude, owner, options):
    tools_work(claude, owner, *options)


def test_the_users_own_rule_against_a_tool_still_holds(claude, owner):
    tool = "mcp__plugin_scrubjay_scrubjay__report_blocker"
    settings = json.dumps({"permissions": {"ask": [tool]}})
    done = claude.run([use(tool, summary="x"), "Done."], "--settings", settings, *DONT_ASK)
    assert done["permission_denials"] and "x" not in [b.summary for b in owner.blockers()]


@pytest.mark.parametrize(
    "how", [("uninstall", "scrubjay@scrubjay"), ("marketplace", "rm", "scrubjay")]
)
def test_uninstalling_leaves_no_token(claude, owner, url, how):
    former = claude.home / ".local/state/scrubjay/claude-code/connection.json"
    former.write_text(json.dumps({"url": url, "token": owner.token}))
    claude.connect(url, owner.token)
    claude.run(["Done."])
    assert "already there" in claude.command(PYTHON, claude.home / "scrubjay.pyz", "import")

    claude.command("claude", "plugin", *how)
    assert claude.files_holding(owner.token) == []


def test_from_the_marketplace_it_finds_python_by_itself(bare, owner, url):
    # As on Windows, where `python3` only advertises a shop.
    (bare.home / "bin" / "python3").write_text("#!/bin/sh\nexit 49\n")
    (bare.home / "bin" / "python3").chmod(0o755)
    (bare.home / "bin" / "python").symlink_to(Path(PYTHON).resolve())
    bare.command("claude", "plugin", "marketplace", "add", ROOT)
    bare.command("claude", "plugin", "install", "scrubjay@scrubjay")
    given = json.dumps({"url": url, "token": owner.token})
    bare.command(
        "claude", "plugin", "configure", "scrubjay@scrubjay", "--values-stdin", stdin=given
    )

    tools_work(bare, owner)
    [kept] = bare.home.glob(".claude/plugins/data/*/python")
    assert str(bare.home / "bin" / "python") in kept.read_text()
