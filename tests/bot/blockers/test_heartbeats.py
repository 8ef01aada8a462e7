from datetime import datetime

import pytest

from scrubjay_bot.actions import blockers


def beat(http, **fields):
    reply = http.put("/v1/heartbeats/backup", json=fields).raise_for_status()
    return datetime.fromisoformat(reply.json()["due_at"])


def test_silence_becomes_one_blocker_which_the_next_beat_resolves(run, http):
    beat(http, every_seconds=3600, grace_seconds=60)
    assert (run.after(seconds=3659), run.after(seconds=1)) == ([], ["ada"])
    assert 'The heartbeat "backup" has stopped' in run.pings[0].text
    run.after(hours=2)
    [blocker] = blockers.unresolved(run.people["ada"])

    beat(http, every_seconds=3600)
    resolution = http.get(f"/v1/blockers/{blocker.id}").json()["resolution"]
    assert (resolution["by"], resolution["note"]) == (None, "The heartbeat came back.")


def test_resolving_does_not_end_the_matter_but_removing_the_heartbeat_does(run, http):
    beat(http, every_seconds=60)
    run.after(minutes=2)
    run.act("ada", run.pings[0].delivery.blockers[0].id, "resolve")
    assert run.after(hours=1) == ["ada"]

    assert [http.delete("/v1/heartbeats/backup").status_code for _ in "12"] == [204, 404]
    assert run.after(days=1) == []


def test_a_late_beat_neither_overrides_a_newer_one_nor_revives_a_dead_job(run, http):
    due = beat(http, every_seconds=60)
    assert beat(http, every_seconds=60, age_seconds=30) == due
    run.after(hours=1)
    beat(http, every_seconds=60, age_seconds=3000)

    assert len(blockers.unresolved(run.people["ada"])) == 1


def test_cron_follows_the_wall_clock_across_daylight_saving(run, http):
    for cron, now, expected in [
        ("0 6 * * *", "2040-03-24T06:01+01:00", "2040-03-25T06:00+02:00"),
        # That night has no 02:30, and cron runs the job as soon as the hour is over.
        ("30 2 * * *", "2040-03-25T00:00+01:00", "2040-03-25T03:00+02:00"),
        ("0 6 * * *", "2040-10-27T06:01+02:00", "2040-10-28T06:00+01:00"),
        # That night has two, and cron runs the job once.
        ("30 2 * * *", "2040-10-28T02:31+02:00", "2040-10-29T02:30+01:00"),
        ("0 * * * *", "2040-10-28T02:32+02:00", "2040-10-28T02:00+01:00"),
        ("30 2 * * *", "2040-10-28T02:10+01:00", "2040-10-29T02:30+01:00"),
    ]:
        run.set_clock(datetime.fromisoformat(now))
        due = beat(http, cron=cron, time_zone="Europe/Warsaw", grace_seconds=0)
        assert due == datetime.fromisoformat(expected), (cron, now)


@pytest.mark.usefixtures("run")
def test_a_bad_schedule_is_refused_by_name(http):
    for fields, complaint in [
        ({}, "either"),
        ({"every_seconds": 0}, "every_seconds"),
        ({"cron": "nightly"}, "not a cron expression"),
        ({"cron": "0 0 31 2 *"}, "not a cron expression"),
        ({"cron": "0 0 * * *", "time_zone": "Mars"}, "not a time zone"),
    ]:
        reply = http.put("/v1/heartbeats/backup", json=fields)
        assert reply.status_code == 422 and complaint in reply.json()["error"]
