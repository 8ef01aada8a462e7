from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from scrubjay_bot.actions import scopes
from scrubjay_bot.actions.questions import Answerer
from scrubjay_bot.answer import Question
from scrubjay_bot.cards.answers import answer_card
from scrubjay_bot.cards.plain import as_text
from scrubjay_bot.importers import chat_messages
from scrubjay_bot.importers.chat_markup import from_discord, from_slack
from scrubjay_bot.importers.chat_messages import Message
from scrubjay_bot.importers.loader import Loader

START = datetime(2025, 3, 3, 9, tzinfo=UTC)


def said(minute, author, text, thread=None):
    at, link = START + timedelta(minutes=minute), f"https://chat.example.com/{minute}"
    return Message(
        "slack", "C1", "ops", str(minute), thread and str(thread), author, at, text, link
    )


ASKED = said(1, "Wren", "Where do we keep the spare key to the server room?")
THREAD = [ASKED, said(3000, "Robin", "In the blue safe at reception.", 1)]
THREAD += [said(3001, "Wren", "Thanks!", 1)]


def contexts(team):
    return sorted(row.context for row in team.sql("select context from passages"))


def test_a_reply_is_found_by_its_thread_and_cited_as_its_own_author(team, models):
    ada = team.add("ada")
    Loader(team.importer, "system").load(message.record() for message in THREAD)
    team.index(models)

    answer = Answerer(models).ask(ada, Question("Where is the spare server room key?"))
    cited = answer.citations[0]
    assert (cited.quote, cited.author, cited.line) == (THREAD[1].text, "Robin", None)
    assert (cited.date, cited.url) == (THREAD[1].at, THREAD[1].permalink)
    assert "#ops" in as_text(answer_card(answer))


def test_order_of_arrival_does_not_matter_and_deleted_words_leave_no_trace(team):
    channel = [said(10, "Jay", "Which port is staging on?"), said(12, "Robin", "8443")]
    for message in reversed([*THREAD, *channel, said(500, "Robin", "Lunch is here.")]):
        assert chat_messages.store(team.importer, "system", message) == "added"
    assert f"\nWren: {ASKED.text}\nRobin: In the blue safe at reception." in contexts(team)
    assert "\nJay: Which port is staging on?\nRobin: 8443" in contexts(team)
    assert "\n\nRobin: Lunch is here." in contexts(team)

    assert chat_messages.delete(team.importer, "slack", "C1", ASKED.id)
    assert "spare" not in str(contexts(team))
    assert team.sql("select term from postings where term = 'spare'") == []
    assert chat_messages.store(team.importer, "system", ASKED) == "deleted"


def test_an_edit_reaches_every_copy_and_an_older_export_does_not_undo_it(team):
    scopes.add_scope(team.operator, "team/ops")
    first = said(1, "Wren", "The review is on Monday.")
    edited = replace(first, text="The review is on Friday.", edited_at=first.at + timedelta(1))
    assert chat_messages.edit(team.importer, edited) == "unchanged"
    for scope in ("system", "team/ops"):
        assert chat_messages.store(team.importer, scope, first) == "added"

    assert chat_messages.edit(team.importer, edited) == "changed"
    assert chat_messages.store(team.importer, "system", first) == "unchanged"
    assert team.sql("select text from passages") == [(edited.text,)] * 2


@pytest.mark.parametrize(
    ("convert", "written", "read"),
    [
        (from_slack, "<@U1> see <#C1|old> &amp; <!here>", "@Wren see #ops & @here"),
        (from_slack, "<https://f.example/a.pdf?t=xoxe-1-2|plan>", "plan (https://f.example/a.pdf)"),
        (from_slack, "~Monday~ Friday, ~5 or ~6", "~~Monday~~ Friday, ~5 or ~6"),
        (from_slack, "```port = 1\nhost = a```", "```\nport = 1\nhost = a```"),
        (from_discord, "<@!1> <@9> <:ok:55> <t:0:R>", "@Wren @unknown :ok: 1970-01-01 00:00 UTC"),
    ],
)
def test_markup_reads_as_plain_text(convert, written, read):
    assert convert(written, {"U1": "Wren", "1": "Wren", "C1": "ops"}.get) == read
