import pytest
from fastapi.testclient import TestClient

from scrubjay_bot.actions.questions import Answerer
from scrubjay_bot.api.app import create_app


@pytest.fixture
def connect(team, models):
    """The API in this process, as the agent with the given token sees it."""
    with TestClient(create_app(team.api, Answerer(models))) as client:

        def as_agent(token):
            client.headers["Authorization"] = f"Bearer {token}"
            return client

        yield as_agent
