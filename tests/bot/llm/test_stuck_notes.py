"""Which notes the language model judges, and what becomes of its verdict."""

import json

import pytest

from scrubjay_bot.actions import conversations, scopes
from scrubjay_bot.actions.stuck_notes import notice_blocker
from tests.bot.llm.support import answerer
from tests.fakes.llm import Raw

QUIET = "Twelve are filed. The rest wait on Godot."
LOST = "I lost access to the ledger."
ACME = "client/acme"


def verdict(*numbers):
    return json.dumps({"stuck": numbers})


@pytest.fixture
def agent(team):
    team.add("ada", grants={ACME: "contributor"})
    return team.agent("filer", "ada")


def record(agent, judge, *texts):
    turns = [conversations.Turn("c", "p/c.jsonl", False, t, None, 1, False) for t in texts]
    return conversations.record(agent, turns, None, past=False, answerer=judge)


def test_its_verdict_stands_either_way_and_it_gets_no_secret(agent, llm, protocol):
    judge = answerer(None, llm.url, protocol, local=False)
    llm.script += [verdict(2), verdict()]
    assert notice_blocker(agent, QUIET, ACME, judge).summary == "The rest wait on Godot."
    assert notice_blocker(agent, f"{LOST} It was password=hunter2", ACME, judge) is None
    assert llm.received[1].data == {"notes": [{"1": LOST, "2": "It was password=[redacted]"}]}


def test_a_note_leaves_only_from_a_scope_that_allows_it(team, agent, llm):
    scopes.set_may_leave(team.operator, ACME, False)
    scopes.add_scope(team.operator, "client/unheld")
    hosted = answerer(None, llm.url, local=False)
    for scope in (ACME, "private/ada", "client/unheld", "client/none", None):
        assert notice_blocker(agent, LOST, scope, hosted).summary == LOST
    record(agent, hosted, QUIET)
    assert llm.received == []

    llm.script += [verdict(), verdict()]
    notice_blocker(agent, LOST, ACME, answerer(None, llm.url, local=True))
    scopes.set_may_leave(team.operator, "private/ada", True)
    record(agent, hosted, LOST)
    assert len(llm.received) == 2


def test_turns_go_in_one_request_and_not_again_when_they_are_sent_again(team, agent, llm):
    llm.script.append(verdict(3))
    judge = answerer(None, llm.url)
    assert [record(agent, judge, "Starting.", QUIET) for _ in range(2)] == [2, 0]
    assert len(llm.received) == 1
    assert [row.summary for row in team.sql("select summary from blockers")] == [
        "The rest wait on Godot."
    ]


def test_without_a_usable_verdict_the_server_judges(agent, llm, caplog):
    judge = answerer(None, llm.url, llm_context=4000)
    llm.script += [Raw(500), "Yes.", verdict(7)]
    for note in (LOST, LOST, LOST, f"{LOST} {'Filed one. ' * 400}"):
        assert notice_blocker(agent, note, ACME, judge).summary == LOST
    for cause in ("HTTP 500", "not the JSON", "was not given", "SCRUBJAY_LLM_CONTEXT"):
        assert cause in caplog.text
    assert len(llm.received) == 3
