import pytest

from tests.bot.llm.support import CARRY, LEAVE
from tests.fakes.llm import FakeLLM


@pytest.fixture
def llm():
    with FakeLLM() as server:
        yield server


@pytest.fixture(params=["anthropic", "openai"])
def protocol(request):
    return request.param


@pytest.fixture(scope="module")
def employee(new_team, models):
    """Reads two passages. For a question on paid leave, search puts `LEAVE` first."""
    with new_team() as team:
        team.write("system", "leave.md", LEAVE)
        team.write("system", "carry.md", CARRY)
        team.index(models)
        yield team.add("eve")
