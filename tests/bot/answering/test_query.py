from datetime import UTC, date, datetime

import pytest

from scrubjay_bot.answer import Question
from scrubjay_bot.answering.query import standing_alone, understand

WEDNESDAY = datetime(2026, 3, 11, 15, tzinfo=UTC)
NAMES = {"acme", "globex", "initech", "inv", "inv2041", "inv2042"}


def read(text, *earlier):
    query = understand(Question(text, earlier))
    return query if query.small_talk else standing_alone(query, NAMES, WEDNESDAY)


@pytest.mark.parametrize(
    ("text", "kind", "language"),
    [
        ("Hi all!", "greeting", "en"),
        ("good morning, how are you?", "greeting", "en"),
        ("Dzień dobry", "greeting", "pl"),
        ("ok, thanks a lot", "thanks", "en"),
        ("hi :wave:", "greeting", "en"),
        ("Thanks, that helps! :pray::skin-tone-2:", "thanks", "en"),
        ("Děkuji", "thanks", "cs"),
    ],
)
def test_a_courtesy_alone_is_small_talk(text, kind, language):
    assert (read(text).small_talk, read(text).language) == (kind, language)


@pytest.mark.parametrize(
    ("text", "asked"),
    [
        ("Hey team, quick question: when is payday? Thanks!", "when is payday?"),
        ("čau všichni! kde je klíč", "kde je klíč"),
        ("Could someone tell me the door code? :pray:", "the door code?"),
        ("Why did a:b:c fail at 10:30:45?", "Why did a:b:c fail at 10:30:45?"),
        ("HI-204 status", "HI-204 status"),
        ("hi team lunch is when?", "team lunch is when?"),
        ("History of the company", "History of the company"),
    ],
)
def test_courtesies_around_a_question_are_dropped(text, asked):
    assert read(text).text == asked


@pytest.mark.parametrize(
    ("earlier", "text", "asked"),
    [
        ("How much leave do we get?", "and for interns?", "How much leave do we get for interns?"),
        ("What is the rate for staff?", "and for interns?", "What is the rate for interns?"),
        ("What is Acme's rate?", "What about Globex?", "What is Globex's rate?"),
        ("Was INV-2041 paid?", "and INV-2042?", "Was INV-2042 paid?"),
        ("What is the travel budget?", "Who approves it?", "Who approves travel budget?"),
        ("Ile jest urlopu?", "a dla stażystów?", "Ile jest urlopu dla stażystów?"),
        ("Was INV-2041 paid?", "And where is the spare key?", "where is the spare key?"),
        ("Was INV-2041 paid?", "wifi password", "wifi password"),
        ("Was INV-2041 paid?", "A laptop broke", "A laptop broke"),
    ],
)
def test_a_follow_up_is_completed_from_its_thread(earlier, text, asked):
    assert read(text, earlier).text == asked


def test_follow_ups_chain_past_small_talk():
    query = read("and Initech?", "What is Acme's rate?", "thanks", "and Globex?")
    assert query.text == "What is Initech's rate?"


@pytest.mark.parametrize(
    ("text", "since", "until"),
    [
        ("What did we ship last week?", date(2026, 3, 2), date(2026, 3, 9)),
        ("Co ustaliliśmy w zeszłym tygodniu?", date(2026, 3, 2), date(2026, 3, 9)),
        ("What did Dana do last week?", date(2026, 3, 2), date(2026, 3, 9)),
        ("Co se stalo včera?", date(2026, 3, 10), date(2026, 3, 11)),
        ("Last month, who joined?", date(2026, 2, 1), date(2026, 3, 1)),
        ("What broke in the past 3 days?", date(2026, 3, 8), date(2026, 3, 12)),
    ],
)
def test_a_period_is_read_from_the_question(text, since, until):
    period = read(text).period
    assert (period.since.date(), period.until.date()) == (since, until)


@pytest.mark.parametrize(
    "text", ["I lost my laptop yesterday, what now?", "Who can I ask to leave early today?"]
)
def test_a_day_mentioned_in_passing_is_no_period(text):
    assert read(text).period is None


def test_a_long_message_is_asked_by_its_question():
    assert read("Some background. " * 80 + "When is payday?").text.endswith("When is payday?")
