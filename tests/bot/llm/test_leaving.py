"""What reaches a language model, with real search and the database's own rules."""

from contextlib import suppress
from dataclasses import replace

import pytest

from scrubjay_bot.actions import questions as asking_module
from scrubjay_bot.actions import scopes
from scrubjay_bot.actions.questions import Answerer
from scrubjay_bot.actions.runners_up import runners_up
from scrubjay_bot.answer import Question, Status
from scrubjay_bot.api.schemas import AskReply
from scrubjay_bot.llm.writer import Writer
from scrubjay_bot.runtime import sample
from tests.bot.llm.support import LEAVE, QUESTION, QUOTED, cite, settings, writer

RATE = Question("What is the day rate for Acme?")
LOCKER = Question("What is the code of my locker?")
EXTRA = "Employees get 2 more days of paid leave after five years."
SECRET = "Employees at Acme get 30 days of paid leave a year."


@pytest.fixture(scope="module")
def team(new_team, models):
    with new_team() as team:
        team.add("ada", slack="UADA", grants={"client/acme": "reader", "team/ops": "reader"})
        team.write("system", "leave.md", LEAVE)
        team.write("team/hr", "seniority.md", EXTRA)
        team.write("client/acme", "contract.md", "The day rate for Acme is 900 EUR.")
        team.write("team/ops", "rota.md", "The pager rota changes every Tuesday.")
        team.write("private/ada", "locker.md", "The code of my locker is 4417.")
        team.index(models)
        yield team


@pytest.fixture
def ada(team):
    scopes.set_may_leave(team.operator, "client/acme", False)
    return team.person("ada")


@pytest.fixture
def outside(llm, models):
    """The stand-in is on loopback, so it has to be declared remote."""
    return Answerer(models, Writer(replace(writer("openai", llm.url).endpoint, local=False)))


def test_an_answer_is_written_and_the_reply_lists_its_claims(outside, ada):
    reply = AskReply.of(outside.ask(ada, QUESTION))
    assert reply.claims and reply.text.startswith(reply.claims[0].text + " [1]")


def test_unknown_stays_unknown_and_the_model_is_not_asked(outside, ada, llm):
    assert outside.ask(ada, Question("What should I feed a hamster?")).status is Status.UNKNOWN
    assert llm.received == []


def test_sources_that_disagree_are_only_quoted(outside, ada, llm, monkeypatch):
    torn = replace(QUOTED, citations=(cite(LEAVE), cite(SECRET)), disagree=True)
    monkeypatch.setattr(asking_module, "answer", lambda *_: torn)
    assert outside.ask(ada, QUESTION) == torn
    assert llm.received == []


def test_the_model_gets_other_relevant_passages_unless_a_memory_outranks_them(team, models):
    eve = team.add("eve", grants={"team/hr": "reader"})
    assert [c.quote for c in runners_up(QUESTION, QUOTED, eve, models)] == [EXTRA]
    approved = replace(QUOTED, citations=(cite(LEAVE, "memory", "fact", "approved"),))
    assert runners_up(QUESTION, approved, eve, models) == []


@pytest.mark.parametrize("question", [RATE, LOCKER])
def test_a_forbidding_or_private_scope_goes_only_to_a_local_model(
    outside, ada, llm, models, question
):
    quoted = outside.ask(ada, question)
    assert (quoted.status, quoted.claims, llm.received) == (Status.ANSWERED, (), [])
    assert Answerer(models, writer("openai", llm.url)).ask(ada, question).claims


def test_allowing_a_scope_counts_from_the_next_question(outside, ada, team):
    scopes.set_may_leave(team.operator, "client/acme", True)
    assert outside.ask(ada, RATE).claims


def test_a_runner_up_from_a_forbidding_scope_is_left_out(new_team, outside, llm, monkeypatch):
    monkeypatch.setattr(asking_module, "answer", lambda *_: QUOTED)
    with new_team() as team:
        ada = team.add("ada", grants={"client/acme": "reader"})
        team.write("client/acme", "leave.md", SECRET)
        for allowed in (True, False):
            scopes.set_may_leave(team.operator, "client/acme", allowed)
            outside.ask(ada, QUESTION)
    assert [SECRET in str(sent.body) for sent in llm.received] == [True, False]


def test_a_question_stays_with_the_place_where_it_was_asked(outside, ada, team, llm):
    closed = ada.before("slack", ["UADA"], public=False)
    narrowed = team.agent("acme-bot", "ada", ["system", "client/acme"])
    answers = [
        outside.ask(ada, QUESTION, "client/acme"),
        outside.ask(ada.within("client/acme"), QUESTION),
        outside.ask(closed, QUESTION),
        outside.ask(narrowed, QUESTION),
        outside.on_server().ask(ada, QUESTION),
    ]
    assert {answer.status for answer in answers} == {Status.ANSWERED}
    assert llm.received == []
    assert outside.ask(closed.within("team/ops"), QUESTION).claims
    assert outside.ask(ada.before("slack", ["UADA"], public=True), QUESTION).claims


@pytest.mark.parametrize("public", [True, False])
def test_the_private_follow_up_to_a_channel_keeps_that_channels_rule(outside, ada, team, public):
    team.add(f"bob{public}", slack=(bob := f"UBOB{int(public)}"))
    shared = ada.before("slack", ["UADA", bob], public=public)
    question = Question("When does the pager rota change?")
    fuller = outside.beyond(outside.ask(shared, question), shared, ada, question)
    assert fuller.citations and bool(fuller.claims) is public


def test_private_and_channel_scopes_forbid_it_from_the_start(team):
    team.sql("insert into scopes (name) values ('channel/C1')")
    rules = dict(team.sql("select kind, bool_or(may_leave) from scopes group by kind"))
    assert [rules[kind] for kind in ("system", "team", "private", "channel")] == [1, 1, 0, 0]


def test_the_sample_team_uses_no_configured_model(llm, monkeypatch, tmp_path):
    started = []

    def running(given):
        started.append(given)
        raise KeyboardInterrupt

    monkeypatch.setattr(sample, "running", running)
    with suppress(KeyboardInterrupt):
        sample.run_sample(settings(llm_url=llm.url, llm_key="sk-secret", home=tmp_path))
    assert Writer.of(started[0]) is None
