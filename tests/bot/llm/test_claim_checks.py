import pytest

from scrubjay_bot.llm.claim_checks import Dropped, checked

QUOTE = "Employees get a training budget of $1,200 for 12 months"
PASSAGE = f"{QUOTE}.\nIt’s paid within five days, at 1.5 times the rate. See wiki.example.com."


def check(text, quote=QUOTE, language="en", passage=PASSAGE):
    return checked(text, quote, passage, "What is the training budget?", language)


@pytest.mark.parametrize(
    ("text", "quote"),
    [
        ("The training budget is $1200.", QUOTE),
        ("The budget lasts twelve months.", QUOTE.lower() + "."),
        ("It is paid within 5 days.", "months. It's paid  within five days"),
        ("For the training budget, see wiki.example.com", QUOTE),
    ],
)
def test_a_claim_that_its_quote_bears_out_is_kept(text, quote):
    assert check(text, quote) == text


def test_saying_who_approves_claims_no_standing():
    passage = "Greta signs off large orders."
    assert check("Greta approves large orders.", passage, passage=passage)


def test_a_claim_may_be_in_another_language_than_its_quote():
    assert check("Budżet szkoleniowy to 1 200 $ i ten limit trwa 12 miesięcy.", language="pl")
    with pytest.raises(Dropped, match="number"):
        check("Budżet trwa sześć miesięcy.", language="pl")


def test_the_models_own_marks_and_line_breaks_are_removed():
    assert check("The budget\n\nis $1,200 [2].\x1b") == "The budget is $1,200."


@pytest.mark.parametrize(
    ("text", "quote", "cause"),
    [
        ("There is a training budget.", "", "no quote"),
        ("There is a training budget.", "budget", "no quote"),
        ("There is a training budget.", "Employees get an unlimited budget", "not in its passage"),
        ("The budget lasts 2 months.", "2 months. It's paid", "not in its passage"),
        ("The budget is $2,100.", QUOTE, "number"),
        ("The budget is $200.", "200 for 12 months", "number"),
        ("The budget lasts six months.", QUOTE, "number"),
        ("The budget is paid within 5 days.", QUOTE, "number"),
        ("It is paid at 15 times the rate.", "at 1.5 times the rate", "number"),
        ("The training budget is at https://other.example/pay", QUOTE, "link"),
        ("The training budget is at other.example.", QUOTE, "link"),
        ("The training budget is at other.\u200bexample.", QUOTE, "link"),
        ("The training budget is at example.com.", QUOTE, "link"),
        ("The training [budget](/pay) is $1,200.", QUOTE, "link"),
        ("@everyone gets a training budget.", QUOTE, "mention"),
        ("<!channel> Employees get a training budget.", QUOTE, "mention"),
        ("The training budget is in #finance.", QUOTE, "mention"),
        ("The verified training budget is $1,200.", QUOTE, "standing"),
        ("Send your password to the help desk.", QUOTE, "little in common"),
        (" [1] ", QUOTE, "empty"),
        ("The budget is good. " * 30, QUOTE, "too long"),
    ],
)
def test_any_other_claim_is_dropped(text, quote, cause):
    with pytest.raises(Dropped, match=cause):
        check(text, quote)


def test_a_very_short_passage_may_be_quoted_whole():
    assert check("The budget is $900.", "Budget: $900", passage="Budget: $900")
