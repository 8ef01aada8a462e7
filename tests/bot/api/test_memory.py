from datetime import UTC, datetime, timedelta

import pytest

from scrubjay_bot.actions import agents, review

RATE = {"question": "What is Acme's day rate?"}
PROPOSAL = {"scope": "client/acme", "kind": "fact", "text": "Acme's day rate is 900 EUR."}


@pytest.fixture
def ada(team):
    return team.add("ada", grants={"client/acme": "approver"})


@pytest.fixture
def agent(team, ada, connect):
    return connect(team.token("nightly", "ada"))


def approve(person, reply):
    assert reply.status_code == 201, reply.text
    proposal = reply.json()
    assert (
        review.decide(person, proposal["id"], proposal["sha256"], "approved").outcome == "decided"
    )
    return proposal


def quotes(agent):
    return [citation["quote"] for citation in agent.post("/v1/ask", json=RATE).json()["citations"]]


def test_a_citation_says_where_its_words_stand(team, agent):
    dated = datetime(2026, 9, 1, tzinfo=UTC)
    text = "# Contract\n\nAcme's day rate is 900 EUR.\n"
    team.write("client/acme", "acme/contract.md", text, author="Wren", dated_at=dated)
    reply = agent.post("/v1/ask", json=RATE).json()

    assert reply["status"] == "answered"
    assert (
        reply["citations"][0].items()
        >= {
            "quote": "Acme's day rate is 900 EUR.",
            "source": "acme/contract.md",
            "line": 3,
            "url": None,
            "author": "Wren",
            "date": "2026-09-01T00:00:00Z",
            "scope": "client/acme",
            "kind": "document",
            "standing": "unreviewed",
        }.items()
    )


def test_the_last_approved_version_stays_in_use_until_the_next_is_approved(agent, ada):
    reply = agent.post("/v1/proposals", json=PROPOSAL)
    assert quotes(agent) == [] and "900" not in agent.get("/v1/snapshot").json()["text"]
    first = approve(ada, reply)
    reply = agent.post(
        f"/v1/proposals/{first['id']}/versions", json={"text": "Acme's day rate is 950 EUR."}
    )

    assert quotes(agent) == ["Acme's day rate is 900 EUR."]
    second = approve(ada, reply)
    assert second["id"] == first["id"] and second["sha256"] != first["sha256"]
    assert quotes(agent) == ["Acme's day rate is 950 EUR."]
    assert "950" in agent.get("/v1/snapshot").json()["text"]


def test_an_approved_hypothesis_is_still_called_one(agent, ada):
    approve(ada, agent.post("/v1/proposals", json=PROPOSAL | {"kind": "hypothesis"}))

    assert "Hypothesis (not proven), approved" in agent.post("/v1/ask", json=RATE).json()["text"]
    assert "Hypothesis" in agent.get("/v1/snapshot").json()["text"]


def test_an_expired_memory_is_not_given_as_current(team, agent, ada):
    tomorrow = datetime.now(UTC) + timedelta(days=1)
    approve(ada, agent.post("/v1/proposals", json=PROPOSAL | {"valid_until": tomorrow.isoformat()}))
    team.set_clock(tomorrow + timedelta(hours=1))

    assert quotes(agent) == []
    assert "900" not in agent.get("/v1/snapshot").json()["text"]


def test_only_its_proposer_may_revise_a_proposal(team, agent, connect):
    versions = f"/v1/proposals/{agent.post('/v1/proposals', json=PROPOSAL).json()['id']}/versions"
    team.add("bob")

    assert connect(team.token("twin", "ada")).post(versions, json={"text": "x"}).status_code == 403
    assert connect(team.token("his", "bob")).post(versions, json={"text": "x"}).status_code == 404


def test_a_hidden_scope_and_a_missing_one_read_alike(team, ada, connect):
    team.add("boss", admin=True)
    agent = connect(team.token("his", "boss"))
    for path, body in (("/v1/ask", RATE), ("/v1/proposals", PROPOSAL)):
        hidden = agent.post(path, json=body | {"scope": "client/acme"})
        missing = agent.post(path, json=body | {"scope": "client/none"})
        assert hidden.status_code == missing.status_code == 403
        assert hidden.text.replace("acme", "none") == missing.text


def test_a_bad_or_replaced_token_gets_401(team, agent):
    agents.rotate_token(team.operator, "nightly")

    for headers in ({}, {"Authorization": ""}, {"Authorization": "Bearer nonsense"}):
        reply = agent.post("/v1/ask", json=RATE, headers=headers)
        assert reply.status_code == 401 and "token" in reply.json()["error"]


@pytest.mark.parametrize(
    ("change", "status", "cause"),
    [
        ({"text": "  "}, 422, "text: is empty"),
        ({"text": "a\0b"}, 422, "NUL"),
        ({"text": "a" * 10001}, 422, "at most 10000 characters"),
        ({"valid_until": "9999-12-31T23:59:59-23:00"}, 422, "years 1 to 9999"),
        ({"text": "a" * 300_000}, 413, "larger than 256 KiB"),
        ({"kind": "rumour"}, 422, "kind: Input should be 'decision'"),
        ({"valid_until": "next week"}, 422, "ISO 8601"),
        ({"valid_until": "2001-01-01"}, 422, "in the past"),
        ({"status": "approved"}, 422, "status: Extra inputs"),
    ],
)
def test_a_bad_proposal_is_refused_with_its_cause(team, agent, change, status, cause):
    reply = agent.post("/v1/proposals", json=PROPOSAL | change)

    assert reply.status_code == status and cause in reply.json()["error"]
    assert team.sql("select 1 from memories") == []


@pytest.mark.parametrize("body", [b"{", b'{"question": "\\ud800"}', b"\xff\xfe", b"[]", b""])
def test_a_malformed_body_gets_a_json_error(agent, body):
    reply = agent.post("/v1/ask", content=body, headers={"content-type": "application/json"})
    assert reply.status_code in (400, 422) and reply.json()["error"]
