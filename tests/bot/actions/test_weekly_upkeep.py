from datetime import UTC, datetime, timedelta

import pytest

from scrubjay_bot.actions import memories, review, weekly_upkeep
from scrubjay_bot.actions.questions import Answerer
from scrubjay_bot.actions.snapshot import snapshot
from scrubjay_bot.answer import Question, Status

SCOPES = {"team/a": "approver", "team/b": "approver"}


@pytest.fixture
def ada(team):
    return team.add("ada", slack="UADA", grants=SCOPES)


@pytest.fixture
def week_ends(team, models):
    def run():
        weekly_upkeep.keep_up(team.worker, models)
        team.sql("update upkeep_runs set due_at = '2000-01-01'")
        weekly_upkeep.keep_up(team.worker, models)

    return run


def digests(team):
    return [
        row.facts["notes"] for row in team.sql("select facts from errands where kind = 'upkeep'")
    ]


def test_duplicates_are_merged_by_a_proposal_that_keeps_the_exception(team, ada, week_ends):
    team.remember(ada, "team/a", "Invoices are sent on Mondays.")
    team.remember(ada, "team/a", "Invoices are sent on Mondays, except in August.")
    week_ends()
    week_ends()

    [merger] = review.pending(ada)
    assert "except in August" in merger.text and len(merger.replaces) == 2
    assert len(memories.believed(ada, None, 10)) == 2
    review.decide(ada, merger.id, merger.sha256, "approved")
    assert [memory.id for memory in memories.believed(ada, None, 10)] == [merger.id]


def test_a_correction_made_twice_becomes_a_proposed_lesson(team, ada, week_ends):
    team.write("team/a", "monday.md", "Robin: No, we use pnpm, not npm.")
    team.write("team/a", "friday.md", "Wren: No, we use pnpm here, not npm.")
    week_ends()

    [lesson] = review.pending(ada)
    assert (lesson.kind, lesson.scope, lesson.proposed_by) == ("lesson", "team/a", "Scrubjay")
    assert "pnpm" in lesson.text and "pnpm" in lesson.excerpt


def test_upkeep_never_mixes_scopes(team, ada, week_ends):
    for scope, rate in (("team/a", 900), ("team/b", 950)):
        team.write(scope, "chat.md", "Robin: No, we use pnpm, not npm.")
        team.remember(ada, scope, "Invoices are sent on Mondays.")
        team.remember(ada, scope, f"The day rate is {rate} EUR.")
    week_ends()

    assert review.pending(ada) == digests(team) == []


def test_contradictions_and_stale_items_go_in_one_digest(team, ada, week_ends):
    team.remember(ada, "team/a", "The fax machine is in the cellar.")
    team.set_clock(datetime.now(UTC) + timedelta(days=200))
    team.remember(ada, "team/a", "The day rate is 900 EUR.")
    team.remember(ada, "team/a", "The day rate is 950 EUR.")
    week_ends()

    assert digests(team) == [
        ["Seems to contradict the next", "The newer one", "Not used for half a year"]
    ]


def test_the_owner_is_asked_once_shortly_before_the_end(team, ada, models):
    now = datetime.now(UTC)
    team.remember(ada, "team/a", "The lift is shut.", valid_until=now + timedelta(days=30))
    for days, asked in [(20, 0), (25, 1), (26, 1)]:
        team.set_clock(now + timedelta(days))
        weekly_upkeep.keep_up(team.worker, models)
        assert len(team.sql("select 1 from errands where kind = 'still_true'")) == asked


def test_unused_memory_yields_its_place_in_the_snapshot_but_pinned_never_does(team, ada, models):
    team.remember(ada, "team/a", "The office is closed on Sundays.")
    pinned = team.remember(ada, "team/a", "We never work for casinos. " + "Never. " * 100)
    team.remember(ada, "team/a", "The fax machine is in the cellar. " + "It is old. " * 30)
    memories.curate(ada, pinned.id, pinned.sha256, "pin")
    team.set_clock(datetime.now(UTC) + timedelta(days=100))
    Answerer(models).ask(ada, Question("When is the office closed?"))
    team.remember(ada, "team/a", "News. " * 425)

    text = snapshot(team.agent("helper", "ada")).text
    assert text.index("casinos") < text.index("News.") < text.index("Sundays")
    assert "fax" not in text and "Left out for lack of room: 1." in text and len(text) <= 4000
    assert (
        Answerer(models).ask(ada, Question("Where is the fax machine?")).status is Status.ANSWERED
    )
