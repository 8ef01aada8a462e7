import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.files import text_of

VOICES = """WEBVTT

NOTE Recorded by a program.

00:01.000 --> 00:02.000
<v Wren Lis>We ship</v>

00:02.000 --> 00:03.000
<v Wren Lis>on <i>Friday</i>.</v>

01:02.000 --> 01:03.000
<v Jay>Tests &amp; all?</v>
"""
NAMES = """1
00:00:01,000 --> 00:00:02,000
Wren Lis: We ship

2
00:00:02,000 --> 00:00:03,000
on Friday.

3
00:01:02,000 --> 00:01:03,000
Jay: Tests
& all?
"""


@pytest.mark.parametrize(("name", "text"), [("a.vtt", VOICES), ("a.srt", NAMES)])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_transcript_is_read_by_speaker_and_time(name, text, encoding):
    assert text_of(name, text.replace("\n", "\r\n").encode(encoding)).split("\n\n") == [
        "[00:00:01] Wren Lis: We ship on Friday.",
        "[00:01:02] Jay: Tests & all?",
    ]


@given(st.lists(st.tuples(st.sampled_from(["Wren", "Jay"]), st.integers(1, 40)), min_size=1))
def test_every_word_stays_with_its_speaker_in_a_turn_that_can_be_quoted_whole(cues):
    written = (f"00:01.000 --> 00:02.000\n<v {who}>{f'{who.lower()} ' * n}" for who, n in cues)
    turns = text_of("a.vtt", "\n\n".join(["WEBVTT", *written])).split("\n\n")
    assert sum(len(turn.split()) - 2 for turn in turns) == sum(n for _, n in cues)
    for turn in turns:
        _, who, *words = turn.split()
        assert set(words) == {who.lower()[:-1]} and len(turn) <= 500


def test_spaces_at_the_ends_of_lines_change_nothing():
    written = "1 \n00:00:01,000 --> 00:00:02,000 \nWren: Go. \n \n"
    written += "2 \n00:00:03,000 --> 00:00:04,000 \nJay: No."
    assert text_of("a.srt", written) == "[00:00:01] Wren: Go.\n\n[00:00:03] Jay: No."
