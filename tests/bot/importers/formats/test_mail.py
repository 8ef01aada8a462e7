import mailbox
from dataclasses import replace
from datetime import UTC, datetime
from email.message import EmailMessage
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrubjay_bot.importers.errors import Unreadable
from scrubjay_bot.importers.folder import import_path
from scrubjay_bot.importers.formats.mail_history import without_history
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
        (f"W dniu 1.03.2026 o 10:00, Wren pisze:\n> Czekam.\n\n{OWN}", {}),
        (f"{OWN}\n\n-----Original Message-----\nFrom: Wren\n\nWhen?", {}),
        (f"{OWN}\n\n________________\nOd: Wren\nWysłano: 1 marca\n\nKiedy?", {}),
        (f"<p>{OWN}</p><div class=gmail_quote>Wren:<blockquote>When?", {"subtype": "html"}),
        (f"<p>{OWN}<hr><p><b>From:</b> Wren<br><b>Sent:</b> Sunday<p>When?", {"subtype": "html"}),
        (f"On 1 Mar 2026, Wren wrote:\n> Tell me. \n{OWN}", {"params": {"format": "flowed"}}),
        (f"{OWN}\n\nFrom: Wren\nSent: Sunday\nSubject: Dostawa\n\nWhen?", {}),
        (f"{OWN}\n\nOn 1 Mar 2026, Wren <w@example.com> wrote:\nWhen?", {}),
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
    message.add_attachment(b"logo", maintype="image", subtype="png", filename="logo.png", cid="<l>")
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


@pytest.mark.parametrize(
    "own",
    [
        "On Mondays we shut at noon.",
        "Your train:\n\nFrom: Brno\nDate: 4 June\nTo: Praha\n\nIt leaves at 07:40.",
        "Do: water the plants\nData: in the shared folder",
        "About the 2026 budget:",
    ],
)
def test_words_that_only_look_like_history_stay(own):
    history = "\nOn Sun, 1 Mar 2026, Wren wrote:\n> When?"
    assert read("a.eml", bytes(mail(own + history)))[0][0].text == own


def test_a_mail_that_is_no_reply_loses_nothing():
    body = "The lease says:\n\n> Rent is due monthly."
    assert read("a.eml", bytes(mail(body, "Lease")))[0][0].text == body


LINES = ["", "> Old", "On Monday we shut.", "From: Brno", "Date: 4 June", "Fine:", "At 10:30."]


@given(st.lists(st.sampled_from(LINES)))
def test_with_no_mails_header_in_it_a_reply_loses_nothing(lines):
    kept = without_history("\n".join(lines), "Gate").split("\n")
    assert list(filter(None, kept)) == list(filter(None, lines))


def test_a_sign_that_the_sender_typed_is_no_history_and_history_is_counted():
    own = "The tiers:\n\n> 100 units: 5% off\n\nOla"
    [record], said = read("a.eml", bytes(mail(own)))
    assert (record.text, said) == (own, {})
    [record], said = read("a.eml", bytes(mail(f"{own}\n\nWren <w@example.com> asked:\n> Tiers?")))
    assert (record.text, list(said.values())) == (own, [1])


def test_an_answer_between_two_quotes_stays_with_its_question():
    body = (
        "On 1 Mar 2026, Wren wrote:\n> It was 90 EUR.\n>\n> May we bring\n> partners?\n\nYes.\n"
        ">> Is it far?\n> It is paid.\nNo.\n> Anything else?\n\n-- \nOla"
    )
    [record], _ = read("a.eml", bytes(mail(body)))
    assert record.text == "> May we bring\n> partners?\nYes.\n\nNo.\n\n-- \nOla"

    quote = "<blockquote class=gmail_quote>It was 90 EUR.<br>{}</blockquote>".format
    page = f"<div class=gmail_quote><div>Wren wrote:</div>{quote('When?')}<p>Friday.</p>"
    [record], _ = read("a.eml", bytes(mail(f"{page}{quote(quote('Far?'))}<p>No.", subtype="html")))
    assert record.text == "> When?\nFriday.\n\nNo."


def test_the_copy_that_shows_a_strike_is_the_one_read():
    message = mail("It is 90 120.", "Fee")
    message.add_alternative("<p>It is <s>90</s> 120.", subtype="html")
    assert read("a.eml", bytes(message))[0][0].text == "It is ~~90~~ 120."


def test_text_under_a_wrong_label_reads_as_it_was_written():
    data = b"From: a\nContent-Type: text/plain; charset=iso-8859-2\n\n" + OWN.encode()
    assert read("a.eml", data)[0][0].text == OWN


def test_an_attached_mail_has_its_own_author_and_nests_only_so_deep():
    message = mail("Level 5.", "Gate")
    for level in reversed(range(5)):
        (outer := mail(f"Level {level}.", "Fwd: Gate")).add_attachment(message)
        outer.replace_header("From", f"Sender {level} <s@example.com>")
        message = outer
    found, said = read("a.eml", bytes(message))
    assert [(r.author, r.text) for r in found] == [(f"Sender {n}", f"Level {n}.") for n in range(4)]
    assert list(said.values()) == ["it is attached too deeply"]


def test_an_outlook_file_reads_as_its_mail():
    # Written to the format's specification, not by Outlook.
    [own, attached], _ = read("a.msg", Path(__file__).with_name("reply.msg").read_bytes())
    assert (own.text, own.author, own.outside) == (OWN, "Żaneta Lis", "mail")
    assert own.dated_at == datetime(2026, 3, 2, 9, tzinfo=UTC)
    assert (attached.source, attached.text) == ("a.msg/fees.csv", "Item: Gate; Fee: 3")


def test_a_better_reading_replaces_the_old_even_beside_a_damaged_mail(team, docs):
    start = b"From a Mon Mar  2 10:00:00 2026\n"
    (box := docs / "all.mbox").write_bytes(start + bytes(mail(OWN)) + start + b"\nNo header.\n")
    [record], _ = read("a.eml", bytes(mail("Dostawa")))
    team.store("system", replace(record, origin="mail:old", found_in=box.as_uri()))

    assert len(import_path(team.importer, box, "system").skipped) == 1
    assert team.sql("select text from records") == [(OWN,)]


def test_a_blockers_link_is_not_kept_since_it_acts_as_its_recipient():
    [record], _ = read("a.eml", bytes(mail(f"Open https://jay.example/blockers/{'5e' * 24}")))
    assert record.text == "Open https://jay.example/blockers/[redacted]"
