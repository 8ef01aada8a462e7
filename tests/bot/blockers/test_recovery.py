"""Blockers that end by themselves, come back, or are muted."""

from datetime import timedelta

import pytest
from apprise.plugins.pagerduty import PAGERDUTY_API_LOOKUP

from scrubjay_bot.actions import blockers, chains, heartbeats, people
from scrubjay_bot.delivery.senders import senders
from scrubjay_bot.monitoring import health
from scrubjay_bot.settings import Settings
from scrubjay_storage.errors import Invalid, NotFound
from tests.fakes.receivers import PagerDuty

HOUR = timedelta(hours=1)


def recover(run, key="k"):
    return blockers.resolve_own(run.agent, key=key)


def test_an_agent_lists_and_resolves_its_own_but_chooses_no_way_out(run, http):
    theirs = blockers.raise_blocker(run.team.agent("other", "ada"), "Theirs.", key="k").id
    kept, mine = (
        run.report("Kept.", detail="x" * 5000 + "END"),
        run.report(key="k", options=["Skip"]),
    )
    refused = http.post("/v1/blockers/resolve", json={"key": "k", "option": "Skip"})
    assert refused.status_code == 422 and "only a person" in refused.json()["error"]

    replies = [http.post("/v1/blockers/resolve", json={"key": "k", "note": "Back."}) for _ in "12"]
    assert [(r.status_code, r.json()["resolved"]) for r in replies] == [(200, mine), (200, None)]
    first, second = http.get("/v1/blockers").json()["blockers"]
    assert (first["id"], len(first["detail"]), first["detail"][-3:]) == (kept, 4000, "END")
    assert second["resolution"] | {"at": 0} == {
        "option": None,
        "note": "Back.",
        "by": None,
        "at": 0,
    }
    assert [b["id"] for b in http.get("/v1/blockers?status=resolved").json()["blockers"]] == [mine]
    assert theirs in [b.id for b in blockers.unresolved(run.people["ada"])]
    assert http.post("/v1/blockers", json={"summary": "Long.", "detail": "x" * 5000}).is_success


def test_a_flapping_job_pings_once_and_climbs_when_it_stays_down(run):
    blocker = run.report(key="k")
    for _ in range(6):
        run.after(minutes=5)
        recover(run)
        run.after(minutes=5)
        assert run.report(key="k") == blocker
    assert [ping.delivery.all_clear for ping in run.pings] == [False, True]
    assert "recovered by itself" in run.pings[1].text.lower()
    assert (run.read(blocker).status, health.unheard(run.team.worker)) == ("open", 0)

    assert [run.after(minutes=m) for m in (14, 1, 15)] == [[], ["ada"], ["root"]]
    recover(run)
    run.after(hours=2)
    assert run.report(key="k") != blocker and run.work() == ["ada"]


def test_an_hourly_job_may_flap_too_and_whoever_had_it_keeps_it(run):
    blocker = run.report(key="k")
    run.after(hours=1)
    for _ in range(3):
        recover(run)
        run.after(hours=1)
        run.report(key="k")
        assert run.after(hours=1) == []
    run.act("ada", blocker, "snooze", seconds=86400)
    recover(run)
    run.report(key="k")

    assert (run.read(blocker).status, run.after(hours=23), run.after(hours=1)) == (
        "snoozed",
        [],
        ["ada"],
    )


def test_what_nobody_heard_of_or_has_got_worse_is_told_at_once(run):
    run.report(key="k")
    recover(run)
    run.report(key="k")
    assert run.work() == ["ada"]
    recover(run)
    run.work()
    run.report(key="k", urgent=True)
    assert run.work() == ["ada"]


def test_a_window_keeps_quiet_and_then_raises_what_is_still_wrong(run):
    earlier = run.report("Already failing.")
    run.work()
    heartbeats.mute(run.people["ada"], "nightly", None, run.now + 3 * HOUR)
    heartbeats.beat(run.agent, "backup", HOUR, HOUR / 2)
    run.report("Passing.", key="k", urgent=True)
    assert run.after(hours=2) == [] and run.read(earlier).status == "snoozed"
    chains.drill(run.team.operator, "nightly")
    assert run.work() == ["ada"]
    recover(run)

    run.pings.clear()
    run.after(hours=1)
    told = {p.delivery.blockers[0].summary[:16] for p in run.pings if p.delivery.person == "ada"}
    assert told == {"Already failing.", 'The heartbeat "b'}


def test_one_heartbeat_is_muted_alone_by_those_it_could_wake(run):
    for name in ("backup", "report"):
        heartbeats.beat(run.agent, name, HOUR, timedelta(0))
    with pytest.raises(NotFound, match="neither own"):
        heartbeats.mute(run.people["bob"], "nightly", "backup", run.now + HOUR)
    run.chain("bob:1d")
    with pytest.raises(Invalid, match="within 31 days"):
        heartbeats.mute(run.people["bob"], "nightly", "backup", run.now + 800 * HOUR)
    heartbeats.mute(run.people["bob"], "nightly", "backup", run.now + 9 * HOUR)
    assert run.work() == ["ada"] and "bob has muted backup until" in run.pings.pop().text

    assert run.after(hours=1) == ["bob"] and '"report"' in run.pings[0].text
    heartbeats.mute(run.people["bob"], "nightly", "backup", None)
    assert run.work() == ["bob"] and '"backup"' in run.pings[1].text


@pytest.fixture
def pagerduty(run, monkeypatch):
    """Dan is reached by it alone."""
    with PagerDuty() as service:
        monkeypatch.setitem(PAGERDUTY_API_LOOKUP, "us", f"{service.url}/v2/enqueue")
        run.outbox.senders["apprise"] = senders(Settings(_env_file=None))["apprise"]
        people.add(run.team.operator, "dan", {})
        people.link(
            run.team.operator, "dan", {"apprise": "pagerduty://routing@api"}, with_content=True
        )
        run.chain("dan:5m", "dan:1d")
        yield service


def test_resolving_closes_the_pagerduty_incident(run, pagerduty):
    detail = "a+b&c=%41 #ż " * 250
    by_hand, _ = run.report("Ledger locked.", detail=detail), run.report(key="k")
    run.work()
    run.after(minutes=5)
    run.act("ada", by_hand, "acknowledge")
    run.work()
    assert (len(pagerduty.calls), len(pagerduty.incidents)) == (4, 2)
    event = pagerduty.incidents[f"scrubjay-{by_hand}"]
    assert detail.strip() in event["payload"]["custom_details"]["Blocker"]
    assert (
        "Ledger locked." in event["payload"]["summary"]
        and "/blockers/" in event["links"][0]["href"]
    )

    run.act("ada", by_hand, "resolve")
    run.work()
    assert len(pagerduty.incidents) == 1
    recover(run)
    pagerduty.answer, working = (lambda call: (503, {})), pagerduty.answer
    run.work()
    pagerduty.answer = working
    run.after(seconds=5)
    assert pagerduty.incidents == {}


def test_the_admins_hear_of_an_incident_that_will_not_close(run, pagerduty):
    run.report(key="k")
    run.work()
    pagerduty.routing_keys.clear()
    recover(run)
    assert run.work() == ["root"] and "could not be closed" in run.pings[-1].text
