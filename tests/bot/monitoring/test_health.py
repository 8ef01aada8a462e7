from datetime import UTC, datetime, timedelta

import pytest

from scrubjay_bot.actions import blockers, review
from scrubjay_bot.actions.questions import Answerer
from scrubjay_bot.answer import Question
from scrubjay_bot.monitoring import canary, health

START = datetime(2030, 1, 1, tzinfo=UTC)
NOTE = "The spare key is under the mat."


def troubles(team):
    return [
        row.summary for row in team.sql("select summary from blockers where due_at is not null")
    ]


@pytest.fixture
def checks(team, models):
    minutes = iter(range(0, 1000, 6))

    def check():
        team.set_clock(START + timedelta(minutes=next(minutes)))
        canary.check(team.api, Answerer(models).builtin)
        return " ".join(troubles(team))

    return check


def test_the_canary_notices_an_index_that_stands_still_and_its_recovery(team, models, checks):
    boss = team.add("boss", admin=True)
    assert [checks(), checks(), checks()] == [""] * 3
    assert "Indexing has stood still" in checks()
    team.index(models)
    assert checks() == ""
    assert Answerer(models).ask(boss, Question("What is the number of the canary?")).citations == ()


@pytest.mark.parametrize("damage", ["delete from embeddings", "drop table postings cascade"])
def test_the_canary_notices_a_search_that_fails(team, models, checks, damage):
    checks()
    team.index(models)
    team.sql(damage)

    assert "Search did not find a test record" in checks()


def test_the_gauges_give_the_age_of_what_waits(team, models):
    team.set_clock(START)
    ada = team.add("ada", slack="UADA", grants={"system": "approver"})
    team.remember(ada, "system", NOTE)
    review.propose(ada, "system", {"kind": "fact", "text": "Bins go on Monday."})
    blockers.raise_blocker(team.agent("nightly", "ada"), "The disk is full.")
    team.set_clock(START + timedelta(seconds=90))

    found = health.gauges(team.worker, models.embedder_name)
    assert (found.waiting_passages, found.failed_deliveries) == (1, 0)
    assert (found.index_lag, found.oldest_proposal, found.oldest_blocker) == (90, 90, 90)
