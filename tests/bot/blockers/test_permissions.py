"""One call, allowed once, by a person in the chain."""

import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from scrubjay_bot import client
from scrubjay_bot.actions import blockers, people, permissions
from scrubjay_storage.blockers import Move
from scrubjay_storage.errors import Forbidden, Invalid, NotFound
from tests.support.stack import eventually

DEPLOY = {"command": "make deploy", "timeout": 60}
ALLOW = Move("resolve", option=0)
PAGE = Path(__file__).parents[3] / "docs" / "agents" / "permissions.md"


def ask(run, arguments=DEPLOY, agent=None, **more):
    answer, blocker = permissions.ask(agent or run.agent, "Bash", arguments, **more)
    run.asked = blocker.id
    return answer


def allow(run, name="ada"):
    blockers.act(run.people[name], run.asked, ALLOW)


def test_an_allowance_is_for_one_agent_and_one_call_and_is_used_once(run):
    assert ask(run) == "waiting"
    allow(run)

    assert ask(run, agent=run.team.agent("other", "ada")) == "waiting"
    assert ask(run, DEPLOY | {"timeout": 61}) == "waiting"
    for more in ({"place": "/srv"}, {"job": "other"}, {"fingerprint": "other"}):
        assert ask(run, **more) == "waiting"
    with ThreadPoolExecutor() as pool:
        answers = pool.map(lambda _: ask(run, dict(reversed(DEPLOY.items()))), range(4))
    assert sorted(answers) == ["allowed", "waiting", "waiting", "waiting"]


def test_only_the_chain_allows_and_nothing_but_its_allow_once_does(run):
    run.chain("ada:15m", "bob:1h")
    ask(run)
    with pytest.raises(NotFound):
        allow(run, "cyd")
    run.act("ada", run.asked, "acknowledge")
    run.act("ada", run.asked, "note", note="Allow once")
    run.after(days=30)
    assert ask(run) == "waiting" and run.read(run.asked).count == 2

    run.act("bob", run.asked, "resolve", note="Allow once")
    assert ask(run) == ask(run) == "denied"
    run.after(minutes=11)
    assert ask(run) == "waiting"
    allow(run, "bob")
    run.after(hours=25)
    assert ask(run) == "waiting"
    allow(run, "bob")
    people.deactivate(run.team.operator, "bob", "ada")
    assert ask(run) == "waiting"


def test_no_agent_can_give_it(run, http):
    body = {"tool": "Bash", "input": DEPLOY, "job": "night"}

    def post():
        return http.post("/v1/permissions", json=body, headers={"Idempotency-Key": "k"}).json()

    first = post()["id"]
    assert http.post("/v1/permissions", json=body | {"allowed": True}).status_code == 422
    assert http.post(f"/blockers/{first}", data={"action": f"way:{first}:0"}).status_code == 404
    ending = {"job": "night", "note": "Allow once"}
    assert http.post("/v1/blockers/resolve", json=ending).json() == {"resolved": first}
    lookalike = run.report(detail=run.read(first).detail, options=["Allow once"], job="night")
    run.act("ada", lookalike, "resolve", option=0)
    second = post()
    assert second["status"] == "waiting" and second["id"] != first

    # Nor one with a shell on the server, once there is a chat to decide in.
    run.team.sql("insert into platforms (name) values ('slack')")
    at_a_shell = run.team.operator.as_person(people.named(run.team.operator, "ada").id)
    with pytest.raises(Forbidden, match="decisions are made there"):
        blockers.act(at_a_shell, second["id"], ALLOW)
    blockers.act(at_a_shell.deciding_by_cli(), second["id"], ALLOW)
    assert [post()["status"], post()["status"]] == ["allowed", "waiting"]


def test_a_link_allows_only_where_its_page_shows_the_call(run, http):
    ask(run)
    run.work()
    link, press = f"/blockers/{run.pings[0].delivery.link_token}", f"way:{run.asked}:0"
    page = http.get(link).text
    assert "make deploy" in run.pings[0].text and page.index("make deploy") < page.index(press)

    run.team.sql("update deliveries set with_content = false")
    assert press not in http.get(link).text
    assert http.post(link, data={"action": press}).status_code == 403
    run.team.sql("update deliveries set with_content = true")
    assert http.post(link, data={"action": press}).status_code == 303
    assert ask(run) == "allowed"


def test_a_jobs_next_call_gets_a_new_card_and_ends_those_that_it_no_longer_waits_on(run):
    asked = []
    for command, wait in (("one", 0), ("two", 600), ("three", 0)):
        ask(run, {"command": command}, job="night", wait_seconds=wait)
        asked.append(run.asked)
    assert [run.read(blocker).status for blocker in asked] == ["resolved", "open", "open"]


def test_a_call_is_shown_whole_and_without_secrets_or_is_refused(run):
    call = {"command": "ls \u202egnp.x\nTOKEN=hunter2abc make", "env": {"api_key": "letmein"}}
    ask(run, call)
    shown = run.read(run.asked).detail
    assert shown.isascii() and json.loads(shown)["input"] == {
        "command": "ls \u202egnp.x\nTOKEN=[redacted] make",
        "env": {"api_key": "[redacted]"},
    }
    allow(run)
    assert ask(run, call | {"env": {"api_key": "another"}}) == "waiting"

    for command, cause in (("x" * 12_000, "too long"), ('password="a$(reboot)" ls', "hide a")):
        with pytest.raises(Invalid, match=cause):
            ask(run, {"command": command})


def test_the_manuals_example_and_the_clients_command(run, url, tmp_path):
    (tmp_path / "client.py").write_bytes(Path(client.__file__).read_bytes())
    env = os.environ | {"SCRUBJAY_URL": url, "SCRUBJAY_TOKEN": run.token}

    def python(*words, choice=None):
        command = [sys.executable, "-S", *words]
        with subprocess.Popen(command, cwd=tmp_path, env=env, stdout=subprocess.PIPE) as job:
            if choice is not None:
                [card] = eventually(lambda: blockers.unresolved(run.people["ada"]))
                run.act("ada", card.id, "resolve", option=choice)
            return job.stdout.read().strip(), job.wait()

    example = re.search(r"(?s)```python\n(.*?)```", PAGE.read_text(encoding="utf-8"))[1]
    example += "def refund(order): return f'Refunded {order}'\nprint(guarded(refund, order=17))"
    assert python("-c", example, choice=0) == (b"Refunded 17", 0)

    deploy = ("client.py", "permission", "deploy", "--input", '{"to": "production"}')
    assert python(*deploy)[1] == 124
    assert python(*deploy, "--wait", "1m", choice=1)[1] == 77
