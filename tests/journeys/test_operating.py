"""What an operator and an admin see of a running Scrubjay."""

import json
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
from prometheus_client.parser import text_string_to_metric_families

from tests.support.stack import eventually


def metrics(stack, offset):
    url = f"http://127.0.0.1:{int(stack.env['SCRUBJAY_METRICS_PORT']) + offset}/metrics"
    families = text_string_to_metric_families(httpx.get(url, trust_env=False).text)
    return {(s.name, s.labels.get("status")): s.value for f in families for s in f.samples}


def test_a_question_is_counted_and_never_logged(world):
    offset, counted = (
        2 + (world.chat.name == "discord"),
        ("scrubjay_answer_seconds_count", "unknown"),
    )
    before = metrics(world.stack, offset).get(counted, 0)
    world.dm(world.user("ada"), "What should I feed a quokka?")

    assert metrics(world.stack, offset)[counted] == before + 1
    assert ("scrubjay_oldest_unacknowledged_blocker_seconds", None) in metrics(world.stack, 0)
    assert "quokka" not in world.stack.logs() and "not-a-real-token" not in world.stack.logs()
    lines = (world.stack.home.path / "logs" / f"{world.chat.name}.log").read_text().splitlines()
    assert f"Connected to {world.chat.name}" in [json.loads(line)["message"] for line in lines]


def test_a_worker_logs_only_json_to_its_end(stack):
    eventually(lambda: stack.team.sql("select 1 from pulses where process = 'alerts'"))
    psutil.Process(pid := stack.children()["alerts"]).terminate()
    eventually(lambda: stack.children()["alerts"] != pid)

    lines = (stack.home.path / "logs" / "alerts.log").read_text().splitlines()
    assert [line for line in lines if not line.startswith('{"time"')] == []


def test_the_api_and_the_gateways_show_life_so_that_a_restore_notices_them(stack):
    query = "select 1 from pulses where process in ('scrubjay_api', 'scrubjay_gateway')"
    eventually(lambda: len(stack.team.sql(query)) == 2)


def test_an_admin_reads_the_audit_log(world):
    boss, scope = world.user("boss", admin=True), world.fresh("team/new")
    world.dm(boss, f"add scope {scope}")
    world.dm(boss, "audit")

    world.sees(boss, boss.name, "made a place for", scope)
    assert "Only an admin" in world.dm(world.user("bob"), "audit").text


def test_the_doctor_checks_logins_models_and_tokens_and_gives_the_fix(stack):
    report = stack.cli("doctor", check=False, env={"SCRUBJAY_SLACK_APP_TOKEN": "xapp-old"})

    for finding in ("Every login connects", "The models load", "The discord tokens work"):
        assert f"ok    {finding}" in report.stdout
    assert "Fix: Slack rejected SCRUBJAY_SLACK_APP_TOKEN" in report.stdout and report.returncode


def test_overload_is_answered_with_busy_and_blockers_still_get_in(stack):
    stack.team.add("crowd")
    agent = stack.http(stack.team.token("crowd-agent", "crowd"))
    with ThreadPoolExecutor(30) as pool, stack.team.connect() as owner:
        with owner.transaction():
            owner.execute("lock table postings")
            asked = [
                pool.submit(agent.post, "/v1/ask", json={"question": "Why?"}) for _ in range(30)
            ]
            busy = eventually(lambda: [ask.result() for ask in asked if ask.done()])[0]
            assert agent.post("/v1/blockers", json={"summary": "Stuck."}).status_code == 202

        assert (busy.status_code, busy.headers["Retry-After"]) == (503, "2")
        assert "busy" in busy.json()["error"]
        assert {ask.result().status_code for ask in asked} == {200, 503}
