"""The client as it is downloaded, with no installed package in reach."""

import ast
import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
import pytest

from scrubjay_bot import client
from scrubjay_bot.actions import people
from scrubjay_bot.runtime.supervisor import alive
from tests.fakes.receivers import Hooks
from tests.support.escalation import Escalation, serving
from tests.support.stack import eventually, free_port

# Set it to an older interpreter to try the client there.
PYTHON = [os.environ.get("CLIENT_PYTHON", sys.executable), "-I", "-S"]


class Job:
    def __init__(self, run, url, file, folder):
        self.run, self.file, self.spool = run, file, folder / "spool"
        self.env = {"SCRUBJAY_URL": url, "SCRUBJAY_TOKEN": run.token, "PATH": os.environ["PATH"]}
        self.env["SCRUBJAY_SPOOL"] = str(self.spool)

    def start(self, *words, **env):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        return subprocess.Popen(
            [*PYTHON, self.file, *words], env=self.env | env, text=True, **pipes
        )

    def __call__(self, *words, stdin="", **env):
        process = self.start(*words, **env)
        out, err = process.communicate(stdin, timeout=90)
        return process.returncode, out, err

    def blockers(self):
        return self.run.owner.execute("select * from blockers order by summary").fetchall()


@pytest.fixture(scope="module")
def server(new_team, tmp_path_factory):
    with new_team() as team, serving(team) as url:
        file = tmp_path_factory.mktemp("client") / "client.py"
        file.write_bytes(httpx.get(f"{url}/client.py", trust_env=False).content)
        yield Escalation(team), url, file


@pytest.fixture
def job(server, tmp_path):
    server[0].owner.execute("truncate blockers, heartbeats cascade")
    return Job(*server, tmp_path)


def nowhere():
    return {"SCRUBJAY_URL": f"http://127.0.0.1:{free_port()}"}


def test_it_is_written_for_python_3_9():
    ast.parse(Path(client.__file__).read_text("utf-8"), feature_version=(3, 9))


def test_success_passes_the_streams_through_and_beats(job):
    done = job("run", "backup", "--every", "1h", "--", "sh", "-c", "cat; echo e >&2", stdin="in\n")
    assert done == (0, "in\n", "e\n")
    assert (job.run.after(minutes=64), job.run.after(minutes=1)) == ([], ["ada"])


def test_failure_raises_a_blocker_with_the_redacted_tail(job):
    script = r"""seq 50000; printf '\033[31mkey %s\033[0m \377\0' "$MY_API_KEY"; exit 3"""
    process = job.start(
        *("run", "backup", "--option", "Retry", "--", "sh", "-c", script), MY_API_KEY="open sesame"
    )
    out = process.stdout.buffer.read()
    process.communicate()

    assert process.returncode == 3 and out.count(b"\n") == 50000
    [blocker] = job.blockers()
    assert blocker.summary == 'The job "backup" failed with exit code 3.'
    assert blocker.detail.endswith("50000\nkey [redacted] \ufffd") and blocker.options == ["Retry"]


def test_the_error_is_kept_however_much_else_is_written(job):
    for name, script in {"a": "seq 99999; echo ERR >&2", "b": "echo ERR >&2; seq 99999"}.items():
        job("run", name, "--", "sh", "-c", f"{script}; exit 1")
    assert [b.detail[-27:] for b in job.blockers()] == ["\n99999\n\nStandard error:\nERR"] * 2


def test_failure_and_silence_are_one_blocker_which_the_next_success_resolves(job):
    watched = ("run", "j", "--every", "1m", "--grace", "1s", "--", "sh", "-c")
    job(*watched, "true")
    job(*watched, "echo Disk full >&2; exit 1")
    job.run.after(minutes=5)
    assert [(b.status, b.detail) for b in job.blockers()] == [("open", "Disk full")]

    job(*watched, "true")
    job("run", "k", "--", "false")
    job("run", "k", "--", "true")
    assert [(b.status, b.holder_id) for b in job.blockers()] == [("resolved", None)] * 2


def test_a_time_out_kills_the_whole_tree(job):
    stubborn = "import os, time; os.setsid(); print(os.getpid(), flush=True); time.sleep(99)"
    script = f"trap '' TERM; sleep 99 & echo $!; {PYTHON[0]} -c '{stubborn}' & trap - TERM; wait"
    code, out, _ = job("run", "slow", "--timeout", "1.5s", "--", "sh", "-c", script)

    assert code == 124 and "time limit" in job.blockers()[0].summary
    for pid in out.split():
        with suppress(psutil.NoSuchProcess):
            eventually(lambda pid=pid: not alive(psutil.Process(int(pid))))


def test_a_signal_is_passed_on_and_reported(job):
    process = job.start("run", "backup", "--", "sh", "-c", "echo up; exec sleep 99")
    process.stdout.readline()
    process.send_signal(signal.SIGTERM)
    process.communicate(timeout=90)
    assert process.returncode == 143 and "signal 15" in job.blockers()[0].summary


def test_a_missing_program_and_a_refused_schedule_are_blockers_too(job):
    assert job("run", "a", "--", "/no/such/program")[0] == 127
    assert job("run", "b", "--cron", "nightly", "--", "true")[0] == 0
    assert ["could not start" in b.summary or b.detail for b in job.blockers()] == [
        True,
        '"nightly" is not a cron expression that recurs. Wrong number of fields (422)',
    ]


def test_spooled_reports_arrive_exactly_once_however_many_runs_race(job):
    runs = [job.start("run", "backup", "--", "false", **nowhere()) for _ in range(4)]
    assert all("Spooled in" in run.communicate()[1] and run.returncode == 1 for run in runs)
    assert job("blocker", "password=hunter2", SCRUBJAY_TOKEN="wrong")[0] == 75
    left = {file: file.read_text() for file in job.spool.iterdir()}
    assert len(left) == 5 and "hunter2" not in str(left)

    for run in [job.start("run", "backup", "--", "false") for _ in range(4)]:
        run.communicate()
    assert list(job.spool.iterdir()) == []
    # As if each sender had died before it could remove the file.
    for file, text in left.items():
        file.write_text(text)
    assert job("flush")[0] == 0
    assert [blocker.count for blocker in job.blockers()] == [8, 1]


def test_a_spooled_beat_keeps_its_time_and_a_broken_file_holds_up_nothing(job):
    assert job("beat", "backup", "--every", "1h", **nowhere())[0] == 75
    [file] = job.spool.iterdir()
    request = json.loads(file.read_text())
    file.write_text(json.dumps(request | {"at": request["at"] - 7200}))
    (job.spool / "0.json").write_text("{")

    assert "aside" in job("flush")[2]
    assert job.run.work() == ["ada"]


def test_a_request_that_breaks_the_server_holds_up_no_other(job):
    for summary in ("Poison.", "Stuck."):
        job("blocker", summary, **nowhere())
    with Hooks() as hooks:
        hooks.answer = lambda call: (500 if b"Poison" in call.body else 204, {})
        assert job("flush", SCRUBJAY_URL=hooks.url)[0] == 75
    assert ["Poison" in file.read_text() for file in job.spool.iterdir()] == [True]


def test_an_empty_scope_or_a_long_key_loses_no_blocker(job):
    job("run", "backup", "--scope", "", "--", "false")
    for end in "aab":
        job("blocker", "Stuck.", "--key", "k" * 300 + end)
    assert sorted(blocker.count for blocker in job.blockers()) == [1, 1, 2]


def test_it_says_when_a_blocker_reaches_nobody(job):
    assert job("blocker", "Heard.")[2] == ""
    for name in ("ada", "root"):
        people.unlink(job.run.team.operator, name, "email")
    try:
        assert "reaches nobody" in job("blocker", "Unheard.")[2]
    finally:
        for name in ("ada", "root"):
            people.link(job.run.team.operator, name, {"email": f"{name}@example.com"})


def test_a_redirect_or_a_strangers_page_is_not_taken_for_an_answer(job):
    with Hooks() as hooks:
        for status in (200, 302, 403, 503):
            hooks.answer = lambda call, status=status: (status, {"Location": "/elsewhere"})
            assert job("blocker", "Stuck.", SCRUBJAY_URL=hooks.url)[0] == 75
    assert {call.path for call in hooks.calls} == {"/v1/blockers"}


def test_it_waits_through_an_outage_for_the_way_out(job):
    port = free_port()
    words = ["blocker", "Key expired.", "--option", "Renewed", "--option", "Skip", "--wait", "80s"]
    process = job.start(*words, SCRUBJAY_URL=f"http://127.0.0.1:{port}")
    assert "Spooled" in process.stderr.readline()
    with serving(job.run.team, port):
        [blocker] = eventually(job.blockers)
        assert job("wait", blocker.id, "--timeout", "0")[0] == 124
        job.run.act("ada", blocker.id, "resolve", option=1, note="Tomorrow")
        resolution = json.loads(process.communicate(timeout=90)[0])

    assert (resolution["option"], resolution["note"]) == ("Skip", "Tomorrow")
    job("flush")
    assert len(job.blockers()) == 1


def test_mistakes_are_named_and_never_stop_the_job(job):
    assert "after --" in job("run", "backup")[2]
    assert "not a time" in job("run", "backup", "--every", "daily", "--", "true")[2]
    assert job("wait", "none")[::2] == (1, "scrubjay: This agent has no such blocker. (404)\n")
    code, out, err = job("run", "backup", "--", "echo", "ran", SCRUBJAY_TOKEN="")
    assert (code, out) == (0, "ran\n") and "not set" in err
    assert "raised blocker" in job("run", "a", "--", "false", SCRUBJAY_SPOOL=f"{job.file}/x")[2]
