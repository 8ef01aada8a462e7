import pytest


@pytest.fixture
def ask(team, models, connect):
    team.add("ada")
    team.write("system", "acme.md", "Acme's day rate is 900 EUR.")
    team.write("system", "globex.md", "Globex's day rate is 750 EUR.")
    team.index(models)
    agent = connect(team.token("reports", "ada"))
    return lambda question, **more: agent.post("/v1/ask", json={"question": question, **more})


def test_a_follow_up_is_read_with_the_earlier_questions(ask):
    reply = ask("and Globex?", earlier=["What is Acme's day rate?"]).json()
    assert (reply["citations"][0]["source"], reply["nearest"]) == ("globex.md", [])
    assert ask("and Globex?", earlier=["Why?"] * 21).status_code == 422


def test_what_is_only_related_comes_as_nearest_and_never_as_a_citation(ask):
    reply = ask("What is Initech's day rate?").json()
    assert (reply["status"], reply["citations"]) == ("unknown", [])
    assert {excerpt["source"] for excerpt in reply["nearest"]} == {"acme.md", "globex.md"}
