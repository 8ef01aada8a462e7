"""The model is too small to show quality. It shows that the protocols and the prompt work."""

import pytest

from tests.bot.llm.support import LEAVE, QUESTION, answerer
from tests.support.llama import llama_server

pytestmark = pytest.mark.deployment


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with llama_server(tmp_path_factory.mktemp("llama") / "log") as url:
        yield f"{url}/v1"


def test_a_real_model_writes_a_claim_that_passes_the_checks(server, protocol, team, models):
    team.write("system", "leave.md", LEAVE)
    written = answerer(models, server, protocol, llm_timeout=300).ask(team.add("ada"), QUESTION)
    assert [citation.quote for citation in written.citations] == [LEAVE]
    assert "26" in written.claims[0].text
