"""Real processes, killed and frozen while blockers are on their way."""

import signal
import subprocess
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress

import httpx
import psutil
import pytest
import redis

from scrubjay_bot.actions import chains
from scrubjay_bot.runtime.supervisor import alive
from scrubjay_storage import schema
from tests.fakes.receivers import Hooks, mail_server
from tests.support.stack import Stack, eventually

# Eight blockers each, too few for a digest.
AGENTS, BLOCKERS = 25, 200
OWNERS = ["sound", "flaky", "gone", "mailed", "bounced"]


@pytest.fixture(scope="module")
def hooks():
    with Hooks() as hooks:
        yield hooks


@pytest.fixture(scope="module")
def mailbox():
    with mail_server() as mailbox:
        yield mailbox


@pytest.fixture(scope="module")
def stack(hooks, mailbox, tmp_path_factory):
    env = {"SCRUBJAY_SMTP_URL": f"smtp://127.0.0.1:{mailbox.port}"}
    env["SCRUBJAY_MONITOR_URL"] = f"{hooks.url}/monitor"
    with Stack(tmp_path_factory.mktemp("home"), env) as stack:
        stack.start().team.add("root", admin=True, webhook=f"{hooks.url}/admin")
        yield stack


def add_agent(team, url, number):
    kind = OWNERS[number % len(OWNERS)]
    email = {
        "mailed": {"email": f"o{number}@example.com"},
        "bounced": {"email": f"gone@{number}.example.com"},
    }
    team.add(f"owner{number}", **email.get(kind, {}), webhook=f"{url}/to/{kind}/{number}")
    team.add(f"backup{number}", webhook=f"{url}/to/backup/{number}")
    token = team.token(f"job{number}", f"owner{number}")
    chains.set_chain(team.operator, f"job{number}", [f"owner{number}:1h", f"backup{number}:1h"])
    return token


def failing_routes():
    tried = set()

    def answer(call):
        if call.path.startswith("/to/gone"):
            return 410, {}
        if call.path.startswith("/to/flaky") and call.headers["webhook-id"] not in tried:
            tried.add(call.headers["webhook-id"])
            return (429, {"Retry-After": "1"}) if len(tried) % 8 == 0 else (503, {})
        return 200, {}

    return answer


@contextmanager
def second_scheduler(stack):
    command = [sys.executable, "-m", "scrubjay_workers", "scheduler"]
    with (stack.home.path / "logs" / "second.log").open("w") as log:
        process = subprocess.Popen(command, env=stack.env, stderr=log)
    try:
        # Its pool's threads start once it has reached the database.
        eventually(lambda: psutil.Process(process.pid).num_threads() > 4)
        yield
        assert process.poll() is None
    finally:
        process.kill()
        process.wait()


@contextmanager
def killing_the_worker_mid_send(stack, hooks, cut_short):
    """A receiver takes a message, and the worker dies before it hears so."""
    taken, dead = threading.Event(), threading.Event()

    def hang(call):
        if call.status == 200 and call.path.startswith("/to/"):
            taken.set()
            dead.wait(90)

    hooks.before_replying = hang
    yield
    eventually(taken.is_set)
    worker = psutil.Process(stack.children()["alerts"])
    worker.kill()
    eventually(lambda: not alive(worker))
    dead.set()
    expire = "update deliveries set leased_until = null where leased_until > due_at returning id"
    cut_short.update(row.id for row in stack.team.sql(expire))


def test_200_blockers_all_reach_a_person_whatever_fails(stack, hooks, mailbox, record_property):
    team, http, cut_short = stack.team, stack.http("-"), Counter()
    tokens = [add_agent(team, hooks.url, number) for number in range(AGENTS)]
    hooks.answer = failing_routes()

    def report(number):
        def attempt():
            body = {"summary": "No access.", "key": str(number), "report_id": str(number)}
            headers = {"Authorization": f"Bearer {tokens[number % AGENTS]}"}
            with suppress(httpx.TransportError):
                reply = http.post("/v1/blockers", json=body, headers=headers)
                assert reply.status_code in (202, 503), reply.text
                return reply.json().get("id")

        return eventually(attempt)

    def arrivals():
        hooked = [call.headers["webhook-id"] for call in hooks.taken("/to/")]
        return Counter(hooked + [m["Message-ID"][1:].partition("@")[0] for m in mailbox.messages])

    def settled():
        # Postgres may have died between granting a lease and saying so.
        team.sql(
            "update deliveries set leased_until = null where not id = any(%s)"
            " and leased_until > due_at and leased_until < now() + interval '45 seconds'",
            list(arrivals()),
        )
        return not team.sql("select 1 from deliveries where status = 'pending'")

    with second_scheduler(stack), ThreadPoolExecutor(4) as pool:
        reports = []

        def wave():
            for _ in range(BLOCKERS // 5):
                reports.append(pool.submit(report, len(reports)))

        wave()
        eventually(arrivals)
        stack.kill("postgres")
        eventually(lambda: schema.reachable(team.logins.given))
        with killing_the_worker_mid_send(stack, hooks, cut_short):
            wave()
        wave()
        with redis.Redis(unix_socket_path=str(stack.home.sockets / "redis")) as broker:
            eventually(lambda: broker.llen("alerts"))
            broker.flushall()
        with killing_the_worker_mid_send(stack, hooks, cut_short):
            wave()
        so_far = arrivals().total()
        wave()
        eventually(lambda: arrivals().total() > so_far)
        stack.kill("redis")
        raised = [report.result() for report in reports]
        eventually(settled)

    stored = team.sql("select id, count from blockers where agent_id is not null")
    assert sorted(stored) == sorted((blocker, 1) for blocker in raised) and len(stored) == BLOCKERS
    sent = team.sql(
        "select d.id, blocker_id, name, route from deliveries as d"
        " join people on people.id = person_id where status = 'sent' and blocker_id = any(%s)",
        raised,
    )
    assert sorted(row.blocker_id for row in sent) == sorted(raised)
    assert {row.id for row in sent} == arrivals().keys()
    assert Counter((row.name[0], row.route) for row in sent) == {
        ("o", "webhook"): 120,
        ("o", "email"): 40,
        ("b", "webhook"): 40,
    }
    duplicates = arrivals() - Counter(arrivals().keys())
    assert duplicates and duplicates <= cut_short
    record_property("duplicates", duplicates.total())
    print(f"{duplicates.total()} duplicates, from {cut_short.total()} sends cut short")


def test_doctor_and_a_drill_from_the_command_line(stack, hooks):
    stack.team.add("mute")
    stack.team.token("lonely", "mute")
    examined = stack.cli("doctor", check=False)
    assert examined.returncode == 1 and "The chain of lonely reaches nobody" in examined.stdout
    assert examined.stdout.count("is alive") == 3

    blocker = stack.cli("drill", "lonely").stdout.strip()
    eventually(lambda: any(blocker in call.json["text"] for call in hooks.taken("/admin")))


# Last, since nobody is reported silent within 20 s of the database's return.
@pytest.mark.parametrize(
    ("frozen", "silent", "alarm"),
    [
        ("redis", "alerts", "Escalation has stalled"),
        ("alerts", "alerts", "Escalation has stalled"),
        ("scheduler", "scheduler", "The scheduler has stopped"),
    ],
)
def test_a_survivor_tells_the_admins_and_carries_on(stack, hooks, frozen, silent, alarm):
    team = stack.team
    troubles = "select 1 from blockers where agent_id is null and status <> 'resolved'"
    eventually(lambda: hooks.taken("/monitor") and not team.sql(troubles))
    team.add(frozen, webhook=f"{hooks.url}/{frozen}")
    agent, earlier = stack.http(team.token(frozen, frozen)), len(hooks.taken("/admin"))

    def admin_is_told():
        team.sql("update pulses set at = now() - interval '1 minute' where process = %s", silent)
        return any(alarm in call.json["text"] for call in hooks.taken("/admin")[earlier:])

    process = psutil.Process(stack.children()[frozen])
    process.send_signal(signal.SIGSTOP)
    try:
        assert agent.post("/v1/blockers", json={"summary": "No access."}).status_code == 202
        eventually(admin_is_told)
        eventually(lambda: hooks.taken(f"/{frozen}"))
    finally:
        process.send_signal(signal.SIGCONT)
    eventually(lambda: not team.sql(troubles))
