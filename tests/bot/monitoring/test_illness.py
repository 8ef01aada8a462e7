"""What ails Scrubjay itself shows in `/readyz` and the doctor, and reaches the admins."""

import shutil
from types import SimpleNamespace

import httpx
import psutil
import pytest

from scrubjay_bot.actions import blockers, people
from scrubjay_bot.delivery.courier import DeliveryError
from scrubjay_bot.monitoring import disk, health
from scrubjay_bot.monitoring.doctor import examine
from scrubjay_storage import chat
from scrubjay_storage.health import pulse
from scrubjay_storage.schema import Login
from tests.support.escalation import Escalation, serving
from tests.support.servers import server
from tests.support.stack import eventually
from tests.support.team import Team


@pytest.fixture
def run(team):
    return Escalation(team)


@pytest.fixture
def http(run):
    with serving(run.team) as url, httpx.Client(base_url=url, timeout=90, trust_env=False) as http:
        http.headers["Authorization"] = f"Bearer {run.token}"
        eventually(lambda: http.get("/readyz").is_success)
        yield http


def ailing(run, http):
    """What the readiness route, the doctor and the admin's open blockers each say."""
    health.report_illnesses(run.team.worker)
    found = examine(run.team.operator, ["email"])
    return (
        " ".join(http.get("/readyz").json().get("troubles", ())),
        " ".join(finding.text for finding in found if finding.level == "fault"),
        " ".join(b.summary for b in blockers.unresolved(run.people["root"]) if not b.agent),
    )


def test_a_late_delivery(run, http):
    run.failing["ada@example.com"] = DeliveryError("the receiver gave no whole answer")
    run.report()
    run.work()
    assert not ailing(run, http)[0]
    run.after(minutes=2)

    ready, doctor, admin = ailing(run, http)
    assert ready == "Deliveries are late."
    assert all("nightly" in said and "no whole answer" in said for said in (doctor, admin))
    assert run.work() == ["root"]
    ailing(run, http)
    assert run.work() == []

    run.failing.clear()
    run.after(minutes=1)
    assert ailing(run, http)[::2] == ("", "")


def test_a_silent_chat_connection(run, http):
    def connected():
        with run.team.gateway.transaction() as tx:
            pulse(tx, "discord")

    health.pulse(run.team.worker, "alerts", ["email", "discord"])
    connected()
    assert not ailing(run, http)[0]
    run.team.sql("update pulses set at = now() - interval '1 minute' where process = 'discord'")

    assert all("not connected" in said for said in ailing(run, http))
    connected()
    assert ailing(run, http)[::2] == ("", "")


def test_an_agent_whose_owner_has_left(run, http):
    run.chain("bob")
    people.link(run.team.operator, "ada", {"slack": "UADA"})
    with run.team.gateway.transaction() as tx:
        chat.observe(tx, "slack", {"id": "UADA", "name": "ada", "status": "gone"})

    ready, doctor, admin = ailing(run, http)
    assert "has left" in ready and "nightly" not in ready
    assert "nightly reads nothing" in doctor and "nightly" in admin and "heir" in admin
    people.deactivate(run.team.operator, "ada", "bob")
    assert ailing(run, http)[::2] == ("", "")


def test_a_database_that_takes_no_writes(run, http, tmp_path):
    [[name]] = run.team.sql("select current_database()")
    run.team.sql(f"alter database {name} set default_transaction_read_only = on")
    for login in (Login.API, Login.WORKER):
        with run.team.connect(login) as own:
            own.execute("""select pg_terminate_backend(pid) from pg_stat_activity
                           where (usename, datname) = (user, current_database())
                             and pid <> pg_backend_pid()""")

    for reply in http.get("/readyz"), http.post("/v1/blockers", json={"summary": "Stuck."}):
        assert (reply.status_code, disk.FULL in reply.json()["error"]) == (503, True)
    assert not health.watch_disk(run.team.worker, tmp_path)


def test_the_admins_hear_of_a_disk_that_is_filling_while_they_still_can(run, tmp_path, monkeypatch):
    (tmp_path / "postgres").mkdir()
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**8))
    health.watch_disk(run.team.worker, tmp_path)
    assert run.work() == ["root"] and "nearly full" in run.pings[0].text

    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**10))
    health.watch_disk(run.team.worker, tmp_path)
    assert blockers.unresolved(run.people["root"]) == []


def test_a_frozen_database_is_a_503_and_not_a_hang(tmp_path):
    with server(tmp_path) as postgres, postgres.customer() as logins:
        logins.migrate()
        with Team(logins) as team, serving(team) as url:
            team.add("ada")
            headers = {"Authorization": f"Bearer {team.token('nightly', 'ada')}"}

            def report():
                body = {"summary": "Stuck."}
                options = {"headers": headers, "timeout": 90, "trust_env": False}
                return httpx.post(f"{url}/v1/blockers", json=body, **options).status_code

            assert report() == 202
            pid = next(tmp_path.rglob("postmaster.pid")).read_text().split()[0]
            family = [first := psutil.Process(int(pid)), *first.children()]
            for process in family:
                process.suspend()
            try:
                assert report() == 503
            finally:
                for process in family:
                    process.resume()
            eventually(lambda: report() == 202)
