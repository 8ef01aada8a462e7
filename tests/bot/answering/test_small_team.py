"""A handful of short notes and memories, which is all that a new team has. Model-labelled."""

import json
from pathlib import Path

import pytest

from scrubjay_bot.actions.questions import Answerer
from scrubjay_bot.answer import Question, Status
from scrubjay_bot.cards.answers import answer_card
from scrubjay_bot.cards.card import Quote
from scrubjay_bot.cards.plain import as_text

TEAM = json.loads(Path(__file__).with_name("team.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def ask(new_team, models):
    with new_team() as team:
        ada = team.add("ada", admin=True)
        for source, text in TEAM["notes"].items():
            team.write("system", source, text)
        for statement in TEAM["memories"]:
            team.remember(ada, "system", statement)
        team.index(models)
        yield lambda text, *earlier: Answerer(models).ask(ada, Question(text, earlier))


@pytest.mark.parametrize(("question", "words"), TEAM["answered"].items())
def test_the_first_quote_answers(ask, question, words):
    reply = ask(question)
    assert reply.status is Status.ANSWERED
    assert words in reply.citations[0].quote
    assert not reply.disagree


@pytest.mark.parametrize(("question", "words"), TEAM["shown"].items())
def test_a_bare_identifier_or_another_language_gets_at_least_the_excerpt(ask, question, words):
    reply = ask(question)
    assert words in (reply.citations or reply.nearest)[0].quote


@pytest.mark.parametrize("question", TEAM["unanswered"])
def test_a_near_miss_is_unknown(ask, question):
    reply = ask(question)
    assert (reply.status, reply.citations) == (Status.UNKNOWN, ())


@pytest.mark.parametrize("question", TEAM["off_topic"])
def test_an_off_topic_question_gets_nothing_at_all(ask, question):
    reply = ask(question)
    assert (reply.status, reply.nearest, reply.pages) == (Status.UNKNOWN, (), ())


def test_an_unanswered_question_on_a_known_topic_gets_excerpts_that_are_no_quotes(ask):
    reply = ask("Who tests that the backups can be restored?")
    assert (reply.status, reply.citations) == (Status.UNKNOWN, ())
    assert reply.nearest[0].source == reply.pages[0].source == "backups.md"
    card = answer_card(reply)
    assert not any(isinstance(block, Quote) for block in card.blocks)
    text = as_text(card)
    assert text.index("I don't know") < text.index("This may be related") < text.index("Backblaze")


def test_a_follow_up_narrows_the_question_before_it(ask):
    reply = ask("and for contractors?", "How much holiday do employees get?")
    assert "10 days" in reply.citations[0].quote


@pytest.mark.parametrize(
    ("earlier", "text"),
    [
        ("How much holiday do employees get?", "and for interns?"),
        ("What is Acme's day rate?", "and Globex?"),
    ],
)
def test_a_follow_up_does_not_get_the_previous_answer_again(ask, earlier, text):
    assert ask(text, earlier).status is Status.UNKNOWN


@pytest.mark.parametrize("text", ["???", "🙂", "the", "</s>", "a " * 1000, "x" * 2000, "' or 1=1"])
def test_nonsense_is_unknown(ask, text):
    assert ask(text).status is Status.UNKNOWN


def test_the_answer_carries_the_language_it_was_asked_in(ask):
    assert ask("Gdzie jest zapasowy klucz?").language == "pl"
