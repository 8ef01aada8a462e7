import pytest

from tests.fakes.llm import FakeLLM


@pytest.fixture
def llm():
    with FakeLLM() as server:
        yield server


@pytest.fixture(params=["anthropic", "openai"])
def protocol(request):
    return request.param
