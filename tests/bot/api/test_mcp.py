"""The tools as a model meets them, through the official client."""

import httpx
import pytest

from scrubjay_bot.actions import agents, errands, review, scopes
from scrubjay_bot.actions.questions import Answerer
from scrubjay_bot.api import mcp_server, mcp_tools, schemas
from scrubjay_storage.errors import Conflict
from tests.support.escalation import serving
from tests.support.mcp_client import caller, with_client

ACME = "client/acme"


@pytest.fixture(scope="module")
def team(new_team, models):
    with new_team() as team, serving(team, answerer=Answerer(models)) as team.url:
        team.ada = team.add("ada", slack="UADA", grants={ACME: "approver", "team/ops": "reader"})
        team.boss = team.add("boss", slack="UBOSS", admin=True, grants={"team/hr": "approver"})
        team.write("system", "acme.md", "Acme's day rate is 900 EUR.")
        team.write("system", "globex.md", "Globex's day rate is 750 EUR.")
        team.write("system", "history.md", "Globex was founded in a garage.")
        team.write("team/hr", "pay.md", "Salaries are reviewed in May.")
        team.index(models)
        yield team


@pytest.fixture
def token(team, request):
    return team.token(request.node.name[5:60], "ada")


@pytest.fixture
def call(team, token):
    return caller(team.url, token)


def test_a_wrong_name_is_refused_with_the_right_ones_and_nothing_is_done(team, token, call):
    refusal = call("propose", scope="system", kind="status", text="We are shut.", expires="2099")
    assert "has no argument expires" in refusal and "valid_until" in refusal
    assert call("list_proposals")["proposals"] == []
    assert "takes: no arguments" in call("snapshot", scope="system")
    assert "list_scopes" in call("approve", id="1")
    assert call("ask") == "question: Field required"

    listed = with_client(team.url, token, lambda client: client.list_tools()).tools
    takes = {tool.name: tool.input_schema for tool in listed}
    assert all(schema["additionalProperties"] is False for schema in takes.values())
    assert set(takes["report_blocker"]["properties"]) == set(schemas.BlockerRequest.model_fields)


def test_no_call_outlasts_its_client(team, call, monkeypatch):
    blocker = call("report_blocker", summary="The portal is down.")["id"]
    monkeypatch.setattr(mcp_tools, "LONGEST_WAIT", 0)
    assert call("wait_for_resolution", id=blocker, seconds=300)["status"] == "open"

    monkeypatch.setattr(mcp_server, "LONGEST_CALL", 0.2)
    with team.connect() as owner, owner.transaction():
        owner.execute("lock table memories")
        assert "did not finish in time" in call("list_proposals")


def test_scopes_say_what_the_agent_may_do(team):
    def reach(token):
        reply = httpx.get(f"{team.url}/v1/scopes", headers={"Authorization": f"Bearer {token}"})
        assert reply.json() == caller(team.url, token)("list_scopes")
        return {scope["name"]: " ".join(scope["may"]) for scope in reply.json()["scopes"]}

    token = team.token("wide", "ada")
    agents.set_open(team.operator, "wide", ACME, True)
    assert reach(token) == {
        "system": "read propose",
        ACME: "read propose record",
        "private/ada": "read propose record",
        "team/ops": "read",
    }
    narrowed = reach(team.token("narrow", "ada", ["team/ops"]))
    assert narrowed == {"private/ada": "record", "team/ops": "read"}
    assert ACME not in reach(team.token("of-an-admin", "boss"))


def test_an_agent_sees_what_became_of_its_own_proposals_while_it_may_read_them(team, call):
    team.grant("ada", "team/gone", "contributor")
    review.propose(team.agent("another", "ada"), ACME, {"kind": "fact", "text": "Not mine."})
    first, second, _ = (
        call("propose", scope=scope, kind="fact", text=text)
        for scope, text in [(ACME, "They pay late."), (ACME, "Pat signs."), ("team/gone", "Hush.")]
    )
    review.decide(team.ada, first["id"], first["sha256"], "rejected", "That was once.")
    call("revise", id=second["id"], text="Kim signs.")
    scopes.revoke(team.operator, "ada", "team/gone")

    listed = call("list_proposals")["proposals"]
    assert [(p["text"], p["status"], p["rejected_because"]) for p in listed] == [
        ("Kim signs.", "pending", None),
        ("They pay late.", "rejected", "That was once."),
    ]
    assert call("list_proposals", status="rejected")["proposals"] == listed[1:]
    assert call("list_proposals", limit=1)["next_offset"] == 1


def test_a_blocker_without_a_key_is_resolved_by_its_id_and_only_by_its_agent(team, call):
    report = {"summary": "No key.", "detail": "401", "scope": ACME, "report_id": "r1"}
    call("report_blocker", **report)
    blocker = call("report_blocker", **report)
    assert (blocker["detail"], blocker["count"]) == ("401", 1)

    other = caller(team.url, team.token("meddler", "ada"))
    assert "no such blocker" in other("resolve_blocker", id=blocker["id"])
    assert call("resolve_blocker") == "give one of key, job and id"
    assert call("resolve_blocker", id=blocker["id"]) == {"resolved": blocker["id"]}
    again = call("report_blocker", summary="No key.", scope=ACME)["id"]
    assert call("resolve_blocker", id=blocker["id"]) == {"resolved": None}
    assert [b["id"] for b in call("list_blockers", status="open")["blockers"]] == [again]


def test_search_reads_a_follow_up_as_ask_does_and_pages_through_it(call):
    asked = {"query": "and Globex?", "earlier": ["What is Acme's day rate?"]}
    whole = call("search", **asked)["matches"]
    assert whole[0]["source"] == "globex.md"
    assert "pay.md" not in [match["source"] for match in whole]
    page = call("search", **asked, limit=1, offset=1)
    assert (page["matches"], page["next_offset"]) == (whole[1:2], 2)


def test_a_flag_needs_a_citation_that_the_agent_may_read_and_is_sent_once(team, call):
    memory = team.remember(team.ada, ACME, "Invoices go to Pat.")
    flag = call("flag_citation", memory_id=memory.id, reason="Pat has left.")
    assert call("flag_citation", memory_id=memory.id, reason="Pat is gone.") == flag
    assert errands.look_up(team.ada, flag["id"]).facts["text"] == "Pat has left."

    [(record, passage)] = team.sql("select record_id, id from passages where text ~ 'Salaries'")
    hidden = {"reason": "No.", "passage_ids": [passage]}
    assert "may not read" in call("flag_citation", record_id=record, **hidden)
    readable = call("search", query="garage")["matches"][0]["record_id"]
    assert "no such passages" in call("flag_citation", record_id=readable, **hidden)
    assert "passage_ids" in call("flag_citation", record_id=readable, reason="No.")


def test_an_agent_cannot_bury_people_in_flags(team, token):
    agent = team.api.as_agent(token)
    *held, last = (team.remember(team.boss, "system", f"Locker {n} is free.") for n in range(21))
    for memory in held:
        errands.flag_citation(agent, memory.id, None, (), "It is taken.")
    with pytest.raises(Conflict, match="Twenty flags"):
        errands.flag_citation(agent, last.id, None, (), "It is taken.")
