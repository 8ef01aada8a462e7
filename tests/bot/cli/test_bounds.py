"""A number, date or list past its bound is refused in one line, and harms nothing."""

import os
import subprocess

import pytest

from scrubjay_bot.actions import memories
from scrubjay_bot.actions.questions import Answerer
from scrubjay_bot.answer import MOST_EARLIER, Question
from scrubjay_bot.cards.memories import memories_card
from scrubjay_bot.cards.plain import as_text
from scrubjay_bot.chat.handlers import preferences
from scrubjay_bot.translations import written_for
from scrubjay_storage.errors import Invalid
from tests.support.stack import SCRUBJAY

HUGE = "9" * 30


@pytest.fixture
def ada(team):
    return team.add("ada", admin=True)


@pytest.mark.parametrize(
    "words",
    [
        ["audit", "--before", HUGE],
        ["erase", "record", HUGE, "--as", "ada", "--yes"],
        ["person", "away", "ada", "--until", "9999-12-31T23:59"],
    ],
)
def test_the_command_line_refuses_without_a_traceback(team, ada, words, tmp_path):
    (tmp_path / "secret").write_text(team.logins.secret)
    env = {"SCRUBJAY_DATABASE_URL": team.logins.given, "SCRUBJAY_HOME": str(tmp_path)}
    done = subprocess.run([*SCRUBJAY, *words], env=os.environ | env, capture_output=True, text=True)

    assert done.returncode == 1 and "at most" in done.stderr
    assert len(done.stderr.splitlines()) == 1


def test_a_far_absence_west_of_greenwich_is_refused():
    with written_for("en", "America/Los_Angeles"), pytest.raises(Invalid, match="too far ahead"):
        preferences.ahead("9999-12-31T23:59")


def test_history_needs_words_and_shortens_what_it_lists(team, ada):
    for number in range(10):
        team.remember(ada, "system", f"Rule {number}. " + "It goes on. " * 240)
    with pytest.raises(Invalid, match="Say what to look for"):
        memories.search_past(ada, " ")

    assert len(as_text(memories_card("Found", memories.search_past(ada, "rule")))) < 4000


def test_a_conversation_has_a_longest(ada, models):
    with pytest.raises(Invalid, match="at most"):
        Answerer(models).ask(ada, Question("And then?", ("What?",) * (MOST_EARLIER + 1)))
