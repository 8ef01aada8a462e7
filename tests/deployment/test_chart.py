"""The chart as Helm lints and renders it."""

import tomllib
from collections import defaultdict

import pytest
import yaml
from pydantic import SecretStr

from scrubjay_bot.runtime import up
from scrubjay_bot.runtime.home import Home
from scrubjay_bot.runtime.logins import Logins
from scrubjay_bot.settings import Settings
from tests.deployment.chart import (
    CHART,
    EVERYTHING,
    contents,
    environment,
    helm,
    of_kind,
    pods,
    print_logins,
    render,
)

OWNER = "postgresql://owner:pa%20ss'word@db.example.com/memory?sslmode=require"
SECRET_SETTINGS = {
    f"SCRUBJAY_{name.upper()}"
    for name, field in Settings.model_fields.items()
    if field.annotation == SecretStr | None
}
LEAST = {
    "console": {"enabled": False},
    "metrics": {"enabled": False},
    "disruptionBudgets": {"enabled": False},
    "networkPolicy": {"enabled": True},
    "pod": {"securityContext": {"runAsUser": None, "runAsGroup": None, "fsGroup": None}},
}


@pytest.fixture(scope="module")
def everything():
    return render(EVERYTHING)


@pytest.fixture(scope="module")
def environments(everything):
    secrets = defaultdict(lambda: dict.fromkeys(SECRET_SETTINGS, "secret"))
    secrets |= contents(print_logins(OWNER).stdout)
    return {name: environment(pod, secrets) for name, pod in pods(everything).items()}


@pytest.mark.parametrize("values", [{}, EVERYTHING, LEAST], ids=["default", "everything", "least"])
def test_it_lints(values):
    done = helm("lint", "--strict", values=values)
    assert done.returncode == 0, done.stdout


def test_by_default_it_runs_no_gateway_and_opens_nothing():
    objects = render()
    assert set(pods(objects)) == {"api", "alerts", "index", "scheduler", "console", "migrate"}
    kinds = {each["kind"] for each in objects}
    assert kinds == {"Deployment", "Job", "PodDisruptionBudget", "Service"}
    assert set(of_kind(objects, "PodDisruptionBudget")) == {"api", "alerts"}


def test_the_sync_worker_runs_for_one_credential_or_when_asked_for():
    for values in ({"secrets": {"SCRUBJAY_IMAP_PASSWORD": "mail"}}, {"sync": {"enabled": True}}):
        assert "sync" in pods(render(values))


def test_optional_parts_can_be_left_out():
    objects = render(LEAST)
    assert "console" not in pods(objects) and not of_kind(objects, "PodDisruptionBudget")
    assert "METRICS" not in str(objects) and "runAsUser" not in str(objects)
    closed = of_kind(objects, "NetworkPolicy")[None]["spec"]
    assert closed["policyTypes"] == ["Ingress"] and "ingress" not in closed


def test_it_runs_what_up_runs_with_the_same_login_and_no_further_secret(environments, tmp_path):
    given = {name.removeprefix("SCRUBJAY_").lower(): "secret" for name in SECRET_SETTINGS}
    settings = Settings(_env_file=None, **given | {"database_url": OWNER})
    programs = list(up._services(settings, Home(tmp_path), Logins.of(settings)))

    assert {program.name for program in programs} == set(environments) - {"console", "migrate"}
    for program in programs:
        env = environments[program.name]
        assert env["SCRUBJAY_DATABASE_URL"] == program.env["SCRUBJAY_DATABASE_URL"]
        assert SECRET_SETTINGS & set(env) <= set(program.env)


def test_each_secret_goes_only_where_it_is_used(environments):
    holders = {
        setting.removeprefix("SCRUBJAY_"): {n for n, env in environments.items() if setting in env}
        for setting in SECRET_SETTINGS - {"SCRUBJAY_DATABASE_URL"}
    }
    assert holders == {
        "REDIS_URL": {"alerts", "scheduler", "index"},
        "SLACK_APP_TOKEN": {"slack"},
        "SLACK_BOT_TOKEN": {"slack", "alerts", "scheduler"},
        "DISCORD_TOKEN": {"discord", "alerts", "scheduler"},
        "SMTP_URL": {"alerts", "scheduler"},
        "MONITOR_URL": {"scheduler"},
        "LLM_KEY": {"api", "slack", "discord"},
        "NOTION_TOKEN": {"sync"},
        "DRIVE_KEY": {"sync"},
        "CONFLUENCE_TOKEN": {"sync"},
        "IMAP_PASSWORD": {"sync"},
        "GIT_READ_TOKEN": {"sync"},
        "GIT_TOKEN": {"index"},
    }
    owners = [name for name, env in environments.items() if env["SCRUBJAY_DATABASE_URL"] == OWNER]
    assert owners == ["migrate"]


def test_a_console_for_the_owner_has_every_secret():
    console = pods(render(EVERYTHING | {"console": {"login": "owner"}}))["console"]
    assert {variable["name"] for variable in console["containers"][0]["env"]} >= SECRET_SETTINGS
    assert "scrubjay-login-owner" in str(console)


def test_settings_arrive_as_written(environments):
    env = environments["alerts"]
    assert env["SCRUBJAY_SMTP_FROM"] == EVERYTHING["settings"]["SCRUBJAY_SMTP_FROM"]
    assert env["SCRUBJAY_DISCORD_SERVER"] == "1234567890123456789"
    assert (env["SCRUBJAY_CLI_DECISIONS"], env["SCRUBJAY_LLM_TIMEOUT"]) == ("false", "7.5")
    assert env["SCRUBJAY_PUBLIC_URL"] == "https://memory.example.com"
    known = {f"SCRUBJAY_{name.upper()}" for name in Settings.model_fields}
    used = {name for env in environments.values() for name in env}
    assert used - known == {"SCRUBJAY_PROBE_PORT", "PGSSLROOTCERT"}


def test_slack_is_never_left_unconnected_and_discord_is_never_connected_twice(everything):
    slack, discord = (of_kind(everything, "Deployment")[n]["spec"] for n in ("slack", "discord"))
    assert slack["strategy"]["rollingUpdate"] == {"maxSurge": 1, "maxUnavailable": 0}
    assert (discord["replicas"], discord["strategy"]) == (1, {"type": "Recreate"})


def test_an_upgrade_leaves_the_number_of_pods_to_an_autoscaler(everything):
    deployments = of_kind(everything, "Deployment")
    unset = {name for name, each in deployments.items() if "replicas" not in each["spec"]}
    assert unset == set(of_kind(everything, "HorizontalPodAutoscaler")) == {"api", "index"}


def test_one_process_can_be_placed_apart(everything):
    placed = {name for name, pod in pods(everything).items() if "pool" in pod["nodeSelector"]}
    assert placed == {"index"}
    assert pods(everything)["index"]["nodeSelector"]["kubernetes.io/arch"] == "amd64"


def test_the_longest_release_name_still_gives_valid_names():
    names = [each["metadata"]["name"] for each in render(EVERYTHING, "9." + "x" * 51)]
    assert all(len(name) <= 63 and name[0].isalpha() and "." not in name for name in names)


def test_the_chart_names_this_version():
    project = tomllib.loads((CHART.parents[1] / "pyproject.toml").read_text())["project"]
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == project["version"]


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"api": {"replica": 3}}, "replica"),
        ({"slack": {"replicas": 5}}, "/slack/replicas"),
        ({"discord": {"replicas": 2}}, "/discord"),
        ({"console": {"login": "gateway"}}, "/console/login"),
        ({"secrets": {"SCRUBJAY_REDIS_URL": ""}}, "SCRUBJAY_REDIS_URL"),
        ({"secrets": {"SCRUBJAY_SMTP_URL": "smtp://mail:25"}}, "SCRUBJAY_SMTP_URL"),
        ({"secrets": {"SCRUBJAY_SLACK_BOT_TOKEN": "chat"}}, "Slack needs both"),
        ({"secrets": {"SCRUBJAY_DISCORD_TOKEN": "chat"}}, "Discord needs"),
        ({"settings": {"SCRUBJAY_DISCORD_SERVER": 1234567890123456789}}, "want string"),
        ({"settings": {"SMTP_FROM": "a@example.com"}}, "SMTP_FROM"),
        ({"settings": {"SCRUBJAY_LLM_KEY": "key"}}, "is secret"),
        ({"settings": {"SCRUBJAY_DATABASE_URL": OWNER}}, "is secret"),
        ({"settings": {"SCRUBJAY_PORT": 80}}, "sets SCRUBJAY_PORT itself"),
        ({"ingress": {"enabled": True}}, "ingress.host"),
        ({"index": {"autoscaling": {"enabled": True, "minReplicas": 9}}}, "more than maxReplicas"),
    ],
)
def test_bad_values_are_refused_with_their_cause(values, cause):
    done = helm("template", "scrubjay", values=values)
    assert done.returncode and cause in done.stderr, done.stderr


@pytest.mark.parametrize(
    ("url", "options", "cause"),
    [
        ("", [], "owner's URL"),
        ("postgresql://owner@db.example.com/memory", [], "with its password"),
        ("postgresql://scrubjay_api:password@db.example.com/memory", [], "owner's URL"),
        (OWNER, ["--prefix", "My logins"], "--prefix"),
    ],
)
def test_logins_that_could_not_work_are_not_printed(url, options, cause):
    done = print_logins(url, *options)
    assert cause in str(done.exception) and not done.stdout
