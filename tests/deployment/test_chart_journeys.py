"""The journeys, through the chart's own commands, environment, replicas and probes."""

import json
import sys

import httpx
import psutil
import pytest

from tests.deployment.chart import CHART
from tests.deployment.pods import Release
from tests.fakes import notion
from tests.journeys.conftest import World, servers, world  # noqa: F401
from tests.journeys.test_approving import *  # noqa: F403
from tests.journeys.test_asking import *  # noqa: F403
from tests.journeys.test_escalating import *  # noqa: F403
from tests.support.stack import eventually

pytestmark = [
    pytest.mark.deployment,
    pytest.mark.skipif(sys.platform != "linux", reason="needs many loopback addresses"),
]


@pytest.fixture(scope="module")
def wiki():
    with notion.FakeNotion() as wiki:
        yield wiki


@pytest.fixture(scope="module")
def stack(servers, wiki, tmp_path_factory):  # noqa: F811
    env = {**servers["slack"].env, **servers["discord"].env}
    env |= {"SCRUBJAY_NOTION_TOKEN": notion.TOKEN, "SCRUBJAY_NOTION_API_URL": wiki.url}
    with Release(tmp_path_factory.mktemp("release"), env) as release:
        yield release.start()


def test_a_pod_that_replaces_a_gateway_is_connected_once_it_is_ready(world, stack):  # noqa: F811
    name, ada = world.chat.name, world.user("ada")
    [old] = stack.pods[name]
    if name == "discord":
        old.stop()
    stack.pods[name] = [stack.new_pod(name).wait_ready()]
    old.stop()

    # Unlike a message, a command is lost if nothing is connected.
    world.after(lambda: world.chat.command(ada.id, world.channel(ada), "help"))
    assert len(world.chat.private(ada.id)) == 1


def test_without_redis_its_users_are_unready_and_nothing_is_restarted(stack):
    children = json.loads((stack.home.path / "children.json").read_text())
    psutil.Process(children["redis"]["pid"]).kill()
    eventually(lambda: not stack.servers.running("redis"))
    unready = {name for name, pods in stack.pods.items() if not pods[0].passes("readiness")}
    live = all(pod.passes("liveness") for pod in stack.every_pod())
    stack.start_redis()

    assert live and unready == {"alerts", "index", "scheduler"}
    for pod in stack.every_pod():
        pod.wait_ready()


def test_every_pod_that_asks_to_be_scraped_has_metrics(stack):
    scraped = [pod for pod in stack.every_pod() if "SCRUBJAY_METRICS_PORT" in pod.env]
    assert {pod.container["name"] for pod in scraped} == {"api", "slack", "discord", "scheduler"}
    for pod in scraped:
        assert "scrubjay_" in httpx.get(f"{pod.url('metrics')}/metrics", trust_env=False).text


def test_the_console_can_name_an_admin_and_see_the_workers(stack):
    stack.cli("person", "add", "first", "--admin", "--email", "first@example.com")
    eventually(lambda: stack.cli("doctor", check=False).stdout.count("is alive") == 3)


def test_the_owners_console_arranges_a_sync_and_the_sync_worker_runs_it(stack, wiki):
    page = wiki.page("Plants", "The ferns are watered every Thursday.")
    stack.team.add("gardener")
    arguments = ["wiki", page["url"], "--scope=system", "--owner=gardener"]
    stack.cli(
        "sync", "add", *arguments, env=stack.new_pod("console", console={"login": "owner"}).env
    )

    eventually(lambda: stack.team.sql("select 1 from records where url = %s", page["url"]))


def test_each_process_fits_its_memory_request(stack, servers):  # noqa: F811
    """With `-s`, it prints the figures."""
    questions = ["How are backups restored?", "Who may approve?", "Jak działa wyszukiwanie?"]
    for chat in servers.values():
        here = World(stack, chat)
        ada = here.user("ada", grants={"team/manual": "reader"})
        for page in sorted((CHART.parents[1] / "docs").rglob("*.md")):
            stack.team.write("team/manual", f"{page.parent.name}/{page.name}", page.read_text())
        stack.indexed()
        agent = here.agent(ada)
        for question in questions:
            here.dm(ada, question)
            agent.post("/v1/ask", json={"question": question}).raise_for_status()

    used = {name: pods[0].memory() for name, pods in stack.pods.items()}
    print(used)
    for name, (now, most) in used.items():
        resources = stack.pods[name][0].container["resources"]
        request, limit = (int(resources[k]["memory"][:-2]) for k in ("requests", "limits"))
        assert now <= request and most <= limit, name


def test_every_pod_logs_json(stack):
    lines = [line for pod in stack.every_pod() for line in pod.log.read_text().splitlines()]
    assert lines and all(json.loads(line)["message"] for line in lines)
