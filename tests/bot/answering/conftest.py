import pytest

from scrubjay_bot.actions.questions import Answerer
from scrubjay_bot.answer import Question


@pytest.fixture
def ada(team):
    return team.add("ada", admin=True)


@pytest.fixture
def ask(team, ada, models):
    def indexed_first(text, *earlier, scope=None):
        team.index(models)
        return Answerer(models).ask(ada, Question(text, earlier), scope)

    return indexed_first
