"""The operator's day, through the command line and HTTP alone."""

import json
import re
import signal
import subprocess

import psutil
import pytest

from scrubjay_bot.runtime.supervisor import alive
from tests.support.stack import SCRUBJAY, Stack, eventually

QUESTION = "When is the office closed?"


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    # Longer than a socket's path may be, with a space, under a folder only its owner can enter.
    home = tmp_path_factory.mktemp("up") / ("a long path " * 10).strip()
    (docs := tmp_path_factory.mktemp("docs")).joinpath("office.md").write_text(
        "# Office\n\nThe office is closed on Sundays.\n"
    )
    with Stack(home) as stack:
        stack.cli("person", "add", "ada", "--admin")
        stack.start()
        stack.cli("import", docs, "--scope", "system", "--wait")
        stack.agent = stack.http(stack.cli("agent", "add", "job", "--owner", "ada").stdout.strip())
        yield stack


def processes(stack):
    return psutil.Process(stack.process.pid).children(recursive=True)


def answered(stack):
    return (
        stack.agent.post("/v1/ask", json={"question": QUESTION}).json().get("status") == "answered"
    )


def test_the_command_line_answers_as_http_does(stack):
    printed = json.loads(stack.cli("ask", QUESTION, "--as", "ada", "--json").stdout)

    assert printed == stack.agent.post("/v1/ask", json={"question": QUESTION}).json()
    assert "imported" in printed["text"] and printed["citations"][0]["author"] is None


def test_a_decision_on_the_command_line_needs_the_hash_and_is_recorded_as_such(stack):
    body = {"scope": "system", "kind": "fact", "text": "Bins go out on Monday."}
    proposal = stack.agent.post("/v1/proposals", json=body).json()
    approve = ["approve", proposal["id"], "--as", "ada", "--sha256"]

    assert proposal["sha256"] in stack.cli("proposals", "--as", "ada").stdout
    assert stack.cli(*approve, "0" * 64, check=False).returncode == 1
    stack.cli(*approve, proposal["sha256"])
    assert stack.cli("reject", *approve[1:], proposal["sha256"], check=False).returncode == 1
    assert stack.team.sql("select outcome, via from decisions") == [("approved", "cli")]


def test_a_refusal_is_one_line_that_names_its_cause(stack):
    done = stack.cli("grant", "nobody", "system", check=False)
    assert done.stderr == 'scrubjay: Nobody is called "nobody". See: scrubjay person list\n'


def test_a_second_start_on_the_same_home_is_refused(stack):
    assert "already running" in stack.cli("up", check=False).stderr


def test_the_api_holds_only_its_own_login(stack):
    environment = str(psutil.Process(stack.children()["api"]).environ())
    assert "scrubjay_api" in environment and stack.home.secret not in environment


@pytest.mark.parametrize("child", ["postgres", pytest.param("api", marks=pytest.mark.deployment)])
def test_a_crashed_child_is_restarted(stack, child):
    stack.kill(child)
    eventually(stack.ready)
    assert answered(stack)


@pytest.mark.deployment
def test_after_kill_9_the_next_start_recovers_and_ctrl_c_stops_every_child(stack):
    orphans = processes(stack)
    stack.process.kill()
    stack.process.wait()
    # The orphans answer until the new start has stopped them.
    stack.start()
    eventually(lambda: not any(map(alive, orphans)))
    eventually(stack.ready)
    assert answered(stack)

    children = processes(stack)
    stack.process.send_signal(signal.SIGINT)
    assert stack.process.wait(60) == 0
    assert [process for process in children if alive(process)] == []


def test_with_no_tokens_a_newcomer_sees_all_three_journeys(tmp_path):
    with Stack(tmp_path) as stack, (output := tmp_path / "screen").open("w") as screen:
        run = subprocess.Popen(
            [*SCRUBJAY, "run"], env=stack.env, stdin=subprocess.PIPE, stdout=screen, text=True
        )
        stack.process = run
        for line, reply in [
            ("Who handles payment processing?", "We use **Stripe**"),
            ("What should I feed a hamster?", "I don't know"),
            ("/propose", "/as wren"),
            ("/as wren", " Approve]"),
            ("[Approve", "Approved by wren"),
            ("When do invoices go out?", "Decision, approved"),
            ("/block", "/as finch"),
            ("/as finch", "Renew the API key]"),
            ("[Renew the API key", "Resolved by finch"),
        ]:
            if line.startswith("["):
                line = re.findall(rf"\[(/\d+) {line[1:]}\]", output.read_text())[-1]
            print(line, file=run.stdin, flush=True)
            eventually(lambda reply=reply: reply in output.read_text())
        run.communicate("/quit\n", 60)

    assert run.returncode == 0
    assert (tmp_path / "sample" / "postgres").exists() and not (tmp_path / "postgres").exists()
