import pytest

from scrubjay_bot.hints.assertions import split
from scrubjay_bot.hints.merge import merged
from tests.benchmarks.hints import pairs


@pytest.mark.parametrize(
    ("short", "full"),
    [
        ("We deploy on Tuesdays.", "We deploy every Tuesday, unless there is a freeze."),
        ("The fee is 900 EUR.", "The fee is 900 EUR. It is paid in advance."),
        ("Wdrożenia są we wtorki.", "Wdrożenia są we wtorki, chyba że jest święto."),
        ("Porada je v pondělí.", "Porada je v pondělí, kromě svátků."),
        ("Rules:\n- Lock the door", "Rules:\n- Lock the door\n- Close the windows"),
    ],
)
def test_the_fuller_statement_wins_in_either_order(short, full):
    assert merged(short, full) == merged(full, short) == full


@pytest.mark.parametrize(
    ("first", "second"),
    [
        (
            "Expenses need a receipt, except parking.",
            "Expenses need a receipt, unless under 5 EUR.",
        ),
        ("If it rains, we meet inside.", "Unless it rains, we meet inside."),
        ("Bring a passport or a visa.", "Bring a passport and a visa when asked, but not a copy."),
        ("The rate is 900 EUR.", "The rate is 950 EUR."),
        ("Do the review before the merge.", "Do the merge before the review."),
        ("Guests may park here.", "Guests may not park here."),
    ],
)
def test_what_differs_is_kept_word_for_word(first, second):
    assert merged(first, second) == f"{first} {second}"


def test_a_rewording_is_said_once_and_other_sentences_are_kept():
    result = merged("The fee is €900. Ola sends it.", "The fee is 900 EUR. It is paid in advance.")
    assert result == "The fee is €900. Ola sends it. It is paid in advance."


def test_only_their_own_sentences_are_used():
    for _, first, second in pairs("tuning"):
        assert merged(first, first) == first
        rest = merged(first, second)
        for sentence in sorted(split(first) + split(second), key=len, reverse=True):
            rest = rest.replace(sentence, "")
        assert not rest.strip()
