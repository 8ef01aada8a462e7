import pytest

from scrubjay_bot.hints.corrections import repeated
from tests.benchmarks.hints import ModelsDown


@pytest.mark.parametrize(
    ("first", "second", "lesson"),
    [
        ("No, we use pnpm, not npm.", "Actually we use pnpm.", "We use pnpm, not npm."),
        ("No, we use pnpm, not npm", "Use pnpm instead of npm", "Use pnpm instead of npm"),
        ("No, it's pnpm, not npm.", "Nope, it's pnpm, not npm.", "It's pnpm, not npm."),
        ("No, I told you to use tabs.", "Wrong, use tabs.", "Use tabs."),
        (
            "Actually invoices go to finance@",
            "No, invoices go to finance@",
            "Invoices go to finance@",
        ),
        ("Correction: the fee is 900 EUR.", "No, the fee is €900.", "The fee is 900 EUR."),
        ("Nie, używamy pnpm, a nie npm.", "Nie, używamy pnpm.", "Używamy pnpm, a nie npm."),
        ("Ne, faktury posíláme Janě.", "Ne, faktury posíláme Janě.", "Faktury posíláme Janě."),
    ],
)
def test_a_correction_made_twice_is_a_lesson(models, first, second, lesson):
    said = [(1, f"Ola: {first}"), (1, "Tom: Lunch?"), (2, f"Bot: Done.\nTom Lee: {second}")]
    assert repeated(said, models) == repeated(said, ModelsDown()) == [(lesson, [first, second])]


def test_the_correction_may_follow_a_bare_no(models):
    said = [(1, "Ola: No! Releases go out on Tuesdays."), (2, "No, releases go out on Tuesday.")]
    [(lesson, _)] = repeated(said, models)
    assert lesson == "Releases go out on Tuesdays."


@pytest.mark.parametrize(
    "text",
    [
        "No, thanks.",
        "No, never mind.",
        "Nope, all good, no worries!",
        "No, I haven't seen the film.",
        "No, no blockers today.",
        "Actually, that sounds like a great plan.",
        "Actually, do we use pnpm?",
        "No meetings on Fridays.",
        "Feedback is about the work, not the person.",
        "Nie, wszystko w porządku.",
        "Nie używamy npm.",
        "No, pogoda piękna.",
        "Ne, díky moc.",
    ],
)
def test_chatter_and_prose_teach_nothing(models, text):
    assert repeated([(1, f"Ola: {text}"), (2, f"Tom: {text}")], models) == []


@pytest.mark.parametrize(
    "said",
    [
        [(1, "No, we use pnpm.\nNo, we use pnpm.")],
        [(1, "No, we use pnpm, not npm."), (2, "No, we use npm, not pnpm.")],
        [(1, "No, Acme pays 900 EUR."), (2, "No, Globex pays 900 EUR.")],
        [(1, "Try npm. No, we use pnpm."), (1, "No, we use pnpm. It is faster.")],
        [],
    ],
    ids=["one passage", "opposite", "other subject", "overlapping passages", "nothing"],
)
def test_a_correction_made_once_is_not(models, said):
    assert repeated(said, models) == []
