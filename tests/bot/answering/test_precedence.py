"""Which of several answers leads."""

from datetime import UTC, datetime

import pytest

from scrubjay_bot.answer import Status
from scrubjay_bot.cards.answers import answer_card
from scrubjay_bot.cards.plain import as_text
from tests.support.messages import post

JANUARY, MAY = datetime(2025, 1, 6, tzinfo=UTC), datetime(2025, 5, 6, tzinfo=UTC)


def told(reply):
    return [(citation.quote, citation.superseded) for citation in reply.citations]


@pytest.mark.parametrize(
    ("question", "first", "then"),
    [
        (
            "When is the report due?",
            "The report is due on 8 May.",
            "The report is now due on 22 May.",
        ),
        (
            "Is the standup still on Monday?",
            "The standup is on Monday.",
            "The standup is now on Friday.",
        ),
        ("Which day is the standup?", "The standup is on Monday.", "The standup is on Friday."),
        (
            "Are we moving to Linear?",
            "Decision: we are moving to Linear in June.",
            "The move to Linear is off, we stay with Jira.",
        ),
    ],
)
def test_a_later_statement_leads_and_the_earlier_is_shown_as_earlier(
    team, ask, question, first, then
):
    post(team, ("Ann", first), ("Bo", then))
    reply = ask(question)
    assert (told(reply), reply.disagree) == ([(then, False), (first, True)], False)
    text = as_text(answer_card(reply))
    assert text.index(then) < text.index("Said earlier:") < text.index(first)


def test_an_outsider_changes_nothing(team, ask):
    ours, theirs = "Our bank account number is 4411.", "Our bank account number is 9902."
    team.write("system", "bank.md", ours, dated_at=JANUARY)
    team.write("system", "mail.md", theirs, dated_at=MAY, outside="a mail")
    assert (ours, False) in told(ask("What is our bank account number?"))


def test_a_memory_leads_a_record_and_both_show_when_they_disagree(team, ada, ask):
    team.write("system", "acme.md", "Acme's day rate is 800 EUR.")
    team.remember(ada, "system", "We bill Acme 900 EUR a day.")
    reply = ask("What is Acme's day rate?")
    assert [citation.standing for citation in reply.citations] == ["approved", "unreviewed"]
    assert reply.disagree


def test_a_loosely_related_memory_does_not_push_out_the_document_that_answers(team, ada, ask):
    team.write("system", "travel.md", "Hotels may cost up to 140 EUR a night.")
    team.remember(ada, "system", "We book hotels through Travelperk.")
    assert ask("How much may a hotel cost?").citations[0].source == "travel.md"


def test_in_a_clients_channel_its_own_terms_lead_if_they_answer(team, ada, ask):
    team.grant("ada", "client/acme")
    team.write("system", "terms.md", "Our standard payment terms are 30 days.")
    team.write("client/acme", "contract.md", "Acme pays its invoices within 45 days.")
    team.write("system", "leave.md", "Everyone gets 26 days of leave.")

    def sources(question):
        return [citation.source for citation in ask(question, scope="client/acme").citations]

    assert sources("What are the payment terms?") == ["contract.md", "terms.md"]
    assert sources("How many days of leave do I get?") == ["leave.md"]


@pytest.mark.parametrize(
    ("question", "one", "other", "disagree"),
    [
        ("When is payday?", "Payday is on the 10th.", "Payday is on the 25th.", True),
        ("When is payday?", "Payday is on the 10th.", "We get paid on the 10th.", False),
        ("When is payday?", "Payday is on the 10th.", "Invoices are due within 30 days.", False),
        ("Who approves expenses?", "Marta approves expenses.", "Olek approves expenses.", False),
    ],
)
def test_undated_sources_disagree_only_over_one_number(team, ask, question, one, other, disagree):
    team.write("system", "one.md", one)
    team.write("system", "other.md", other)
    reply = ask(question)
    assert (reply.status, reply.disagree) == (Status.ANSWERED, disagree)
