"""An agent on the official MCP client, and a person in chat."""

import re

import pytest

from scrubjay_bot.actions import scopes
from tests.support.assistant import CODE, Assistant
from tests.support.claude import Computer
from tests.support.mcp_client import caller, with_client
from tests.support.stack import eventually

TEXT = "The staging server restarts every Sunday."
QUESTION = "When does the staging server restart?"


@pytest.fixture
def scope(world):
    scopes.add_scope(world.team.operator, name := world.fresh("team/ops"))
    return name


@pytest.fixture
def ada(world, scope):
    return world.user("ada", grants={scope: "approver"})


@pytest.fixture
def token(world, ada):
    return world.team.token(world.fresh("helper"), ada.name)


def test_ask_propose_click_ask(world, scope, ada, token):
    call = caller(world.stack.url, token)
    assert call("ask", question=QUESTION)["status"] == "unknown"
    proposal = call("propose", scope=scope, kind="fact", text=TEXT)
    world.click(ada, world.sees(ada, TEXT), "Approve")

    [cited] = call("ask", question=QUESTION)["citations"]
    assert (cited["quote"], cited["standing"]) == (TEXT, "approved")
    assert TEXT in call("snapshot")["result"]
    assert call("search", query="staging restarts")["matches"][0]["quote"] == TEXT
    anchor = {"path": "crontab", "blob": "a" * 40}
    revised = call("revise", id=proposal["id"], text="It restarts daily.", anchor=anchor)
    assert (revised["status"], revised["anchor_path"]) == ("pending", "crontab")
    assert len(call("open_citation", memory_id=cited["memory_id"])["result"]["versions"]) == 2


def test_a_flagged_quote_reaches_a_person_who_can_end_it(world, scope, ada, token):
    call = caller(world.stack.url, token)
    world.write(scope, "ops.md", TEXT)
    [cited] = call("search", query=QUESTION, scope=scope, limit=1)["matches"]
    ids = {name: cited[name] for name in ("memory_id", "record_id", "passage_ids")}
    call("flag_citation", reason="The crontab says Monday.", **ids)

    card = world.sees(ada, "The agent helper", "says this is wrong", TEXT, "crontab says Monday")
    world.click(ada, card, "Mark outdated")
    assert call("ask", question=QUESTION, scope=scope)["citations"] == []


def test_blocker_way_out_resume(world, ada, token):
    call = caller(world.stack.url, token)
    blocker = call("report_blocker", summary="The key has expired.", options=["Renew", "Skip"])
    world.chat.click(ada.id, world.sees(ada, "The key has expired."), "Skip")

    assert call("wait_for_resolution", id=blocker["id"])["resolution"]["option"] == "Skip"
    passing = call("report_blocker", summary="The portal is down.", key="portal")["id"]
    assert call("resolve_blocker", key="portal") == {"resolved": passing}
    assert call("list_blockers", limit=1)["blockers"][0]["resolution"]["by"] is None


@pytest.mark.parametrize("world", ["slack"], indirect=True)
def test_no_tool_approves_and_errors_name_their_cause(world, ada, token):
    call = caller(world.stack.url, token)
    tools = with_client(world.stack.url, token, lambda client: client.list_tools()).tools

    assert {tool.name for tool in tools} == {
        *("ask", "search", "open_citation", "snapshot", "propose", "revise"),
        *("attach_evidence", "draft", "report_blocker", "wait_for_resolution"),
        *("list_blockers", "resolve_blocker", "list_scopes", "list_proposals", "flag_citation"),
    }
    assert all(len(tool.description) < 2000 for tool in tools)
    assert "may not contribute" in call("propose", scope="team/none", kind="fact", text=TEXT)
    assert "is empty" in call("ask", question=" ")
    assert "no such proposal" in call(
        "attach_evidence", memory_id="x", url="https://a.example", quote="y"
    )
    call("draft", text="Dear Acme.")
    world.sees(ada, "wrote a draft", "Dear Acme.")
    assert world.stack.http("nonsense").post("/mcp", json={}).status_code == 401


def test_a_person_gets_a_token_privately_and_can_revoke_it(world, ada):
    room, name = world.channel(ada), world.fresh("laptop")
    world.mention(ada, room, f"new token {name}")
    agent = world.stack.http(re.search(r"sj_[\w-]+", world.chat.private(ada.id)[-1].text)[0])

    assert world.chat.public(room) == []
    assert f"scrubjay.pyz connect {world.stack.url}" in world.chat.private(ada.id)[-1].text
    assert agent.get("/v1/snapshot").status_code == 200
    assert "Someone else" in world.dm(world.user("bob"), f"new token {name}").text
    world.dm(ada, f"revoke token {name}")
    assert agent.get("/v1/snapshot").status_code == 401


def test_a_person_connects_an_assistant_with_a_private_code_and_ends_it_in_chat(world, scope, ada):
    room = world.channel(ada)
    world.mention(ada, room, "how do I connect Claude?")
    card = world.chat.private(ada.id)[-1].text
    assert world.chat.public(room) == [] and f"{world.stack.url}/mcp" in card

    with Assistant(world.stack.url) as claude:
        call = caller(world.stack.url, claude.sign_in(CODE.search(card)[0])["access_token"])
        assert call("propose", scope=scope, kind="fact", text=TEXT)["status"] == "pending"
        world.sees(ada, "Your assistant is connected")

        listed = world.dm(ada, "my assistants")
        assert "claude.ai" in listed.text
        assert "no assistant" in world.dm(world.user("bob"), "my assistants").text
        world.click(ada, listed, listed.controls[0])
        assert not claude.is_let_in() and claude.refresh().status_code == 400
    assert "no assistant" in world.dm(ada, "my assistants").text


def test_something_said_reaches_other_approvers_only_by_its_owners_click(world, scope, ada):
    bob = world.user("bob", grants={scope: "contributor"})
    agent, said = world.agent(bob), "We decided to use Postgres for the billing service."
    turns = [{"role": "person", "text": said}]
    agent.post("/v1/turns", json={"conversation": "c1", "project": "shop", "turns": turns})
    agent.post("/v1/turns/review")
    card = world.sees(bob, "You said this to an agent", said)
    assert world.chat.private(ada.id) == []

    world.click(bob, card, "Share…")
    world.click(bob, world.sees(bob, "Who should be able"), scope)
    world.sees(ada, f"{bob.name} proposes", said, scope)


@pytest.mark.parametrize("world", ["slack"], indirect=True)
def test_the_prompt_hook_adds_a_note_that_matches_or_nothing(world, scope, ada, token, tmp_path):
    world.team.remember(world.team.person(ada.name), scope, TEXT)
    computer = Computer(tmp_path, world.stack.url, token)

    def added(prompt):
        return computer.hook("UserPromptSubmit", prompt=prompt).context

    eventually(lambda: TEXT in added("find out why the staging server restarted"))
    # On a busy machine the hook may give up, and say so.
    eventually(lambda: added("center the logo in the navbar") == "")
