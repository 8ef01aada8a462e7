import pytest

from scrubjay_bot.actions import scopes

TEXT = "The office closes at 18:00 on Fridays."
QUESTION = "When does the office close on Fridays?"


@pytest.fixture
def scope(world):
    scopes.add_scope(world.team.operator, name := world.fresh("team/office"))
    return name


@pytest.fixture
def agent(world, scope):
    return world.agent(world.user("owen", grants={scope: "contributor"}))


def propose(agent, scope, text=TEXT, **more):
    reply = agent.post("/v1/proposals", json={"scope": scope, "kind": "fact", "text": text, **more})
    assert reply.status_code == 201, reply.text
    return reply.json()["id"]


def status(agent, memory):
    return agent.get(f"/v1/proposals/{memory}").json()["status"]


def test_an_approved_proposal_is_answered_and_every_copy_shows_the_outcome(world, scope, agent):
    ada, bob = (world.user(name, grants={scope: "approver"}) for name in ("ada", "bob"))
    memory = propose(agent, scope, reason="The landlord wrote to say so.")

    card = world.sees(ada, TEXT, "Fact", scope, agent.name, "The landlord wrote to say so.")
    assert card.controls[:2] == ("Approve", "Reject")
    assert "18:00" not in agent.post("/v1/ask", json={"question": QUESTION}).text
    world.sees(bob, TEXT)
    world.click(ada, card, "Approve")

    for approver in (ada, bob):
        assert world.sees(approver, TEXT, f"Approved by {ada.name}").controls == ()
    assert status(agent, memory) == "approved"
    assert "Fact, approved" in world.dm(bob, QUESTION).text
    assert (world.chat.name,) in world.team.sql("select via from decisions")


def test_a_rejected_proposal_is_never_used(world, scope, agent):
    ada = world.user("ada", grants={scope: "approver"})
    memory = propose(agent, scope)
    world.click(ada, world.sees(ada, TEXT), "Reject")

    world.sees(ada, f"Rejected by {ada.name}")
    assert status(agent, memory) == "rejected"
    assert "18:00" not in world.dm(ada, QUESTION).text


def test_a_click_on_an_outdated_card_approves_nothing_and_shows_the_new_text(world, scope, agent):
    ada = world.user("ada", grants={scope: "approver"})
    memory = propose(agent, scope)
    old = world.sees(ada, TEXT)
    agent.post(f"/v1/proposals/{memory}/versions", json={"text": "The office closes at 15:00."})
    world.click(ada, old, "Approve")

    world.sees(ada, "Nothing was decided", "The office closes at 15:00.")
    assert world.sees(ada, TEXT, "Outdated").controls == ()
    assert status(agent, memory) == "pending"


def test_of_two_simultaneous_clicks_one_wins(world, scope, agent):
    ada, bob = (world.user(name, grants={scope: "approver"}) for name in ("ada", "bob"))
    memory = propose(agent, scope)
    hers, his = world.sees(ada, TEXT), world.sees(bob, TEXT)
    world.chat.click(ada.id, hers, "Approve")
    world.click(bob, his, "Reject")

    outcome = status(agent, memory)
    winner, loser = (ada, bob) if outcome == "approved" else (bob, ada)
    world.sees(loser, "decided already")
    for approver in (ada, bob):
        world.sees(approver, TEXT, f"{outcome.capitalize()} by {winner.name}")


def test_a_click_is_checked_against_the_grant_held_at_that_moment(world, scope, agent):
    ada = world.user("ada", grants={scope: "approver"})
    memory = propose(agent, scope)
    card = world.sees(ada, TEXT)
    world.team.grant(ada.name, scope, "reader")
    world.click(ada, card, "Approve")

    world.sees(ada, f"Only an approver of {scope}")
    assert status(agent, memory) == "pending"


def test_a_typed_message_never_approves(world, scope, agent):
    ada = world.user("ada", grants={scope: "approver"})
    memory = propose(agent, scope)
    sha256 = agent.get(f"/v1/proposals/{memory}").json()["sha256"]
    world.dm(ada, f"approve:{memory}:{sha256}")

    refused = world.stack.cli("approve", memory, "--as", ada.name, "--sha256", sha256, check=False)
    assert refused.returncode and "SCRUBJAY_CLI_DECISIONS" in refused.stderr
    assert status(agent, memory) == "pending"


def test_a_scope_without_an_approver_falls_to_the_admins(world, scope, agent):
    boss, reader = world.user("boss", admin=True), world.user("ada", grants={scope: "reader"})
    memory = propose(agent, scope)
    world.click(boss, world.sees(boss, TEXT, scope), "Approve")

    assert status(agent, memory) == "approved"
    assert world.chat.private(reader.id) == []


def test_a_review_channel_is_used_only_while_its_audience_may_read_the_scope(world, scope, agent):
    ada = world.user("ada", grants={scope: "approver"})
    bob = world.user("bob", grants={scope: "reader"})
    room = world.channel(ada, bob, private=True)
    scopes.set_review_channel(world.team.operator, scope, f"{world.chat.name}#{room}")
    memory = propose(agent, scope)
    card = world.sees(ada, TEXT, where=room)
    world.click(bob, card, "Approve")
    assert status(agent, memory) == "pending"
    world.click(ada, card, "Approve")
    world.sees(ada, f"Approved by {ada.name}", where=room)

    boss = world.user("boss", admin=True)
    world.chat.join(room, world.user("cy").id)
    propose(agent, scope, "The door code changes monthly.")

    assert world.sees(ada, "The door code").controls[:2] == ("Approve", "Reject")
    assert len(world.chat.public(room)) == 1
    world.sees(boss, "could not go to the channel", room)


def test_a_long_text_with_markup_is_shown_whole_and_pings_nobody(world, scope, agent):
    ada = world.user("ada", grants={scope: "approver"})
    words = [f"*w{n}_`<!channel>@everyone" for n in range(350)]
    propose(agent, scope, " ".join(words))
    world.sees(ada, "Fact", scope)
    world.settle()

    cards = world.chat.private(ada.id)
    assert "".join(words) in "".join("".join(card.text for card in cards).split())
    assert [card.pings for card in cards] == [()] * len(cards)
    world.click(ada, cards[-1], "Approve")
    world.sees(ada, "Approved by")
