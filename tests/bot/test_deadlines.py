"""A server that trickles for ever, or whose certificate is not trusted, behind each client."""

import ssl

import httpx
import pytest

from scrubjay_bot import client
from scrubjay_bot.actions import people
from scrubjay_bot.chat.slack import api
from scrubjay_bot.chat.slack.gateway import SlackGateway
from scrubjay_bot.delivery.courier import DeliveryError, Untrusted
from scrubjay_bot.delivery.outbox import Outbox
from scrubjay_bot.delivery.senders import senders
from scrubjay_bot.network import deadline
from scrubjay_bot.settings import Settings
from scrubjay_workers.app import Jobs, create_app
from tests.fakes.receivers import Drip, Hooks, untrusted_hooks
from tests.support.escalation import Escalation
from tests.support.stack import eventually


def slack_at(url):
    tokens = {"slack_bot_token": "xoxb-1", "slack_app_token": "xapp-1"}
    return SlackGateway(Settings(_env_file=None, SCRUBJAY_SLACK_API_URL=f"{url}/api/", **tokens))


@pytest.mark.parametrize("opening", [b"HTTP/1.1 200 OK\r\nX: ", b"HTTP/1.0 200 OK\r\n\r\n"])
def test_a_deadline_cuts_dripping_headers_and_bodies(opening):
    with Drip(opening) as drip:
        with pytest.raises(TimeoutError), deadline(0.3):
            httpx.get(drip.url, timeout=60, trust_env=False)
        eventually(lambda: drip.hung_up == drip.accepted)


def test_a_call_to_slack_ends(monkeypatch):
    monkeypatch.setattr(api, "TIMEOUT_SECONDS", 0.3)
    with Drip() as drip, pytest.raises(DeliveryError) as raised:
        slack_at(drip.url).open_dm("U1")
    assert not raised.value.permanent


def test_a_call_of_the_one_file_client_ends():
    with Drip() as drip, pytest.raises(client.Unreachable, match="timed out"):
        client.Server(drip.url, "token").call("POST", "/v1/blockers", {}, timeout=0.3)


@pytest.mark.parametrize("route", ["webhook", "email", "apprise"])
def test_a_send_ends_and_is_tried_again(team, route):
    run = Escalation(team)
    with Drip(b"220-" if route == "email" else b"HTTP/1.1 200 OK\r\nX: ") as drip:
        if route != "email":
            people.unlink(team.operator, "ada", "email")
            address = drip.url if route == "webhook" else drip.url.replace("http", "json")
            people.link(team.operator, "ada", {route: address})
        settings = Settings(_env_file=None, smtp_url=f"smtp://127.0.0.1:{drip.port}")
        outbox = Outbox(team.worker, {}, senders(settings), seconds=0.5)
        blocker = run.report()
        assert outbox.deliver_one()

    [delivery] = run.read(blocker).deliveries
    assert (delivery.status, "no whole answer" in delivery.error) == ("pending", True)


def test_dripping_receivers_delay_nobody_else(team):
    run = Escalation(team)
    jobs = Jobs(Settings(_env_file=None), team.worker)
    object.__setattr__(jobs._outbox, "seconds", 600)
    with Drip() as drip, Hooks() as hooks:
        for number, url in enumerate([drip.url] * 12 + [hooks.url]):
            team.add(name := f"p{number}", webhook=f"{url}/{number}")
            run.agent = team.agent(name, name)
            run.report()
        jobs.deliver()
        eventually(lambda: hooks.calls and drip.accepted == 12)
        assert drip.hung_up == 0
    jobs.finish_sending()


@pytest.fixture
def forged():
    with untrusted_hooks() as hooks:
        yield hooks


def test_slacks_certificate_is_named_with_the_remedy(forged):
    with pytest.raises(Untrusted, match=r"certificate is not trusted.*SSL_CERT_FILE"):
        slack_at(forged.url).open_dm("U1")


def test_a_webhooks_certificate_is_not_waited_out(team, forged):
    run = Escalation(team)
    people.unlink(team.operator, "ada", "email")
    people.link(team.operator, "ada", {"webhook": forged.url})
    blocker = run.report()
    Outbox(team.worker, {}, senders(Settings(_env_file=None))).deliver_one()

    first, *_ = run.read(blocker).deliveries
    assert (first.status, "SSL_CERT_FILE" in first.error) == ("failed", True)


@pytest.mark.parametrize(
    ("url", "demanded"),
    [("rediss://127.0.0.1/0", ssl.CERT_REQUIRED), ("rediss://127.0.0.1/0?ssl_cert_reqs=none", 0)],
)
def test_redis_over_tls_is_verified_unless_its_url_says_otherwise(url, demanded):
    settings = Settings(_env_file=None, redis_url=url)
    options = create_app(settings, Jobs(settings, None)).connection().ssl
    assert options["ssl_cert_reqs"] in (demanded, ssl.VerifyMode(demanded).name[5:].lower())


def test_sentinel_is_told_the_masters_name():
    settings = Settings(_env_file=None, redis_url="sentinel://127.0.0.1", redis_master="main")
    connection = create_app(settings, Jobs(settings, None)).connection()
    assert connection.transport_options["master_name"] == "main"
