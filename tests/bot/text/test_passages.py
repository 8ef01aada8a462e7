import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scrubjay_bot.answer import LONGEST_QUOTE
from scrubjay_bot.text.passages import PassageContext, cut


def quotes(text, title="Notes"):
    return [text[piece.start : piece.end] for piece in cut(text, title)]


MARKUP = ["\n", "\n\n", "# ", "- ", "| ", "```", "---", "<!--", "-->", "Ann: ", "Bo: ", ". ", "`"]


@given(
    st.lists(st.sampled_from([*MARKUP, " ", "\t", "Word " * 60, "ż" * 600]) | st.text(max_size=9))
)
def test_any_text_gives_short_trimmed_spans_on_the_right_lines(parts):
    text = "".join(parts)
    for piece in cut(text, "Notes"):
        quote = text[piece.start : piece.end]
        assert 0 < len(quote) <= LONGEST_QUOTE
        assert quote == quote.strip()
        assert piece.line == text.count("\n", 0, piece.start) + 1
        assert piece.context.count("\n") == 2


def test_front_matter_and_comments_are_not_content():
    text = "---\ntitle: Pay\n---\n\n<!-- ask\nlegal -->\nPayday is the 10th.\n"
    assert quotes(text) == ["Payday is the 10th."]


def test_a_comment_between_paragraphs_is_never_quoted():
    assert quotes("One.\n\n<!--\nhidden\n-->\n\nTwo.") == ["One.", "Two."]


def test_a_passage_carries_its_heading_path():
    text = "# Leave\n\n## Sick\n\nCall in.\n\nParental\n--------\nAsk Ines.\n"
    assert [piece.heading for piece in cut(text, "Leave")] == ["Leave > Sick", "Leave > Parental"]


def test_a_comment_in_code_is_not_a_heading():
    [piece] = cut("```sh\n# restart\nmake up\n```\n", "Runbook")
    assert piece.heading == "Runbook"
    assert "restart" in piece.context


def test_a_note_of_headings_alone_is_still_found():
    assert quotes("# The door code is 4711\n") == ["The door code is 4711"]


def test_a_statement_that_looks_like_markup_is_kept_whole():
    assert quotes("# of seats: 12", title="") == ["# of seats: 12"]


def test_a_long_paragraph_is_split_between_sentences_and_loses_none():
    sentences = [f"Rule {number} applies to Dr. Novak and to nobody else." for number in range(40)]
    found = quotes(" ".join(sentences))
    assert all(quote.startswith("Rule") and quote.endswith("else.") for quote in found)
    assert all(any(sentence in quote for quote in found) for sentence in sentences)


def test_later_items_of_a_list_keep_its_introduction():
    text = "Never install:\n\n" + "- a program from that vendor\n" * 40
    assert PassageContext.parse(cut(text, "IT")[-1].context).lead == "Never install:"


def test_each_row_of_a_table_is_a_passage_with_its_headers():
    text = "Day rates:\n\n| Client | Rate |\n|---|---|\n| Acme | 900 |\n| Globex | **750** |\n"
    last = cut(text, "Rates")[-1]
    assert quotes(text)[-2:] == ["| Acme | 900 |", "| Globex | **750** |"]
    assert PassageContext.parse(last.context) == PassageContext(
        "Rates", "Day rates:", "Client: Globex; Rate: 750"
    )
    assert (last.line, last.place) == (6, {"headers": ("Client", "Rate")})


def test_each_turn_has_its_speaker_and_the_question_it_answers():
    pieces = cut("Ann: Where is it?\nBo: In Brno.\nAnn: Good.\n", "Chat")
    assert [piece.speaker for piece in pieces] == ["Ann", "Bo", "Ann"]
    assert [PassageContext.parse(piece.context).lead for piece in pieces] == [
        "",
        "Ann: Where is it?",
        "",
    ]


@pytest.mark.parametrize(
    "text", ["Host: db1\nPort: 5432\n", "Q: Why?\nA: Because.\nQ: When?\nA: Now.\n", "Just prose."]
)
def test_labels_are_not_taken_for_speakers(text):
    assert {piece.speaker for piece in cut(text, "Notes")} == {None}


@pytest.mark.parametrize(
    "unit", ["a", "[", "[a](", "*a ", "> ", "<!--", "<a ", "`", ". ", "-", "a-1", "- x\n", " "]
)
def test_hostile_text_is_cut_like_any_other(unit):
    assert all(len(quote) <= LONGEST_QUOTE for quote in quotes("x " + unit * 50_000 + " y"))


def test_a_heading_with_no_words_under_it_is_quoted():
    text = "# Hall\n\n## The desk shuts at six\n\n![](a.png)\n\n## Post\n\nAsk.\n\n## Use the gate"
    assert quotes(text) == ["The desk shuts at six", "Ask.", "Use the gate"]


@given(st.lists(st.tuples(st.integers(1, 70), st.sampled_from(["", "~~", "<del>"])), max_size=6))
def test_struck_words_are_never_read_by_the_models_nor_quoted_without_their_marks(stretches):
    text = " ".join(
        f"{mark}{' '.join(['Old rule.'] * n)}{mark.replace('<', '</')}"
        if mark
        else "New rule. " * n
        for n, mark in stretches
    )
    for piece in cut(text, "Notes"):
        assert "Old" not in piece.context
        assert "Old" not in re.sub("~~.*?~~|<del>.*?</del>", "", text[piece.start : piece.end])
