from datetime import datetime, timedelta

import pytest

from scrubjay_bot.actions import blockers, chains, people, rotations
from scrubjay_storage.chains import ChainStep
from scrubjay_storage.errors import Conflict, Forbidden, NotFound
from scrubjay_storage.schema import Login
from tests.bot.blockers.test_doctor import scrubjay

DAY, WEEK = timedelta(days=1), timedelta(weeks=1)
MONDAY = "2040-01-09T09:00+01:00"


def ids(run, *names):
    return [people.named(run.team.operator, name).id for name in names]


def rota(run, *names, every=WEEK, first=MONDAY, zone="Europe/Warsaw"):
    first = datetime.fromisoformat(first)
    made = rotations.set_rotation(run.team.operator, "ops", ids(run, *names), every, first, zone)
    run.chain("@ops:1h")
    return made


def turns(run):
    return [shift.person for shift in rotations.visible(run.team.operator)[0].shifts]


def told(run, moment):
    """Who is sent a blocker that is raised at that moment."""
    run.at(moment)
    blocker = run.report()
    names = run.work()
    run.act("root", blocker, "resolve")
    return names


def test_hand_overs_keep_their_local_hour_across_daylight_saving(run):
    rota(run, "bob", "cyd")
    for moment, person in {
        "2040-01-16T08:59+01:00": "bob",
        "2040-01-16T09:00+01:00": "cyd",
        "2040-03-26T08:59+02:00": "bob",
        "2040-03-26T09:00+02:00": "cyd",
        "2040-10-29T08:59+01:00": "cyd",
        "2040-10-29T09:00+01:00": "bob",
    }.items():
        assert told(run, moment) == [person], moment

    # The first night has no 02:30, and the second has two.
    for night, hours in {
        "2040-03-24T14:30+01:00": [12, 11, 12],
        "2040-10-27T14:30+02:00": [13, 12, 12],
    }.items():
        run.set_clock(datetime.fromisoformat(night))
        shifts = rota(run, "bob", "cyd", every=DAY / 2, first=night).shifts
        assert [(s.ends_at - s.starts_at) / timedelta(hours=1) for s in shifts[:3]] == hours


def test_whoever_comes_on_call_is_told_once_with_what_is_open(run):
    rota(run, "bob", "cyd")
    assert run.work() == ["bob"] and "on call for ops" in run.pings[0].text
    raised = [run.report(summary) for summary in ("Disk full.", "Key expired.", "Fixed.")]
    run.act("bob", raised.pop(), "resolve")
    for blocker in raised:
        run.act("bob", blocker, "snooze", seconds=7 * 86400)

    assert (run.at("2040-01-16T09:00+01:00"), run.after(hours=1)) == (["cyd", "cyd"], [])
    text = " ".join(ping.text for ping in run.pings[1:])
    assert "Disk full." in text and "Key expired." in text and "Fixed." not in text
    assert {b.id for b in blockers.unresolved(run.people["cyd"])} == set(raised)
    assert run.act("bob", raised[0], "resolve").summary == "Disk full."


def test_leave_goes_to_the_stand_in_then_the_next_in_turn_then_the_admins(run):
    rota(run, "bob", "cyd")
    run.team.add("dan", email="dan@example.com")
    away = "update people set away_until = '2040-01-12Z', stand_in_id = %s where name = %s"
    run.team.sql(away, *ids(run, "dan"), "bob")
    assert turns(run)[:3] == ["dan", "bob", "cyd"] and told(run, "2040-01-10T12:00Z") == ["dan"]
    run.team.sql(away, None, "bob")
    assert told(run, "2040-01-10T13:00Z") == ["cyd"]

    run.team.sql(away, None, "cyd")
    assert run.work() == ["root"] and "Nobody is on call for ops" in run.pings[-1].text
    assert told(run, "2040-01-10T13:01Z") == ["root"]
    assert (run.at("2040-01-12T00:00Z"), blockers.unresolved(run.people["root"])) == (["bob"], [])

    run.team.sql(
        "update people set away_from = '2040-01-17Z', away_until = '2040-01-18Z' where name = 'cyd'"
    )
    assert turns(run)[:5] == ["bob", "cyd", "bob", "cyd", "bob"]
    people.set_away(run.team.operator, "cyd", None, None)
    people.deactivate(run.team.operator, "bob", None)
    assert turns(run) == ["cyd"]
    people.deactivate(run.team.operator, "cyd", "dan")
    assert turns(run) == ["dan"]


def test_its_own_people_cover_and_swap_and_only_admins_change_it(run):
    rota(run, "bob", "cyd", "root")
    run.work()
    ada, bob, cyd, root = ids(run, "ada", "bob", "cyd", "root")
    with pytest.raises(Forbidden):
        rotations.cover(run.people["ada"], "ops", ada)
    with pytest.raises(Forbidden):
        rotations.set_rotation(run.people["bob"], "ops", [bob], WEEK, None, "UTC")

    rotations.swap(run.people["cyd"], "ops", cyd, root)
    assert turns(run)[:3] == ["bob", "root", "cyd"] and run.work() == ["root"]
    rotations.cover(run.people["bob"], "ops", ada, run.now + DAY, run.now + 2 * DAY)
    assert turns(run)[:4] == ["bob", "ada", "bob", "root"]
    assert told(run, "2040-01-11T12:00Z") == ["ada"]

    rotations.end_cover(run.people["bob"], "ops")
    assert turns(run)[:3] == ["bob", "cyd", "root"]
    with pytest.raises(Conflict, match="nightly"):
        rotations.remove(run.people["root"], "ops")


def test_whoever_was_to_cover_hears_that_it_was_taken_back(run):
    rota(run, "bob", "cyd")
    rotations.cover(run.people["bob"], "ops", *ids(run, "ada"), run.now + DAY, run.now + 2 * DAY)
    run.work()
    rotations.end_cover(run.people["bob"], "ops")

    assert run.work() == ["ada"] and "has been taken back" in run.pings[-1].text


def test_an_owner_sets_the_chain_of_their_agent_to_members_and_rotations(run):
    ops = rota(run, "bob", "cyd")
    run.team.add("gil", guest=True, email="gil@example.com")
    cyd, gil = ids(run, "cyd", "gil")
    [usual] = chains.set_agents_chain(run.people["ada"], "nightly", []).steps
    assert usual.name == "ada"
    steps = [ChainStep(DAY, cyd), ChainStep(DAY, rotation_id=ops.id)]
    chain = chains.set_agents_chain(run.people["ada"], "nightly", steps)
    assert [(step.name, step.now) for step in chain.steps] == [("cyd", None), ("@ops", "bob")]

    for step in (ChainStep(DAY, gil), ChainStep(DAY, None, "slack", "C1", True)):
        with pytest.raises(Forbidden, match="guest or a channel"):
            chains.set_agents_chain(run.people["ada"], "nightly", [step])
    with pytest.raises(Forbidden, match="Only its owner"):
        chains.set_agents_chain(run.people["bob"], "nightly", [])
    with pytest.raises(NotFound):
        chains.tended(run.team.person("gil"), "nightly")
    assert rotations.visible(run.team.person("gil")) == []


def test_from_the_command_line(run):
    def says(line):
        done = scrubjay(run.team.logins.url(Login.OPERATOR), *line.split())
        return done.stdout + str(done.exception or "")

    people.configure(run.team.operator, "cyd", zone="Europe/Warsaw")
    assert "cyd      Mon 2040-01-16 09:00 CET" in says(
        "rotation set ops bob cyd --every 1w --from 2040-01-09T08:00Z"
    )
    assert "no rotation called" in says("chain set nightly @dev:1h")
    says("chain set nightly @ops:1h")
    assert "nightly  @ops" in says("chain list")
    assert "cyd      now" in says("rotation swap ops bob cyd")
    assert "ada      now" in says("rotation override ops ada --until 2040-01-11")
    assert "bob      now" in says("rotation reset ops")
    assert "is not a date" in says("rotation set ops bob --from Monday")

    url = says("heartbeat set nightly backup --cron @daily")
    assert (
        says("heartbeat url nightly backup")
        == url
        != says("heartbeat url nightly backup --replace")
    )
    says("mute nightly backup --until 2040-01-20")
    assert "backup     Fri 2040-01-20 00:00 UTC" in says("mutes")
    assert "has ended" in says("unmute nightly")
