"""What reaches a language model, with real search and the database's own rules."""

from contextlib import suppress

import pytest

from scrubjay_bot.actions import scopes
from scrubjay_bot.answer import Question, Status
from scrubjay_bot.api.schemas import AskReply
from scrubjay_bot.llm.endpoint import Endpoint
from scrubjay_bot.runtime import sample
from tests.bot.llm.support import LEAVE, QUESTION, answerer, settings

RATE = Question("What is the day rate for Acme?")
LOCKER = Question("What is the code of my locker?")
ROTA = "The pager rota changes every Tuesday."
EXTRA = "Employees get 2 more days of paid leave after five years."
SECRET = "Acme will close its plant in May."


@pytest.fixture(scope="module")
def team(new_team, models):
    with new_team() as team:
        team.add("ada", slack="UADA", grants={"client/acme": "reader", "team/ops": "reader"})
        team.write("system", "leave.md", LEAVE)
        team.write("team/hr", "seniority.md", EXTRA)
        team.write("client/acme", "contract.md", "The day rate for Acme is 900 EUR.")
        team.write("team/ops", "rota.md", ROTA)
        team.write("private/ada", "locker.md", "The code of my locker is 4417.")
        team.index(models)
        yield team


@pytest.fixture
def ada(team):
    scopes.set_may_leave(team.operator, "client/acme", False)
    return team.person("ada")


@pytest.fixture
def outside(llm, models):
    return answerer(models, llm.url, local=False)


def test_an_answer_is_written_and_the_reply_lists_its_claims(outside, ada):
    reply = AskReply.of(outside.ask(ada, QUESTION))
    assert reply.claims and reply.text.startswith(reply.claims[0].text + " [1]")


def test_only_what_the_asker_reads_and_may_leave_is_sent(outside, ada, llm):
    outside.ask(ada, QUESTION)
    [sent] = llm.received
    assert [p["text"] for p in sent.data["passages"]] == [LEAVE, ROTA]


@pytest.mark.parametrize("question", [RATE, LOCKER])
def test_a_forbidding_or_private_scope_goes_only_to_a_local_model(
    outside, ada, llm, models, question
):
    quoted = outside.ask(ada, question)
    assert (quoted.status, quoted.claims, llm.received) == (Status.ANSWERED, (), [])
    assert answerer(models, llm.url).ask(ada, question).claims


def test_allowing_a_scope_counts_from_the_next_question(outside, ada, team):
    scopes.set_may_leave(team.operator, "client/acme", True)
    assert outside.ask(ada, RATE).claims


def test_a_passage_from_a_forbidding_scope_is_left_out(new_team, outside, llm):
    with new_team() as team:
        ada = team.add("ada", grants={"client/acme": "reader"})
        team.write("system", "leave.md", LEAVE)
        team.write("client/acme", "plans.md", SECRET)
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
    assert Endpoint.of(started[0]) is None
