import base64
import hmac
from dataclasses import replace
from email.utils import formatdate

import pytest
import trustme

from scrubjay_bot.actions import people, review
from scrubjay_bot.cards.blockers import blocker_card
from scrubjay_bot.delivery.courier import DeliveryError
from scrubjay_bot.delivery.outbox import Outbox
from scrubjay_bot.delivery.senders import senders
from scrubjay_bot.delivery.webhook import shown_secret
from scrubjay_bot.settings import Settings, SetupError
from tests.fakes.receivers import mail_server
from tests.support.escalation import Escalation
from tests.support.stack import free_port

LOGIN = ("bot@example.com", "p@ss/word")
IN_URL = "bot%40example.com:p%40ss%2Fword"


def routes(smtp_url=None):
    return senders(Settings(_env_file=None, smtp_url=smtp_url, public_url="https://jay.example"))


@pytest.fixture(scope="module")
def delivery(new_team):
    with new_team() as team:
        run = Escalation(team)
        run.report("Brak dostępu.")
        run.work()
        return run.pings[0].delivery


@pytest.fixture
def send(delivery):
    def send(route, address, smtp_url=None, **changes):
        card = blocker_card(replace(delivery.blockers[0], **changes))
        routes(smtp_url)[route](replace(delivery, address=address), card)

    return send


@pytest.fixture
def certificate(tmp_path, monkeypatch):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "authority.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "authority.pem"))
    return authority.issue_cert("127.0.0.1")


def failure(send, *arguments):
    with pytest.raises(DeliveryError) as raised:
        send(*arguments)
    return raised.value


@pytest.mark.filterwarnings("ignore:Session.login_data", "ignore:Requiring AUTH")
@pytest.mark.parametrize("scheme", ["smtp", "smtps"])
def test_mail_goes_over_tls_with_a_login(send, delivery, certificate, scheme):
    with mail_server(certificate, tls_from_start=scheme == "smtps", login=LOGIN) as box:
        send("email", "ada@example.com", f"{scheme}://{IN_URL}@127.0.0.1:{box.port}")
        wrong = failure(send, "email", "a@example.com", f"{scheme}://a:guess@127.0.0.1:{box.port}")

    assert box.sessions == [(["ada@example.com"], True, True)]
    assert box.messages[0]["Subject"] == "nightly is stuck: Brak dostępu."
    assert f"https://jay.example/blockers/{delivery.link_token}" in box.messages[0].get_content()
    assert wrong.permanent and "535" in str(wrong)


def test_a_password_is_not_given_to_a_server_that_is_not_trusted(send):
    with mail_server(trustme.CA().issue_cert("127.0.0.1"), login=LOGIN) as box:
        error = failure(send, "email", "a@example.com", f"smtp://{IN_URL}@127.0.0.1:{box.port}")
    assert error.permanent and box.sessions == []


def test_mail_failures_are_told_apart(send):
    with mail_server() as box:
        url = f"smtp://127.0.0.1:{box.port}"
        assert failure(send, "email", "gone@example.com", url).permanent
        assert not failure(send, "email", "busy@example.com", url).permanent
    assert not failure(send, "email", "ada@example.com", url).permanent
    with pytest.raises(SetupError, match="SMTP_URL"):
        routes("mail.example.com")


def test_a_blockers_words_cannot_add_a_header_or_a_recipient(send):
    summaries = [
        "x\r\nBcc: eve@example.com\r\n\r\n.\r\nRCPT TO:<eve@example.com>",
        "=?utf-8?q?x=0D=0ABcc:_eve@example.com?=",
        "x\u2028Bcc: eve@example.com\x85" + "y" * 1500,
    ]
    with mail_server() as box:
        for summary in summaries:
            send("email", "ada@example.com", f"smtp://127.0.0.1:{box.port}", summary=summary)
    assert [session[0] for session in box.sessions] == [["ada@example.com"]] * 3
    assert all("Bcc" not in message and message["Auto-Submitted"] for message in box.messages)


def test_a_webhook_is_signed_with_the_secret_that_the_operator_was_shown(run, hooks):
    secret = people.add(run.team.operator, "dan", {"webhook": hooks.url})["webhook"]
    run.chain("dan")
    blocker = run.report("Ask <!channel>.")
    Outbox(run.team.worker, {}, routes()).deliver_one()

    [call] = hooks.calls
    key = base64.b64decode(shown_secret(secret).removeprefix("whsec_"))
    signed = "{webhook-id}.{webhook-timestamp}.".format_map(call.headers).encode() + call.body
    expected = base64.b64encode(hmac.digest(key, signed, "sha256")).decode()
    assert call.headers["webhook-signature"] == f"v1,{expected}"
    assert call.json["blockers"][0]["id"] == blocker and "<!channel>" not in call.json["text"]


def test_webhook_failures_are_told_apart(send, hooks):
    def answered(status, **headers):
        hooks.answer = lambda call: (status, headers)
        return failure(send, "webhook", hooks.url)

    assert all(answered(status).permanent for status in (301, 401, 404, 410))
    assert not any(answered(status).permanent for status in (408, 429, 500, 503))
    assert answered(429, **{"Retry-After": "90"}).retry_after == 90
    assert answered(503, **{"Retry-After": formatdate(2**32, usegmt=True)}).retry_after > 86400
    assert answered(503, **{"Retry-After": "soon"}).retry_after is None
    unreachable = failure(send, "webhook", f"http://127.0.0.1:{free_port()}/secret")
    assert not unreachable.permanent and "secret" not in str(unreachable)


def test_apprise_carries_the_words_only_where_allowed(run, hooks):
    address = {"apprise": f"json://127.0.0.1:{hooks.server_port}/page"}
    outbox = Outbox(run.team.worker, {}, routes())
    people.add(run.team.operator, "dan", address)
    run.chain("dan")
    run.report("The ledger is locked.")
    outbox.deliver_one()
    people.link(run.team.operator, "dan", address, with_content=True)
    run.report("The disk is full.")
    outbox.deliver_one()

    bare, full = hooks.calls
    assert b"ledger" not in bare.body and "https://jay.example/blockers/" in bare.json["message"]
    assert "The disk is full." in full.json["message"]


def test_apprise_failures_are_told_apart(send, hooks):
    for status, permanent in {503: False, 429: False, 401: True, 410: True}.items():
        hooks.answer = lambda call, status=status: (status, {})
        error = failure(send, "apprise", f"json://127.0.0.1:{hooks.server_port}")
        assert (error.permanent, str(status) in str(error)) == (permanent, True)


def test_a_digest_of_proposals_by_email_lists_them_with_their_commands(run):
    texts = [f"Room {number} is on floor {number}." for number in range(8)]
    made = [review.propose(run.agent, "system", {"kind": "fact", "text": text}) for text in texts]
    review.decide(run.people["root"], made[6].id, made[6].sha256, "rejected")
    with mail_server() as mailbox:
        run.outbox.senders["email"] = routes(f"smtp://127.0.0.1:{mailbox.port}")["email"]
        run.after(minutes=1)

    digest = mailbox.messages[-1].get_content()
    assert [p.text in digest for p in made[4:]] == [False, True, False, True]
    assert f"scrubjay approve {made[7].id} --as root --sha256 {made[7].sha256}" in digest
