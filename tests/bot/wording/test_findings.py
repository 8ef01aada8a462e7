import pytest

from scrubjay_bot.wording.findings import findings_in


def test_the_statement_drops_fillers_and_errands_and_the_quote_is_exact():
    said = "ok so we decided to drop IE11 support, can you rip out the polyfills"
    [found] = findings_in(f"Morning! {said}")

    assert (found.kind, found.text) == ("decision", "We decided to drop IE11 support.")
    assert found.quote == said


@pytest.mark.parametrize(
    "frame", ["```\n{}\n```", "> {}", "Translate this: {}", "From: a@b.example\n{}", "Maybe {}"]
)
def test_pasted_or_doubted_words_are_not_proposed(frame):
    said = "We decided to use Postgres for billing."
    assert findings_in(said) and not findings_in(frame.format(said))
