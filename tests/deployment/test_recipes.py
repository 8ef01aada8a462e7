"""The manual's recipes, as they are printed, through the real programs where those can run."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import httpx
import pytest
import yaml

from scrubjay_bot import client
from scrubjay_bot.settings import Settings
from tests.bot.blockers.conftest import http, run, url  # noqa: F401
from tests.deployment.chart import programs
from tests.deployment.debian import installed, unpacked
from tests.support.stack import eventually, free_port

pytestmark = pytest.mark.deployment

PAGE = Path(__file__).parents[2] / "docs" / "agents" / "recipes.md"


def recipe(heading):
    section = re.search(rf"(?ms)^## {heading}.*?(?=^## )", PAGE.read_text(encoding="utf-8"))[0]
    return re.findall(r"(?ms)^```\w+\n(.*?)^```", section)


def listed(api):
    return api.get("/v1/blockers").json()["blockers"]


@contextmanager
def running(*command):
    with subprocess.Popen(command) as process:
        try:
            yield
        finally:
            process.terminate()


@pytest.fixture
def api(request):
    return request.getfixturevalue("http")


@pytest.fixture
def env(api, tmp_path):
    """What a job is given."""
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(tmp_path),
        "SCRUBJAY_URL": str(api.base_url),
        "SCRUBJAY_TOKEN": api.headers["authorization"].split()[1],
        "PING_URL": api.put("/v1/heartbeats/job", json={"cron": "@daily"}).json()["ping_url"],
    }


def test_cron(api, env, tmp_path):
    installed("curl", "curl")
    [line] = recipe("cron")
    job = tmp_path / "backup.sh"
    job.write_text("#!/bin/sh\necho 'No space left' >&2\nexit 28\n")
    job.chmod(0o755)
    command = line.split(maxsplit=5)[5].replace("PING_URL", env["PING_URL"])
    (tmp_path / "tabs").mkdir()
    (tmp_path / "tabs" / "root").write_text(f"* * * * * cd {tmp_path}; {command}")

    [busybox] = unpacked("busybox-static").glob("**/bin/busybox")
    with running(busybox, "crond", "-f", "-L", tmp_path / "cron.log", "-c", tmp_path / "tabs"):
        [blocker] = eventually(lambda: listed(api))
    assert blocker["summary"] == 'The job "job" failed with exit code 28.'
    assert blocker["detail"] == "No space left"


def test_systemd(api, env, tmp_path):
    *units, watched = recipe("systemd")
    for unit in units:
        (tmp_path / unit.split()[1]).write_text(unit)
    (tmp_path / "backup.service").write_text(f"{watched}[Service]\nExecStart=/bin/false\n")
    names = [
        "backup.service",
        *(f"scrubjay-{end}@backup.service.service" for end in ("failed", "ok")),
    ]
    verify = [installed("systemd-analyze", "systemd"), "verify", *(tmp_path / n for n in names)]
    checked = subprocess.run(verify, capture_output=True, text=True)
    assert (checked.returncode, checked.stderr) == (0, "")

    for unit, status in zip(units, ("open", "resolved"), strict=True):
        line = unit.partition("ExecStart=")[2].replace("$$", "$").replace("%i", "backup.service")
        line = line.replace("/opt/scrubjay/client.py", client.__file__)
        subprocess.run(shlex.split(line), env=env | {"PYTHONSAFEPATH": "1"}, check=True)
        assert [(b["summary"], b["status"]) for b in listed(api)] == [
            ("The unit backup.service failed.", status)
        ]


def test_github_actions(api, env, tmp_path):
    steps = yaml.safe_load(recipe("GitHub Actions")[0])
    workflow = {"on": "push", "jobs": {"test": {"runs-on": "ubuntu-latest", "steps": steps}}}
    (tmp_path / "ci.yml").write_text(yaml.safe_dump(workflow))
    subprocess.run(
        [programs("actionlint", "actionlint") / "actionlint", tmp_path / "ci.yml"], check=True
    )

    github = {"REPOSITORY": "a/b", "WORKFLOW": "CI", "JOB": "test", "REF_NAME": "$(main)"}
    github |= {"SERVER_URL": "https://git.example.com", "RUN_ID": "7"}
    env |= {f"GITHUB_{name}": value for name, value in github.items()}
    for outcome, status in (("failure", "open"), ("success", "resolved")):
        given = env | {"STATUS": outcome, "RUNNER_TEMP": str(tmp_path)}
        subprocess.run(["bash", "-ec", steps[0]["run"]], env=given, check=True)
        assert [(b["summary"], b["detail"], b["status"]) for b in listed(api)] == [
            ("CI failed on $(main).", "https://git.example.com/a/b/actions/runs/7", status)
        ]


def test_airflow(api, env, tmp_path):
    folder = Settings(_env_file=None).cache / "airflow"
    if not (folder / "bin" / "airflow").exists():
        subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        subprocess.run(
            [folder / "bin" / "pip", "install", "-q", "apache-airflow==3.3.2"], check=True
        )
    env |= {"AIRFLOW_HOME": str(tmp_path), "AIRFLOW__CORE__LOAD_EXAMPLES": "false"}
    (tmp_path / "dags").mkdir()
    [source] = recipe("Airflow")
    subprocess.run([folder / "bin" / "airflow", "db", "migrate"], env=env, check=True)

    for work, status in (("raise OSError('Ledger locked')", "open"), ("...", "resolved")):
        (tmp_path / "dags" / "invoices.py").write_text(source.replace("...", work))
        subprocess.run([folder / "bin" / "airflow", "dags", "test", "invoices"], env=env)
        assert [(b["detail"], b["status"]) for b in listed(api)] == [
            ("send: Ledger locked", status)
        ]


def test_n8n(api):
    expression = recipe("n8n")[0].strip()[2:-2]
    node = programs("nodejs", "nodejs") / "node"
    error = {"error": {"message": 'Bad "key"'}}
    for cause in ({"trigger": error}, {"execution": error | {"url": "https://n8n.example.com/1"}}):
        given = json.dumps({"workflow": {"id": "1", "name": "Leads"}, **cause})
        body = subprocess.check_output([node, "-p", f"const $json = {given}; {expression}"])
        api.post("/v1/blockers", json=json.loads(body)).raise_for_status()

    assert [(b["summary"], b["detail"], b["count"]) for b in listed(api)] == [
        ('The workflow "Leads" failed.', 'Bad "key"\nhttps://n8n.example.com/1', 2)
    ]


def test_alertmanager(api, env, tmp_path):
    (tmp_path / "token").write_text(env["SCRUBJAY_TOKEN"])
    text = recipe("Alertmanager")[0].replace("https://scrubjay.example.com", env["SCRUBJAY_URL"])
    config = yaml.safe_load(text.replace("/etc/alertmanager/scrubjay-token", f"{tmp_path}/token"))
    config["route"] |= {"group_wait": "0s", "group_interval": "1s", "repeat_interval": "1s"}
    (tmp_path / "config.yml").write_text(yaml.safe_dump(config))
    address = f"127.0.0.1:{free_port()}"

    def send(*hosts, **times):
        alerts = [
            {"labels": {"alertname": "DiskFull", "instance": host, "severity": "critical"}, **times}
            for host in hosts
        ]
        with suppress(httpx.TransportError):
            return httpx.post(
                f"http://{address}/api/v2/alerts", json=alerts, trust_env=False
            ).is_success

    files, templates = unpacked("prometheus-alertmanager"), "usr/share/prometheus/alertmanager"
    # Debian's build looks for its templates in this one place.
    if not Path("/", templates).exists():
        shutil.copytree(files / templates, Path("/", templates))
    with running(
        files / "usr/bin/prometheus-alertmanager",
        *(f"--config.file={tmp_path}/config.yml", f"--storage.path={tmp_path}"),
        *(f"--web.listen-address={address}", "--cluster.listen-address="),
    ):
        eventually(lambda: send("db1"))
        eventually(lambda: listed(api))
        send("db2")
        eventually(lambda: listed(api)[0]["count"] > 2)
        [firing] = listed(api)
        send("db1", "db2", endsAt=datetime.now(UTC).isoformat())
        eventually(lambda: listed(api)[0]["resolution"])

    assert firing["summary"] == "DiskFull (2 alerts)" and "instance=db2" in firing["detail"]
    assert [(b["id"], b["resolution"]["by"]) for b in listed(api)] == [(firing["id"], None)]
