from datetime import timedelta

from typer.testing import CliRunner

from scrubjay_bot.actions import blockers, heartbeats, people
from scrubjay_bot.cli import app
from scrubjay_bot.delivery.courier import DeliveryError
from scrubjay_bot.monitoring import health
from scrubjay_bot.monitoring.doctor import examine
from scrubjay_bot.settings import Settings
from scrubjay_storage.schema import Login
from scrubjay_workers.app import Jobs, create_app
from scrubjay_workers.scheduler import Scheduler
from tests.support.stack import eventually


def pulse(team, routes=("email",)):
    for process in ("scheduler", "alerts", "index"):
        health.pulse(team.worker, process, routes)


def faults(team):
    found = [finding for finding in examine(team.operator, ["email"]) if finding.level == "fault"]
    assert all(finding.fix for finding in found)
    return " ".join(finding.text for finding in found)


def scrubjay(url, *words):
    return CliRunner().invoke(app, words, env={"SCRUBJAY_DATABASE_URL": url})


def operator_url(team):
    return team.logins.url(Login.OPERATOR)


def test_dead_processes_late_steps_and_failed_embeddings_are_faults(run):
    assert faults(run.team).count("heard from never") == 3
    pulse(run.team)
    assert scrubjay(operator_url(run.team), "doctor").exit_code == 0

    run.team.sql("update pulses set at = now() - interval '5 minutes' where process = 'scheduler'")
    run.team.write("system", "a.md", "Bins go out on Monday.")
    run.team.sql("update passages set embed_failures = 1")
    run.report()
    run.set_clock(run.now.replace(hour=13))
    for words in ("The scheduler is not answering", "2700 s behind", "only by keyword: 1"):
        assert words in faults(run.team)


def test_the_fixes_suit_where_the_doctor_runs(team, monkeypatch):
    def fixes():
        return " ".join(finding.fix or "" for finding in examine(team.operator, []))

    monkeypatch.delenv("KUBERNETES_SERVICE_HOST", raising=False)
    assert "`scrubjay up`" in fixes() and "kubectl" not in fixes()
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "set")
    assert "component=index`" in fixes()
    assert "scrubjay up" not in fixes() and ".log" not in fixes()


def test_a_database_out_of_reach_is_a_fault(tmp_path):
    examined = scrubjay(f"host={tmp_path} user=scrubjay_operator", "doctor")
    assert examined.exit_code == 1 and "Fix: Check SCRUBJAY_DATABASE_URL" in examined.stdout


def test_a_chain_reaches_nobody_without_a_route_that_works_or_with_everyone_away(run):
    pulse(run.team, routes=["webhook"])
    assert "No admin can be reached" in faults(run.team)
    assert "nightly reaches nobody: not ada" in faults(run.team)

    pulse(run.team)
    run.failing["ada@example.com"] = DeliveryError("refused", permanent=True)
    run.report()
    run.work()
    assert faults(run.team) == "The chain of nightly reaches nobody before the admins: not ada."
    run.chain("ada", "bob")
    assert faults(run.team) == ""
    people.set_away(run.team.operator, "bob", "2041-01-01", None)
    assert "not ada, bob" in faults(run.team)


def test_the_monitor_is_called_only_while_blockers_get_through(run, hooks, tmp_path, caplog):
    no_redis = f"redis+socket://{tmp_path}/none"
    settings = Settings(_env_file=None, redis_url=no_redis, monitor_url=hooks.url)
    jobs = Jobs(settings, run.team.worker)

    def one_turn():
        scheduler = Scheduler(settings, create_app(settings, jobs), jobs)
        scheduler.lead()
        return scheduler._started

    assert "monitor" not in one_turn()
    pulse(run.team)
    one_turn()
    eventually(lambda: hooks.calls)

    for name in ("ada", "root"):
        people.unlink(run.team.operator, name, "email")
    run.report()
    one_turn()["monitor"][1].join()
    assert len(hooks.calls) == 1 and "reached nobody" in caplog.text
    assert "reached nobody: 1" in faults(run.team)


def test_a_blocker_is_moved_from_the_command_line(run):
    url, blocker = operator_url(run.team), run.report(options=["Renew", "Skip"])
    assert blocker in scrubjay(url, "blockers", "--as", "ada").stdout
    for words, status in [
        (["ack", blocker, "--as", "ada"], "acknowledged"),
        (["snooze", blocker, "--as", "ada", "--for", "2d"], "snoozed"),
        (["reassign", blocker, "bob", "--as", "ada"], "open"),
        (["resolve", blocker, "--as", "bob", "--option", "2"], "resolved"),
    ]:
        assert (scrubjay(url, *words).exit_code, run.read(blocker).status) == (0, status)
    assert run.read(blocker).resolved_option == "Skip"


def test_the_operator_ends_the_heartbeat_of_a_retired_job(run):
    url = operator_url(run.team)
    heartbeats.beat(run.agent, "backup", timedelta(hours=1), timedelta(0))
    assert run.after(hours=1) == ["ada"] and "heartbeat stop" in run.pings[0].text
    assert "nightly  backup" in scrubjay(url, "heartbeat", "list").stdout

    stops = [scrubjay(url, "heartbeat", "stop", "nightly", "backup") for _ in range(2)]
    assert [stop.exit_code for stop in stops] == [0, 1]
    assert run.after(days=1) == [] and blockers.unresolved(run.people["ada"]) == []


def test_the_admins_hear_of_an_index_worker_that_stays_silent(run, tmp_path):
    settings = Settings(_env_file=None, redis_url=f"redis+socket://{tmp_path}/none")
    jobs = Jobs(settings, run.team.worker)
    scheduler = Scheduler(settings, create_app(settings, jobs), jobs)
    scheduler._watching_since -= 3600
    pulse(run.team)
    run.team.sql("update pulses set at = now() - interval '6 minutes' where process = 'index'")
    scheduler.lead()
    assert run.work() == ["root"] and "index worker has stopped" in run.pings[0].text

    pulse(run.team)
    scheduler.lead()
    assert blockers.unresolved(run.people["root"]) == []
