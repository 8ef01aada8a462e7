import json

import pytest
from typer.testing import CliRunner

from scrubjay_bot.actions.questions import Answerer
from scrubjay_bot.cli import app
from scrubjay_storage.schema import Login


@pytest.fixture
def ask(team, models, monkeypatch):
    team.add("ada")
    team.write("system", "acme.md", "Acme's day rate is 900 EUR.")
    team.write("system", "globex.md", "Globex's day rate is 750 EUR.")
    team.write("team/finance", "margins.md", "Our margin on Acme's day rate is a third.")
    team.index(models)
    monkeypatch.setattr(Answerer, "of", lambda _: Answerer(models))
    env = {"SCRUBJAY_DATABASE_URL": team.logins.url(Login.OPERATOR)}
    return lambda *words: CliRunner().invoke(app, ["ask", *words, "--as", "ada"], env=env)


def test_explain_shows_what_was_gathered_and_why_but_nothing_hidden(ask):
    told = ask("What is Acme's day rate?", "--explain").stdout
    for words in "Searched 2 passages", "It names: acme", "globex.md:1", "names missing -":
        assert words in told
    assert "margin" not in told


def test_a_follow_up_takes_the_question_before_it_and_json_stays_json(ask):
    result = ask("and Globex?", "--earlier", "What is Acme's day rate?", "--json", "--explain")
    assert json.loads(result.stdout)["citations"][0]["source"] == "globex.md"
    assert "Globex's day rate" in result.stderr
