import pytest

from scrubjay_bot.answer import Question
from scrubjay_bot.answering import answer


@pytest.fixture
def ada(team):
    return team.add("ada", admin=True)


@pytest.fixture
def ask(team, ada, models):
    def indexed_first(text):
        team.index(models)
        return answer(Question(text), ada, models)

    return indexed_first
