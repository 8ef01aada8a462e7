import mailbox
from datetime import UTC, datetime
from email.message import EmailMessage

import pytest

from scrubjay_bot.importers.errors import Unreadable
from scrubjay_bot.importers.folder import import_path
from tests.support.files import read

OWN = "Dostawa będzie w piątek."


def mail(body, subject="Re: Dostawa", **content):
    message = EmailMessage()
    message["From"], message["Subject"] = "Żaneta Lis <z@example.com>", subject
    message["Date"] = "Mon, 02 Mar 2026 10:00:00 +0100"
    message.set_content(body, **content)
    return message


@pytest.mark.parametrize(
    ("body", "content"),
    [
        (OWN, {"charset": "cp1250", "cte": "quoted-printable"}),
        (f"{OWN}\n\nOn Sun, 1 Mar 2026, Wren <\nw@example.com> wrote:\n\n> When?\n>> Old", {}),
        (f"W dniu 1.03.2026 o 10:00, Wren pisze:\n> Kiedy?\n\n{OWN}", {}),
        (f"{OWN}\n\n-----Original Message-----\nFrom: Wren\n\nWhen?", {}),
        (f"{OWN}\n\n________________\nOd: Wren\nWysłano: 1 marca\n\nKiedy?", {}),
        (f"<p>{OWN}</p><div class=gmail_quote>Wren:<blockquote>When?", {"subtype": "html"}),
        (f"<p>{OWN}<hr><p><b>From:</b> Wren<br><b>Sent:</b> Sunday<p>When?", {"subtype": "html"}),
        ("Dostawa będzie \nw piątek.", {"params": {"format": "flowed"}}),
    ],
)
def test_a_mail_gives_its_own_words_and_is_outside_content(body, content):
    [record], _ = read("a.eml", bytes(mail(body, **content)))
    assert (record.text, record.author, record.outside) == (OWN, "Żaneta Lis", "mail")
    assert record.dated_at == datetime(2026, 3, 2, 9, tzinfo=UTC)


def test_what_is_forwarded_or_attached_is_kept():
    message = mail("See below.\n\nFrom: Wren\nDate: Sunday\n\nThe gate shuts at six.", "Fwd: Gate")
    message.add_attachment("Item,Fee\nGate,3\n", subtype="csv", filename="fees.csv")
    message.add_attachment(b"logo", maintype="image", subtype="png", filename="logo.png")
    [own, attached], said = read("a.eml", bytes(message))
    assert own.text.endswith("The gate shuts at six.") and not said
    assert (attached.source, attached.outside) == ("a.eml/fees.csv", "mail")


def test_a_mailbox_whose_lines_cannot_be_told_apart_says_so():
    with pytest.raises(Unreadable, match="CR alone"):
        read("a.mbox", "From a Mon Mar  2 10:00:00 2026\rSubject: Gate\r\rIt shuts at six.")


def test_a_mail_is_stored_once_whichever_files_hold_it(team, docs):
    spam = mail("Buy now.")
    spam["X-Gmail-Labels"] = "Unread,Spam"
    box = mailbox.mbox(docs / "all.mbox")
    for message in mail(OWN), spam, mail("Hi.\nFrom now on, 10:30 is the start."):
        box.add(message)
    box.close()
    (docs / "one.eml").write_bytes(bytes(mail(OWN)))

    summary = import_path(team.importer, docs, "system")
    assert summary.left_out == {"mails labelled spam, trash or draft": 1}
    (docs / "one.eml").unlink()
    assert import_path(team.importer, docs, "system").counts == {"unchanged": 2}
    texts = [row.text for row in team.sql("select text from records order by id")]
    assert texts == [OWN, "Hi.\nFrom now on, 10:30 is the start."]


def test_a_blockers_link_is_not_kept_since_it_acts_as_its_recipient():
    [record], _ = read("a.eml", bytes(mail(f"Open https://jay.example/blockers/{'5e' * 24}")))
    assert record.text == "Open https://jay.example/blockers/[redacted]"
