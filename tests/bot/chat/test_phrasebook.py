from datetime import datetime, time
from pathlib import Path

import pytest

from scrubjay_bot.chat.gateway import Mention
from scrubjay_bot.chat.handlers.requests import HANDLERS
from scrubjay_bot.chat.phrasebook import Phrasebook, english_examples
from scrubjay_bot.models import ModelError
from scrubjay_bot.text.times import time_of_day, when

MENTIONS = [Mention("#general", "C1"), Mention("@Kim", "U1")]
WEDNESDAY = datetime.fromisoformat("2026-12-30T15:00")


class NoModels:
    def embed_passages(self, texts):
        raise ModelError("not loaded")


def test_the_tuning_phrasings_are_understood_and_no_question_is_taken_for_a_request(models):
    phrasebook = Phrasebook(models)
    lines = (Path(__file__).parent / "phrasings" / "tuning.tsv").read_text().splitlines()
    for intent, text in (line.split("\t") for line in lines):
        request = phrasebook.understand(text, MENTIONS, overheard=intent == "aside")
        assert (request.intent if request else "-") == intent, text


@pytest.mark.parametrize(
    ("text", "blanks"),
    [
        ("quiet hours 22-07", {"whens": ("22", "07")}),
        ("quiet 22:00–07:00 Europe/Warsaw", {"whens": ("22:00", "07:00"), "zone": "Europe/Warsaw"}),
        (
            "away until 2027-01-04T09:00, stand-in: Ann Lee",
            {"whens": ("2027-01-04T09:00",), "text": "Ann Lee"},
        ),
        ("away until 4 January, stand-in @Kim", {"whens": ("4 January",), "people": ("U1",)}),
        (
            "remember that no, we never pay on 4 May.",
            {"text": "no, we never pay on 4 May.", "whens": ()},
        ),
        ("My blockers?", {"intent": "blockers"}),
    ],
)
def test_the_examples_themselves_need_no_model(text, blanks):
    request = Phrasebook(NoModels()).understand(text, MENTIONS)
    assert {name: getattr(request, name) for name in blanks} == blanks


def test_every_request_has_a_handler():
    assert set(english_examples()) - set(HANDLERS) == {"above", "aside", "polite", "question"}


@pytest.mark.parametrize(
    ("phrase", "looking", "day"),
    [
        ("4 January", "ahead", "2027-01-04"),
        ("4.1.", "ahead", "2027-01-04"),
        ("12th", "ahead", "2027-01-12"),
        ("poniedziałku", "ahead", "2027-01-04"),
        ("this week", "back", "2026-12-28"),
        ("monday", "back", "2026-12-28"),
    ],
)
def test_days_are_read_from_the_writers_today(phrase, looking, day):
    assert when(phrase, WEDNESDAY, looking).at == datetime.fromisoformat(day)


def test_hours_are_read_with_or_without_minutes():
    hours = [time_of_day(phrase) for phrase in ("10pm", "7", "22h", "6:30 am", "25", "monday")]
    assert hours == [time(22), time(7), time(22), time(6, 30), None, None]
