"""Teammates adding to the memory, and admins running it, from chat."""

import pytest

from scrubjay_bot.actions import people, scopes
from scrubjay_bot.actions.questions import readable_scopes
from tests.support.stack import eventually

TEXT = "The office plants are watered on Tuesdays."
QUESTION = "When are the office plants watered?"


@pytest.fixture
def scope(world):
    scopes.add_scope(world.team.operator, name := world.fresh("team/office"))
    return name


@pytest.fixture
def ada(world, scope):
    return world.user("ada", grants={scope: "approver"})


@pytest.fixture
def bob(world, scope):
    return world.user("bob", grants={scope: "contributor"})


def reads(world, user, scope):
    return scope in readable_scopes(world.team.person(user.name))


def test_remember_offers_the_channels_scope_and_this_is_wrong_reaches_the_owner(
    world, scope, ada, bob
):
    room = world.channel(ada, bob, private=True)
    scopes.bind(world.team.operator, f"{world.chat.name}#{room}", scope)
    world.mention(bob, room, f"remember: {TEXT}")
    offer = world.sees(bob, "Who should be able to read this?")
    assert offer.controls[0] == scope and "Only me" in offer.controls
    world.click(bob, offer, scope)
    world.click(ada, world.sees(ada, TEXT, f"{bob.name} proposes"), "Approve")

    world.sees(bob, "approved this", TEXT, where=room)
    world.mention(ada, room, QUESTION)
    world.click(ada, world.chat.public(room)[-1], "This is wrong", "It is Fridays now.")
    complaint = world.sees(bob, "says this is wrong", TEXT, "It is Fridays now.")
    world.click(bob, complaint, "Correct", "The office plants are watered on Fridays.")
    world.sees(ada, "Tuesdays → Fridays")
    world.sees(bob, "A correction was proposed")


def test_the_message_shortcut_keeps_the_permalink(world, scope, ada, bob):
    room = world.channel(ada, bob)
    link = world.after(lambda: world.chat.shortcut(bob.id, room, ada.id, TEXT))
    world.click(bob, world.sees(bob, "Who should be able"), scope)
    world.click(ada, world.sees(ada, TEXT, f"Said in chat by {ada.name}"), "Approve")

    [citation] = world.agent(bob).post("/v1/ask", json={"question": QUESTION}).json()["citations"]
    assert (citation["quote"], citation["url"]) == (TEXT, link)


def test_ask_a_person_brings_back_a_reply_that_becomes_a_proposal(world, scope, ada, bob):
    boss = world.user("boss", admin=True)
    question, secret = f"Who repairs boiler {world.fresh('')}?", "How do I resign quietly?"
    world.dm(bob, secret)
    world.click(bob, world.dm(bob, question), "Ask a person")
    world.click(bob, world.sees(bob, "Whose approvers"), scope)

    listed = world.dm(boss, "unanswered").text
    assert question in listed and secret not in listed
    world.click(ada, world.sees(ada, "asks", question), "Reply", "Heating Brothers do.")
    world.sees(bob, "A reply to your question", "Heating Brothers do.")
    world.click(ada, world.sees(ada, "proposes a memory", "Heating Brothers do."), "Approve")
    assert "Heating Brothers" in world.dm(bob, question).text
    assert "Only an admin" in world.dm(bob, "unanswered").text


def test_an_admin_manages_people_scopes_and_grants_and_nobody_else_can(world):
    boss, bob, scope = world.user("boss", admin=True), world.user("bob"), world.fresh("team/new")
    world.dm(boss, f"add scope {scope}")
    assert "Only an admin" in world.dm(bob, f"grant {bob.name} {scope} approver").text
    assert not reads(world, bob, scope)

    world.dm(boss, f"grant @{bob.id} {scope} contributor")
    world.dm(boss, "people")
    world.sees(boss, f"{bob.name} · member · {scope} (contributor)")
    world.dm(boss, f"revoke {bob.name} {scope}")
    assert not reads(world, bob, scope)
    world.dm(boss, f"deactivate {bob.name}")
    assert people.named(world.team.operator, bob.name).membership == "gone"


def test_an_admin_sees_what_a_grant_to_a_guest_would_open(world, scope):
    world.write(scope, "plans/plants.md", TEXT)
    boss, gus = world.user("boss", admin=True), world.user("gus", "guest")
    warning = world.dm(boss, f"grant {gus.name} {scope}")

    assert "is a guest" in warning.text and "1 documents (from plans)" in warning.text
    assert not reads(world, gus, scope)
    world.click(boss, warning, "Grant it")
    assert reads(world, gus, scope)


def test_admins_are_warned_when_a_guest_joins_a_channel_with_earlier_answers(world, scope, bob):
    world.write(scope, "plants.md", TEXT)
    boss, gus = world.user("boss", admin=True), world.user("gus", "guest")
    room = world.channel(bob, private=True)
    world.mention(bob, room, QUESTION)
    world.chat.join(room, gus.id)

    world.sees(boss, "can see earlier answers", gus.name, room, scope)


def test_a_scope_follows_a_private_channel_up_to_contributor(world, scope):
    boss, bob = world.user("boss", admin=True), world.user("bob")
    gus = world.user("gus", "guest")
    room = world.channel(boss, gus, private=True)
    world.mention(boss, room, f"follow {scope} approver")
    world.sees(boss, "contributor at most")
    world.mention(boss, room, f"follow {scope} contributor")

    world.chat.join(room, bob.id)
    eventually(lambda: reads(world, bob, scope))
    assert not reads(world, gus, scope)
    world.chat.leave(room, bob.id)
    eventually(lambda: not reads(world, bob, scope))


@pytest.mark.parametrize("world", ["discord"], indirect=True)
def test_a_scope_follows_a_discord_role(world, scope):
    boss, bob = world.user("boss", admin=True), world.user("bob")
    role = world.chat.add_role("gardeners")
    world.dm(boss, f"follow role {role} {scope}")

    world.chat.give_role(bob.id, role)
    eventually(lambda: reads(world, bob, scope))
    world.chat.take_role(bob.id, role)
    eventually(lambda: not reads(world, bob, scope))


def test_every_one_of_many_scopes_can_be_chosen(world):
    prefix = world.fresh("many")
    names = [f"team/{prefix}-{number:03}" for number in range(130)]
    ada = world.user("ada", grants=dict.fromkeys(names, "approver"))
    offer = world.dm(ada, f"remember: {TEXT}")
    assert "Only me" in offer.controls

    world.click(ada, offer, "More…")
    more = world.chat.private(ada.id)[-1]
    world.click(ada, more, more.controls[-1], names[-1])
    world.sees(ada, TEXT, names[-1], "proposes")


def test_a_command_is_obeyed_in_backticks_and_anothers_hidden_character_is_dropped(world, ada, bob):
    assert "Who should be able" in world.dm(bob, f"`remember: {TEXT}`").text
    room = world.channel(ada, bob)
    world.after(lambda: world.chat.shortcut(bob.id, room, ada.id, "Bins go\u200b on Monday."))
    world.sees(bob, "Bins go on Monday.", "Who should be able")
