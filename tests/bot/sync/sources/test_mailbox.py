import logging
import secrets
import socket
from contextlib import closing
from datetime import UTC, datetime
from email.message import EmailMessage

import pytest
from imapclient import IMAPClient

from scrubjay_bot.network import deadline
from scrubjay_bot.settings import SetupError, load_settings
from scrubjay_bot.sync.errors import Failed
from scrubjay_bot.sync.sources import mailbox
from tests.fakes.receivers import Drip
from tests.support.dovecot import PASSWORD, dovecot

FOLDER = "Zespół/Do pamięci"


@pytest.fixture(scope="module")
def server():
    with dovecot() as running:
        yield running


@pytest.fixture
def box(server, monkeypatch):
    """A teammate's own mail program, on a new account."""
    monkeypatch.setenv("SCRUBJAY_IMAP_PASSWORD", PASSWORD)
    monkeypatch.setenv("SSL_CERT_FILE", str(server.authority))
    user = f"{secrets.token_hex(4)}@example.com"
    with IMAPClient("127.0.0.1", server.plain, ssl=False) as client:
        client.login(user, PASSWORD)
        client.create_folder(FOLDER)
        client.link = f"imaps://{user}@127.0.0.1:{server.secure}/{FOLDER}"
        yield client


def mail(subject, text, **attached):
    message = EmailMessage()
    message["From"], message["Subject"] = "Ola Żak <ola@example.com>", subject
    message["Date"] = "Fri, 01 Mar 2024 09:00:00 +0000"
    message["Message-ID"] = f"<{subject.encode().hex()}@example.com>"
    message.set_content(text)
    for suffix, data in attached.items():
        message.add_attachment(data, "application", "octet-stream", filename=f"file.{suffix}")
    return message.as_bytes()


def stored(world):
    return world.team.sql("select id, text from records order by text")


@pytest.mark.deployment
def test_mail_arrives_once_as_outside_content_and_stays_unread(world, box, caplog):
    forwarded = "See below.\n\n-----Original Message-----\nThe gate code is 4471."
    for _ in range(2):
        box.append(FOLDER, mail("Fwd: Gate", forwarded, md=b"Park on level two.", bin=b"\0"))
    box.append(FOLDER, mail("Unsent", "A draft."), [b"\\Draft"])
    box.append("INBOX", mail("Private", "Not chosen."))
    world.follow(box.link)
    with caplog.at_level(logging.DEBUG):
        assert world.run() == "1 added, 0 changed, 0 unchanged, 0 removed, 1 skipped."
    assert "4471" not in caplog.text and "made-up" not in caplog.text
    note, letter = world.team.sql("select * from records order by text")
    assert note.text == "Park on level two." and "The gate code is 4471." in letter.text
    assert (letter.title, letter.author) == ("Fwd: Gate", "Ola Żak")
    assert letter.dated_at == datetime(2024, 3, 1, 9, tzinfo=UTC)
    assert note.outside == letter.outside == "mail"
    assert "the mail of" in world.cli("sync", "list", "--skipped")
    box.select_folder(FOLDER)
    assert box.search("SEEN") == [] and len(box.search("RECENT")) == 3

    box.append(FOLDER, mail("Lunch", "Lunch is at noon."))
    assert world.run().startswith("1 added, 0 changed, 1 unchanged")
    box.delete_messages([1, 2])
    assert "1 removed" in world.run() and len(stored(world)) == 1


@pytest.mark.deployment
def test_a_new_uidvalidity_neither_repeats_nor_loses_a_mail(world, box, monkeypatch):
    monkeypatch.setattr(mailbox, "_AT_ONCE", 2)
    mails = [mail(name, f"About {name}.") for name in ("one", "two", "six")]
    for each in mails[:2]:
        box.append(FOLDER, each)
    world.follow(box.link)
    world.run()
    before, validity = stored(world), box.folder_status(FOLDER)[b"UIDVALIDITY"]
    box.delete_folder(FOLDER)
    assert "no such folder" in world.failure()
    box.create_folder(FOLDER)
    for each in reversed(mails):
        box.append(FOLDER, each)
    assert box.folder_status(FOLDER)[b"UIDVALIDITY"] != validity
    assert world.run() == "1 added, 0 changed, 2 unchanged, 0 removed, 0 skipped."
    assert set(before) < set(stored(world))


@pytest.mark.deployment
def test_a_dropped_connection_is_resumed_unless_the_folder_was_renumbered(box):
    box.append(FOLDER, mail("One", "First."))
    with closing(mailbox.Mailbox(load_settings(), box.link)) as source:
        (item,) = source.children(source.root(), [])
        source._client.socket().shutdown(socket.SHUT_RDWR)
        assert b"First." in source.fetch(item).data
        source.close()
        box.delete_folder(FOLDER)
        box.create_folder(FOLDER)
        box.append(FOLDER, mail("Two", "Another, under the same UID."))
        with pytest.raises(Failed, match="renumbered"):
            source.fetch(item)


@pytest.mark.deployment
def test_a_wrong_password_removes_nothing_and_an_emptied_folder_goes_after_a_day(
    world, box, monkeypatch
):
    box.append(FOLDER, mail("Lunch", "Lunch is at noon."))
    world.follow(box.link)
    world.run()
    with monkeypatch.context() as patch:
        patch.setenv("SCRUBJAY_IMAP_PASSWORD", "made-up żółw")
        assert "refused the user or the password" in world.fail_for_a_day() and stored(world)
    assert "made-up" not in world.noted()
    box.select_folder(FOLDER)
    box.delete_messages([1])
    box.expunge()
    assert "is empty" in world.fail_for_a_day() and not stored(world)
    assert world.run().startswith("0 added") and not world.blockers()


@pytest.mark.deployment
def test_away_from_localhost_it_starts_tls_and_checks_the_certificate(
    world, server, box, monkeypatch
):
    plain = box.link.replace("imaps", "imap").replace(f"1:{server.secure}", f"2:{server.plain}")
    assert "will be copied" in world.follow(plain)
    monkeypatch.delenv("SSL_CERT_FILE")
    for link in (plain, box.link):
        with pytest.raises(SetupError, match="certificate is not trusted"):
            world.follow(link)


def test_it_needs_a_password_and_gives_up_on_a_server_that_drips(monkeypatch):
    monkeypatch.setattr(mailbox, "SECONDS_A_CALL", 0.1)
    monkeypatch.setattr("scrubjay_bot.sync.retry._TRIES", 1)
    with Drip(b"* OK ") as drip:
        link = f"imap://me@127.0.0.1:{drip.port}/INBOX"
        with pytest.raises(SetupError, match="SCRUBJAY_IMAP_PASSWORD"):
            mailbox.Mailbox(load_settings(), link)
        monkeypatch.setenv("SCRUBJAY_IMAP_PASSWORD", PASSWORD)
        with pytest.raises(Failed, match="took too long"):
            mailbox.Mailbox(load_settings(), link).root()


def test_a_deadline_cuts_a_connection_kept_from_an_earlier_call():
    with (
        Drip() as drip,
        socket.create_connection(("127.0.0.1", drip.port)) as kept,
        pytest.raises(TimeoutError),
        deadline(0.1, kept),
    ):
        kept.sendall(b"a NOOP\r\n")
        while kept.recv(100):
            pass
