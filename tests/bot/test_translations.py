from string import Formatter
from typing import get_args

from scrubjay_bot.answer import Language, Status
from scrubjay_bot.translations import catalogue, say


def test_every_phrase_exists_in_every_language_with_the_same_blanks():
    for key, phrases in catalogue().items():
        assert set(phrases) == set(get_args(Language)), key
        blanks = {frozenset(b for _, b, *_ in Formatter().parse(p) if b) for p in phrases.values()}
        assert len(blanks) == 1, key


def test_the_four_statuses_read_differently():
    for language in get_args(Language):
        assert len({say(status, language, waiting=1) for status in Status}) == 4
