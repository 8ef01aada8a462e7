"""A heartbeat's URL, which needs no token."""

from datetime import datetime

import httpx
import pytest

from scrubjay_bot.client import redact


@pytest.fixture
def anyone():
    with httpx.Client(trust_env=False, timeout=90) as client:
        yield client


def expect(http, **schedule):
    return http.put("/v1/heartbeats/backup", json=schedule).raise_for_status().json()


def listed(http):
    return [
        (b["status"], b["summary"], b["detail"])
        for b in http.get("/v1/blockers").json()["blockers"]
    ]


def test_any_request_beats_and_silence_is_noticed(run, http, anyone):
    url = expect(http, every_seconds=3600, grace_seconds=60)["ping_url"]
    for method, end in [("GET", ""), ("HEAD", "/"), ("POST", "/0?rid=1")]:
        assert run.after(minutes=60) == []
        assert anyone.request(method, url + end).status_code == 200
    run.after(minutes=60)

    assert anyone.post(f"{url}/log", content="Still going").text == "OK"
    assert run.after(minutes=1) == ["ada"]


def test_a_failure_brings_its_output_and_the_next_success_resolves_it(run, http, anyone):
    url = expect(http, cron="@daily")["ping_url"]
    anyone.get(f"{url}/fail")
    assert listed(http) == [("open", 'The job "backup" reported a failure.', None)]

    log = b"Starting\n" + b"row\n" * 200_000 + b"password=hunter2 \xff\0 Disk full"
    anyone.post(f"{url}/28", content=log).raise_for_status()
    run.after(days=3)
    [(_, summary, detail)] = listed(http)
    assert summary == 'The job "backup" failed with exit code 28.' and len(detail) == 4000
    assert detail.startswith("Starting") and detail.endswith("[redacted] \ufffd\ufffd Disk full")

    anyone.get(url)
    assert listed(http)[0][0] == "resolved"


def test_a_run_that_starts_must_end_within_the_grace(run, http, anyone):
    url = expect(http, cron="@weekly", grace_seconds=600)["ping_url"]
    for end in ("/start", ""):
        anyone.get(url + end)
    assert run.after(hours=1) == []

    anyone.get(f"{url}/start")
    assert (run.after(minutes=9), run.after(minutes=1)) == ([], ["ada"])
    assert "started, and has not finished" in run.pings[0].text


def test_the_url_does_nothing_else_and_can_be_replaced(http, anyone, url):
    old = expect(http, every_seconds=60)["ping_url"]
    assert expect(http, every_seconds=90)["ping_url"] == old
    token = old.rpartition("/")[2]
    assert token not in redact(f"curl: (28) {old}/fail timed out")
    assert (
        anyone.get(f"{url}/v1/blockers", headers={"Authorization": f"Bearer {token}"}).status_code
        == 401
    )
    assert [anyone.get(old + end).status_code for end in ("/256", "/stop", "/-1")] == [422] * 3

    new = http.post("/v1/heartbeats/backup/ping_url").json()["ping_url"]
    assert [anyone.get(each).status_code for each in (f"{old}/fail", new)] == [404, 200]
    http.delete("/v1/heartbeats/backup")
    assert (anyone.get(new).status_code, listed(http)) == (404, [])


def test_crontabs_nicknames(http):
    # It is noon on Tuesday 10 January 2040.
    for cron, due in {
        "@hourly": "2040-01-10T13:00Z",
        "@Daily": "2040-01-11T00:00Z",
        "@weekly": "2040-01-15T00:00Z",
        "@monthly": "2040-02-01T00:00Z",
        "@annually": "2041-01-01T00:00Z",
    }.items():
        given = expect(http, cron=cron, grace_seconds=0)["due_at"]
        assert datetime.fromisoformat(given) == datetime.fromisoformat(due)
    assert "no schedule" in http.put("/v1/heartbeats/a", json={"cron": "@reboot"}).json()["error"]
