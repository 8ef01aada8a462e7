import pytest

from scrubjay_bot.wording.stuck import stuck_sentence
from tests.benchmarks.written_down import examples


@pytest.mark.parametrize(("stuck", "note"), [example[1:] for example in examples("tuning")[:139]])
def test_a_note_says_it_is_stuck_or_does_not(stuck, note):
    assert (stuck_sentence(note) is not None) == stuck


def test_the_sentence_is_given_as_written():
    note = "Pobrano 12 faktur. Straciłem dostęp do API v2.1 banku! Reszta jutro."
    assert stuck_sentence(note) == "Straciłem dostęp do API v2.1 banku!"


def test_it_is_found_at_the_end_of_a_long_record():
    assert stuck_sentence("word " * 20_000 + "\nI am stuck.") == "I am stuck."
