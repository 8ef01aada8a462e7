import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrubjay_bot.text.diff import marked


@pytest.mark.parametrize(
    ("old", "new", "lines"),
    [
        (
            "The Acme day rate is 900 EUR for all work this year.",
            "The Acme day rate is 950 EUR for all work this year.",
            ["… day rate is [900 → 950] EUR for all …"],
        ),
        (
            "We deploy on Fridays.",
            "We never deploy on Fridays.",
            ["We [added: never] deploy on Fridays."],
        ),
        ("Ship it, unless it fails.", "Ship it.", ["Ship it [removed: unless it fails]."]),
        (
            "Pay 1,200.50 by 9:30.",
            "Pay 1,300.50 by 9:45.",
            ["Pay [1,200.50 → 1,300.50] by …", "… by [9:30 → 9:45]."],
        ),
        ("Same  words.", "Same\nwords.", []),
        ("Lunch is at noon.", "Backups are kept for a month.", []),
        ("", "Something new.", []),
    ],
)
def test_lines(old, new, lines):
    assert marked(old, new) == lines


@given(st.lists(st.sampled_from("abc"), min_size=1), st.data())
def test_one_added_word_is_one_change(words, data):
    at = data.draw(st.integers(0, len(words)))
    [line] = marked(" ".join(words), " ".join([*words[:at], "new", *words[at:]]))
    assert "[added: new]" in line


@pytest.mark.parametrize("unit", ["a ", "!", "a b ", "!?", "a-"])
def test_a_change_is_found_in_a_long_repetitive_text(unit):
    half = unit * (5000 // len(unit))
    [line] = marked(f"{half} old {half}", f"{half} new {half}")
    assert "[old → new]" in line
    assert len(line) < 120
