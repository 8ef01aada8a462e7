"""Starts from the database that the last release really stored."""

import pytest

from scrubjay_bot.actions import upgrades
from scrubjay_bot.actions.questions import Answerer
from scrubjay_bot.answer import Question, Status
from scrubjay_bot.settings import Settings
from scrubjay_storage import backups
from tests.releases import FOLDER

WITH_LLM = Settings(_env_file=None, llm="openai", llm_model="any", llm_url="http://127.0.0.1:1")
WITHOUT = Settings(_env_file=None)


@pytest.fixture
def upgraded(team):
    with (FOLDER / "0.2.0.zip").open("rb") as file:
        manifest = backups.inspect(file)
        backups.restore(team.logins.given, team.logins.secret, file, manifest, replace=False)
    return team


def notices(team):
    return [row.summary for row in team.sql("select summary from blockers where key ~ '^upgrade'")]


def test_answers_go_on_while_passages_are_renewed_and_no_vector_is_lost(upgraded, models):
    def ask():
        return Answerer(models).ask(upgraded.person("bob"), Question("When is the office closed?"))

    vectors = upgraded.sql("select passage_id from embeddings order by 1")
    before = ask()
    assert (before.status, before.citations[0].source) == (Status.ANSWERED, "office.md")

    assert upgrades.renew_batch(upgraded.worker) > 0
    assert upgrades.renew_batch(upgraded.worker) == 0
    assert upgraded.sql("select passage_id from embeddings order by 1") == vectors
    assert ask().citations == before.citations


def test_a_renewed_passage_has_the_terms_of_one_imported_today(upgraded):
    def terms(source):
        query = """select term, count from postings join passages on id = passage_id
                   where record_id = (select id from records where source = %s) order by 1"""
        return upgraded.sql(query, source)

    upgraded.write("system", "again.md", "The office is closed on Sundays.", title="office")
    assert terms("office.md") != terms("again.md")
    upgrades.renew_batch(upgraded.worker)
    assert terms("office.md") == terms("again.md")


def test_a_table_that_was_one_passage_is_cut_into_rows(team):
    table = "| Client | Rate |\n|---|---|\n| Acme | 900 |\n| Globex | 750 |"
    team.write("system", "rates.md", table)
    team.sql("delete from passages where line > 3")
    team.sql("update passages set edition = 1, place = null, start = 0, line = 1, text = %s", table)

    upgrades.renew_batch(team.worker)
    rows = [row.text for row in team.sql("select text from passages order by line")]
    assert rows == ["| Acme | 900 |", "| Globex | 750 |"]


def test_admins_who_have_a_language_model_are_told_once_that_it_gets_more(upgraded):
    upgrades.give_notices(upgraded.api, WITH_LLM)
    upgrades.give_notices(upgraded.api, WITH_LLM)
    passages, notes = sorted(notices(upgraded))
    assert "more text goes to your language model" in passages and "they are stuck" in notes


def test_a_team_that_adds_a_language_model_after_upgrading_is_not_told(upgraded):
    upgrades.give_notices(upgraded.api, WITHOUT)
    upgrades.give_notices(upgraded.api, WITH_LLM)
    assert notices(upgraded) == []


def test_a_new_team_is_not_told(team):
    team.add("ada", admin=True)
    upgrades.give_notices(team.api, WITH_LLM)
    assert notices(team) == []
