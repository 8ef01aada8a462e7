import threading
from datetime import timedelta
from types import SimpleNamespace

import httpx
import pytest
from celery import Celery
from psycopg.conninfo import make_conninfo

from scrubjay_bot.runtime import probes
from scrubjay_bot.settings import Settings, SetupError
from scrubjay_storage import chat
from scrubjay_storage.schema import Login
from tests.support.stack import eventually, free_port


@pytest.fixture
def ask(monkeypatch, request):
    """Anything that is in hand at all counts as stuck."""
    monkeypatch.setenv(probes.PORT, str(port := free_port()))
    monkeypatch.setattr(probes, "STUCK_AFTER", 0)
    monkeypatch.setattr(probes, "_in_hand", {})
    monkeypatch.setattr(probes, "atexit", SimpleNamespace(register=request.addfinalizer))
    with httpx.Client(base_url=f"http://127.0.0.1:{port}", trust_env=False, timeout=60) as client:
        yield client.get


def settings_of(team, login, **changes):
    return Settings(_env_file=None, database_url=make_conninfo(team.logins.url(login), **changes))


def test_a_worker_is_not_live_while_a_task_hangs_and_not_ready_without_redis(team, ask, tmp_path):
    app = Celery(broker=f"redis+socket://{tmp_path}/none", set_as_current=False)
    release = threading.Event()

    @app.task(name="hang", shared=False)
    def task():
        release.wait()

    probes.serve_for_worker(settings_of(team, Login.WORKER), Login.WORKER, app)
    assert ask("/readyz").text == "Redis does not answer.\n"
    assert ask("/livez").is_success

    threading.Thread(target=task.apply, daemon=True).start()
    eventually(lambda: ask("/livez").status_code == 503)
    assert "The task hang" in ask("/livez").text
    release.set()
    eventually(lambda: ask("/livez").is_success)


def test_a_gateway_is_not_live_while_the_same_event_stays_next(team, ask):
    probes.serve_for_gateway(settings_of(team, Login.GATEWAY), "slack", lambda: False)
    assert "not connected" in ask("/readyz").text
    for platform in ("discord", "slack"):
        assert ask("/livez").is_success and ask("/livez").is_success
        with team.gateway.on_platform(platform).transaction() as tx:
            chat.store(tx, "first", None, {"kind": "dm"}, quick=False)
    assert [ask("/livez").status_code for _ in range(2)] == [200, 503]

    with team.gateway.on_platform("slack").transaction() as tx:
        chat.lease(tx, timedelta(0), quick=False)
    assert ask("/livez").is_success


def test_losing_postgres_is_no_reason_to_restart(team, ask):
    probes.serve_for_worker(settings_of(team, Login.IMPORTER, dbname="gone"), Login.IMPORTER)
    assert ask("/readyz").text == "Postgres does not answer.\n"
    assert ask("/livez").is_success


def test_a_bad_port_is_named(team, ask, monkeypatch):
    monkeypatch.setenv(probes.PORT, "tcp://api:80")
    with pytest.raises(SetupError, match="SCRUBJAY_PROBE_PORT must be a port number"):
        probes.serve_for_worker(settings_of(team, Login.WORKER), Login.WORKER)
