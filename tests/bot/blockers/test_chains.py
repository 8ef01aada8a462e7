from dataclasses import replace
from datetime import datetime, time, timedelta

import pytest

from scrubjay_bot.actions import blockers, people, preferences
from scrubjay_bot.delivery.courier import DeliveryError
from scrubjay_bot.monitoring import health
from scrubjay_storage.errors import Conflict, Invalid, NotFound

REFUSED = DeliveryError("refused", permanent=True)
HOOK = "http://127.0.0.1/ada"


def test_the_agents_chain_beats_the_scopes_which_beats_the_teams_which_beats_the_owner(run):
    run.team.grant("ada", "client/acme")

    def told(key, scope="client/acme"):
        run.report(key=key, scope=scope)
        return run.work()

    assert told("a") == ["ada"]
    run.chain("bob", target="default")
    assert told("b") == ["bob"]
    run.chain("cyd", target="client/acme")
    assert (told("c"), told("d", None), told("e", "client/lost")) == (["cyd"], ["bob"], ["bob"])
    run.chain("root")
    assert told("f") == ["root"]


def test_it_ends_at_the_admins_and_repeats_ever_more_slowly(run):
    run.chain("ada:5m", "bob:1h")
    run.report()
    assert (run.work(), run.after(minutes=5), run.after(hours=1)) == (["ada"], ["bob"], ["root"])
    for minutes in (15, 30, 60, 120, 240, 480, 480):
        assert run.after(minutes=minutes, seconds=-1) == []
        assert run.after(seconds=1) == ["root"]


def test_with_no_admin_in_reach_everyone_concerned_is_told_again(run):
    run.failing["root@example.com"] = REFUSED
    run.chain("bob:5m")
    run.report()
    assert (run.work(), run.after(minutes=5)) == (["bob"], ["ada", "bob"])


def test_when_every_route_fails_the_chain_starts_over_soon_however_late_the_step(run):
    run.chain("bob:5m")
    run.report()
    for _ in range(7):
        run.after(hours=8)
    run.failing = {f"{name}@example.com": REFUSED for name in run.people}
    assert run.after(hours=8) == [] and health.unheard(run.team.worker) == 1
    assert run.after(minutes=15) == []

    run.failing.clear()
    assert run.after(minutes=15) == ["bob"] and health.unheard(run.team.worker) == 0


def test_a_channel_is_told_again_when_no_person_can_be_reached(run):
    run.outbox.senders["slack"] = run.outbox.senders["email"]
    for name in run.people:
        people.unlink(run.team.operator, name, "email")
    run.chain("slack#C024BE91L:1h")
    blocker = run.report()
    for _ in range(2):
        run.work()
        run.after(hours=1)
        run.set_clock(run.now + timedelta(minutes=15))
    assert [ping.delivery.status for ping in run.pings].count("pending") == 2
    assert [d.route for d in run.read(blocker).deliveries] == ["slack", "none", "none", "slack"]


def test_acknowledged_but_unresolved_comes_back_and_climbs_again(run):
    run.chain("ada:5m", "bob:1h")
    blocker = run.report()
    run.work()
    with pytest.raises(NotFound):
        run.act("cyd", blocker, "acknowledge")
    run.act("bob", blocker, "acknowledge")

    assert (run.after(hours=3), run.after(hours=1)) == ([], ["bob"])
    assert (run.after(minutes=59), run.after(minutes=1)) == ([], ["ada"])
    for seconds in (None, 0, 8 * 86400):
        with pytest.raises(Invalid, match="needs an end"):
            run.act("ada", blocker, "snooze", seconds=seconds)


def test_after_a_snooze_the_holder_gets_their_own_steps_wait_once(run):
    run.chain("ada:1m", "bob:1m")
    blocker = run.report()
    run.work()
    run.act("ada", blocker, "snooze", seconds=600)

    assert [run.after(minutes=m) for m in (10, 1, 1)] == [["ada"], ["bob"], ["root"]]


def test_a_permanent_failure_moves_at_once_to_the_next_route_then_the_next_person(run):
    people.link(run.team.operator, "ada", {"webhook": HOOK})
    run.failing = {"ada@example.com": REFUSED, HOOK: REFUSED}
    run.chain("ada:1h", "bob:1h")
    blocker = run.report()

    assert run.work() == ["bob"] and "I could not reach ada." in run.pings[0].text
    assert {(d.person, d.route, d.status, d.error) for d in run.read(blocker).deliveries} == {
        ("ada", "email", "failed", "refused"),
        ("ada", "webhook", "failed", "refused"),
        ("bob", "email", "sent", None),
    }


def test_a_passing_failure_is_retried_with_backoff_and_then_given_up(run):
    run.failing["ada@example.com"] = DeliveryError("busy")
    blocker = run.report()
    run.work()
    for attempts, pause in enumerate((1, 2, 4, 8, 16, 32, 64), 1):
        run.after(seconds=pause - 0.5)
        assert [d.attempts for d in run.read(blocker).deliveries] == [attempts]
        told = run.after(seconds=0.5)
    assert told == ["root"]


def test_blockers_for_an_address_that_hangs_share_its_eight_attempts(run):
    def hang(*_):
        run.set_clock(run.now + timedelta(seconds=15))
        raise DeliveryError("no reply")

    began, hanging = run.now, replace(run.outbox, senders={"email": hang})
    for key in "abcde":
        run.report(key=key)
    while run.now < began + timedelta(seconds=130):
        assert hanging.deliver_one()

    assert run.work() == ["root"] * 5


def test_retry_after_holds_the_whole_address_and_a_long_one_moves_on(run):
    run.failing["ada@example.com"] = DeliveryError("slow down", retry_after=120)
    first = run.report(key="a")
    run.work()
    run.failing.clear()
    run.report(key="b")
    run.act("ada", first, "resolve")
    assert (run.after(seconds=119), run.after(seconds=1)) == ([], ["ada"])

    run.failing["ada@example.com"] = DeliveryError("slow down", retry_after=3600)
    run.report(key="c")
    assert run.work() == ["root"]


@pytest.mark.parametrize(
    ("night", "still_quiet", "morning"),
    [
        ("2040-03-24T22:30+01:00", "2040-03-25T06:59+02:00", "2040-03-25T07:00+02:00"),
        ("2040-10-27T22:30+02:00", "2040-10-28T06:59+01:00", "2040-10-28T07:00+01:00"),
    ],
)
def test_quiet_hours_follow_the_persons_clock_and_urgency_ignores_them(
    run, night, still_quiet, morning
):
    people.configure(run.team.operator, "ada", zone="Europe/Warsaw", quiet="22:00-07:00")
    run.chain("ada:1h", "bob:1d")
    run.at(night)
    run.report(key="can wait")
    run.report(key="got worse")
    assert run.work() == []
    urgent = [run.report(key=key, urgent=True) for key in ("got worse", "fire")]
    assert run.work() == ["ada", "ada"]
    for blocker in urgent:
        run.act("ada", blocker, "resolve")

    assert (run.at(still_quiet), run.at(morning)) == (["bob"], ["ada"])


def test_someone_away_is_covered_by_their_stand_in_or_passed_over(run):
    people.set_away(run.team.operator, "ada", "2040-01-11", "bob")
    blocker = run.report(key="a")
    assert run.work() == ["bob"]
    run.act("bob", blocker, "resolve")

    people.set_away(run.team.operator, "bob", "2040-01-11", "ada")
    blocker = run.report(key="b")
    assert run.work() == ["root"]
    run.act("root", blocker, "resolve")

    run.at("2040-01-11T00:00Z")
    run.report(key="c")
    assert run.work() == ["ada"]


def test_people_set_their_own_hours_and_absence(run):
    ada, back = run.people["ada"], datetime.fromisoformat("2040-02-01T00:00Z")
    for name in ("nobody", "ada"):
        with pytest.raises(Invalid, match="found 0"):
            preferences.member_called(ada, name)

    preferences.change(ada, quiet_from=time(12), quiet_until=time(14), time_zone="Europe/Prague")
    preferences.change(ada, away_until=back, stand_in_id=preferences.member_called(ada, "Bob"))
    run.report(key="a")
    assert run.work() == ["bob"]
    preferences.change(ada, away_until=None, stand_in_id=None)
    run.report(key="b")
    assert run.work() == []
    preferences.change(ada, quiet_from=None, quiet_until=None)
    assert run.work() == ["ada"]


def test_removing_an_owner_forces_a_handover(run):
    waiting, taken = run.report(key="a"), run.report(key="b")
    run.work()
    run.act("root", taken, "acknowledge")
    with pytest.raises(Conflict, match="hand-over-to"):
        people.deactivate(run.team.operator, "ada")
    people.deactivate(run.team.operator, "ada", "bob")

    assert run.work() == ["bob"]
    assert [(b.owner, b.holder, b.status) for b in map(run.read, (waiting, taken))] == [
        ("bob", "bob", "open"),
        ("bob", "root", "acknowledged"),
    ]


def test_a_storm_of_500_is_ten_pings_and_a_digest_at_every_step(run):
    raised = {run.report(key=str(number)) for number in range(500)}
    assert run.work() + run.after(seconds=10) == ["ada"] * 11
    assert {b.id for ping in run.pings for b in ping.delivery.blockers} == raised
    assert run.after(minutes=15) + run.after(seconds=10) == ["root"] * 11

    assert blockers.acknowledge_digest(run.people["root"], run.pings[-1].delivery.id) == 490


def test_a_digest_says_when_it_holds_something_urgent(run):
    for number in range(13):
        run.report(key=str(number), urgent=number == 12)
    run.after(seconds=10)
    assert any("3 more blockers, 1 urgent" in ping.text for ping in run.pings)


def test_a_digest_that_cannot_be_sent_passes_on_all_it_held(run):
    raised = {run.report(key=str(number)) for number in range(15)}
    run.work()
    run.failing["ada@example.com"] = REFUSED

    assert run.after(seconds=10) == ["root"] * 5
    assert {b.id for ping in run.pings for b in ping.delivery.blockers} == raised
