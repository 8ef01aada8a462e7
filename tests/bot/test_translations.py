import re
from datetime import UTC, datetime
from string import Formatter

import pytest

from scrubjay_bot.chat.phrasebook import english_examples
from scrubjay_bot.text.language import spoken_in
from scrubjay_bot.translations import (
    catalogue,
    day,
    languages,
    listed,
    moment,
    translated,
    written_for,
)
from tests import catalogue as gathering


def blanks(text):
    return {name for _, name, *_ in Formatter().parse(text) if name}


def test_the_template_holds_all_that_the_code_says():
    on_disk = (gathering.LOCALES / "messages.pot").read_text()
    assert on_disk == gathering.written(gathering.template()), "run: make catalogue"


@pytest.mark.parametrize("language", languages()[1:])
def test_every_text_is_translated_with_the_same_blanks(language):
    for wanted in catalogue("en"):
        if wanted.id and not wanted.context:
            found = catalogue(language)[wanted.id]
            english, texts = (
                (found.id[1], found.string) if found.pluralizable else (found.id, [found.string])
            )
            assert all(text and blanks(text) == blanks(english) for text in texts), wanted.id


@pytest.mark.parametrize("language", languages()[1:])
def test_every_request_has_phrasings_with_blanks_that_its_handler_knows(language):
    def shapes(phrases):
        return {tuple(sorted(re.findall(r"\{\w+\}", phrase))) for phrase in phrases}

    for intent, english in english_examples().items():
        own = listed(language, f"phrasings: {intent}")
        assert own and (intent == "question" or shapes(own) <= shapes(english)), intent


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Ile mam dni urlopu?", "pl"),
        ("kolik mam dovolene", "cs"),
        ("Who is Łukasz Wiśniewski?", "en"),
        ("Wie viele Urlaubstage habe ich?", "en"),
        ("¿Cuál es la política de vacaciones?", "en"),
        ("queue", None),
    ],
)
def test_a_language_without_a_catalogue_gets_english(text, language):
    assert spoken_in(text) == language


def test_a_refusal_is_translated_and_someones_own_words_are_not():
    refusal = "Only an approver of system may decide this."
    assert (
        translated(refusal, refusal=True) == "Only an approver of the whole team may decide this."
    )
    with written_for("pl"):
        assert "approver" not in translated(refusal, refusal=True)
        assert translated("The queue is empty.") == "The queue is empty."
        assert "{x}" in translated(
            '"{x}" is not a time zone. Write it like Europe/Warsaw or UTC.', refusal=True
        )


def test_times_are_in_the_readers_zone_and_a_bare_date_is_that_day_everywhere():
    with written_for("en", "America/New_York"):
        assert moment(datetime(2026, 3, 2, 3, 30, tzinfo=UTC)) == "1 Mar 2026, 22:30 EST"
        assert day(datetime(2026, 3, 2, 3, 30, tzinfo=UTC)) == "1 Mar 2026"
        assert day(datetime(2026, 3, 2, tzinfo=UTC)) == "2 Mar 2026"
    with written_for("cs"):
        assert day(datetime(2026, 3, 2, tzinfo=UTC)) == "2. března 2026"
