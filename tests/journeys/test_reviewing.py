"""Deciding, and looking after what was approved, without a terminal."""

from datetime import UTC, datetime, timedelta

import pytest

from scrubjay_bot.actions import scopes
from tests.support.stack import eventually

OLD, NEW = "Acme's day rate is 900 EUR.", "Acme's day rate is 950 EUR."
QUESTION = "What is Acme's day rate?"


@pytest.fixture
def scope(world):
    scopes.add_scope(world.team.operator, name := world.fresh("client/acme"))
    return name


@pytest.fixture
def ada(world, scope):
    return world.user("ada", grants={scope: "approver"})


@pytest.fixture
def owen(world, scope):
    return world.user("owen", grants={scope: "contributor"})


@pytest.fixture
def agent(world, owen):
    return world.agent(owen)


@pytest.fixture
def propose(agent, scope):
    def propose(text, kind="fact", **more):
        reply = agent.post(
            "/v1/proposals", json={"scope": scope, "kind": kind, "text": text, **more}
        )
        assert reply.status_code == 201, reply.text
        return reply.json()["id"]

    return propose


@pytest.fixture
def approved(world, ada, propose):
    def approved(text, kind="fact", **more):
        memory = propose(text, kind, **more)
        world.click(ada, world.sees(ada, text, "proposes"), "Approve")
        return memory

    return approved


def latest(agent, memory):
    return agent.get(f"/v1/proposals/{memory}").json()


def test_a_card_names_what_it_contradicts_and_replaces_it_in_one_click(
    world, ada, agent, propose, approved
):
    old = approved(OLD)
    propose(NEW, outside="mail", excerpt="From January our rate is 950.")
    card = world.sees(ada, NEW, "seems to contradict", OLD, "From outside the team (mail)")
    world.click(ada, card, "Replace it")

    answer = world.dm(ada, QUESTION)
    assert NEW in answer.text and "900" not in answer.text and "From outside" in answer.text
    assert latest(agent, old)["ended_as"] == "replaced"


def test_a_revision_shows_its_diff_and_can_be_edited_then_approved(world, ada, agent, approved):
    memory = approved(OLD)
    agent.post(f"/v1/proposals/{memory}/versions", json={"text": NEW})
    card = world.sees(ada, "What changes", "900 → 950")

    assert world.click(ada, card, "Edit", "Acme's day rate is 975 EUR.") == NEW
    final = latest(agent, memory)
    assert (final["status"], final["text"]) == ("approved", "Acme's day rate is 975 EUR.")
    assert final["proposed_by"] == final["decided_by"]
    world.sees(ada, "975 EUR", "It was changed", "Approved by")


def test_the_agent_reads_why_it_was_rejected_and_a_repeat_makes_no_card(world, ada, agent, propose):
    memory = propose(OLD)
    world.click(ada, world.sees(ada, OLD), "Reject because…", "Not true")

    assert propose(OLD.upper()) == memory
    assert latest(agent, memory)["rejected_because"] == "Not true"
    world.settle()
    assert len(world.chat.private(ada.id)) == 1


def test_the_approver_sets_an_end_and_the_owner_is_asked_before_it(
    world, ada, owen, agent, propose
):
    memory = propose(OLD)
    world.click(ada, world.sees(ada, OLD, "no end date"), "Approve for…", "Approve for a month")
    assert "valid until" in world.dm(owen, QUESTION).text
    world.team.sql(
        """set scrubjay.erasing = on;
           update decisions set decided_at = now() - interval '1 year' where version_id = (
               select max(id) from versions);
           update versions set valid_until = now() + interval '1 day' where id = (
               select max(id) from versions);
           select ask_if_still_true()"""
    )
    world.click(owen, world.sees(owen, "Is this still true?", OLD), "Still true")

    world.click(ada, world.sees(ada, "still true", "already approved"), "Approve")
    assert latest(agent, memory)["valid_until"] > (datetime.now(UTC) + timedelta(300)).isoformat()
    assert OLD in world.dm(owen, QUESTION).text


def test_many_proposals_become_a_digest_and_a_queue(world, ada, agent, propose):
    memories = [propose(f"Shelf {name} is full.") for name in "ABCDEFGH"]
    world.team.sql("update deliveries set due_at = now() where digest and due_at is not null")
    world.click(ada, world.sees(ada, "3 more proposals"), "Review them")
    world.click(ada, world.sees(ada, "Your queue: 1 of 8"), "Approve")
    world.click(ada, world.sees(ada, "Your queue: 1 of 7"), "Skip")
    world.sees(ada, "Your queue: 2 of 7", "Shelf C")

    if world.chat.name == "slack":
        world.after(lambda: world.chat.open_home(ada.id))
        world.click(ada, world.chat.home(ada.id), "Reject")
        assert "1 of 6" in world.chat.home(ada.id).text
    else:
        world.after(lambda: world.chat.queue(ada.id))
        world.click(ada, world.chat.private(ada.id)[-1], "Reject")
    assert [latest(agent, m)["status"] for m in memories[:3]] == ["approved", "rejected", "pending"]


def test_verifying_is_its_own_act_and_a_new_version_is_not_verified(world, ada, approved):
    approved(OLD)
    world.click(ada, world.dm(ada, QUESTION), "Details")
    world.click(ada, world.sees(ada, "In use"), "Verify", "Checked the signed contract.")
    details = world.sees(ada, f"verified by {ada.name}", "Checked the signed contract.")
    assert "approved and verified" in world.dm(ada, QUESTION).text

    world.click(ada, details, "Correct", NEW)
    answer = world.dm(ada, QUESTION).text
    assert NEW in answer and "verified" not in answer
    history = world.dm(ada, "history: Acme day rate").text
    assert NEW in history and OLD in history and "replaced" in history
    assert "Nothing like that" in world.dm(ada, "on 2020-01-01: Acme day rate").text


def test_a_hypothesis_shows_both_sides_as_a_person_marked_them(world, ada, agent, approved):
    memory = approved(OLD, "hypothesis")
    assert "Nobody has looked for counter-evidence" in world.dm(ada, QUESTION).text
    for quote, side in (("They pay 900.", "Supporting"), ("They pay 700.", "Opposing")):
        body = {"url": "https://example.com/rates", "quote": quote}
        assert agent.post(f"/v1/memories/{memory}/evidence", json=body).status_code == 201
        world.click(ada, world.sees(ada, "found evidence", quote), side)

    answer = world.dm(ada, QUESTION)
    assert "Hypothesis (not proven)" in answer.text and "1 for, 1 against" in answer.text
    assert "Nobody has looked" not in answer.text
    world.click(ada, answer, "Details")
    world.sees(ada, "For:", "They pay 900.", "Against:", "They pay 700.")


def test_a_lesson_that_misleads_twice_is_offered_for_retirement(world, ada, agent, approved):
    memory = approved("Restart the printer twice.", "lesson")
    reports = f"/v1/memories/{memory}/reports"
    outcomes = ("helped", "misled", "misled", "misled")

    assert [agent.post(reports, json={"outcome": o}).json()["weight"] for o in outcomes] == [
        3,
        2,
        1,
        0,
    ]
    assert latest(agent, memory)["ended_as"] is None
    world.click(ada, world.sees(ada, "Retire it?"), "Retire")
    assert latest(agent, memory)["ended_as"] == "retired"


def test_a_document_is_approved_by_its_hash_and_a_source_can_be_official(world, ada, scope):
    world.write(scope, "acme/contract.md", OLD)
    world.dm(ada, f"official: acme in {scope}")
    answer = world.dm(ada, QUESTION)
    assert "not reviewed · official source" in answer.text
    world.click(ada, answer, "Details")
    world.click(ada, world.chat.private(ada.id)[-1], "Read and approve")
    reading = world.chat.private(ada.id)[-1]
    world.click(ada, reading, "Approve this text")
    assert "Document, approved" in world.dm(ada, QUESTION).text

    world.write(scope, "acme/contract.md", NEW)
    world.click(ada, reading, "Approve this text")
    world.sees(ada, "has changed since")
    assert "Document, not reviewed" in world.dm(ada, QUESTION).text


def test_a_draft_goes_to_the_agents_owner_and_nowhere_else(world, owen, agent):
    draft = {
        "to": "ceo@acme.example",
        "subject": "Rate\nBcc: x",
        "text": "Dear Acme, <b>hello</b>.",
    }
    assert agent.post("/v1/drafts", json=draft).status_code == 201
    world.sees(owen, "wrote a draft", "ceo@acme.example", draft["text"])

    [sent] = world.team.sql(
        """select address, link_token from deliveries where errand_id = (
               select id from errands where kind = 'draft' order by created_at desc limit 1)"""
    )
    page = agent.get(f"/drafts/{sent.link_token}").text
    assert sent.address == owen.id
    assert "mailto:ceo@acme.example?subject=Rate%20Bcc%3A%20x&amp;body=Dear" in page
    assert "<b>" not in page


def test_an_admin_erases_a_memory_from_answers_and_cards(world, ada, agent, scope, approved):
    text = f"The door code of room {world.fresh('')} is kept under the mat."
    approved(text)
    boss = world.user("boss", admin=True)
    world.click(boss, world.dm(boss, f"history: {text}"), "Erase…")
    world.click(boss, world.sees(boss, "for good"), "Erase for good")

    world.sees(boss, "Erased.", "out of my reach")
    eventually(lambda: not any(text in seen.text for seen in world.chat.private(ada.id)))
    again = agent.post("/v1/proposals", json={"scope": scope, "kind": "fact", "text": text})
    assert again.status_code == 409
