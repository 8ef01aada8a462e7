"""The bot among people who are talking: when it speaks, and what it makes of a thread."""

import pytest

from scrubjay_bot.actions import scopes
from tests.support.stack import eventually

PARKING = "Visitors park in bay 14 behind the bakery."
BICYCLES = "Bicycles are kept in the cellar."
WHERE = "Where do visitors park?"


@pytest.fixture(scope="module", autouse=True)
def handbook(stack):
    text = f"# Getting here\n\n## Cars\n\n{PARKING}\n\n## Bicycles\n\n{BICYCLES}\n"
    stack.team.write("system", "arrival.md", text, author="Finch", title="Getting here")
    stack.indexed()


def write(world, user, room, text, thread=None):
    return world.after(lambda: world.chat.write(user.id, room, text, thread))


def test_it_answers_the_question_above_then_follow_ups_and_leaves_people_to_talk(world):
    ada, bob = world.user("ada"), world.user("bob")
    room = world.channel(ada, bob)
    thread = world.chat.write(ada.id, room, WHERE)
    world.mention(bob, room, "", thread)
    [reply] = world.chat.public(room)
    assert reply.thread == thread and reply.text.startswith("Getting here › Cars")
    assert "bay 14" in reply.stressed[0] and world.chat.signs_of_work()

    world.chat.write(ada.id, room, "thanks!", thread)
    world.chat.write(ada.id, room, f"@{bob.id} where do visitors park?", thread)
    write(world, ada, room, "could you book it for me?", thread)
    write(world, ada, room, "and where are bicycles kept?", thread)
    assert [BICYCLES in seen.text for seen in world.chat.public(room)] == [False, True]


def test_auto_answer_speaks_only_when_it_is_sure(world):
    boss, ada = world.user("boss", admin=True), world.user("ada")
    room = world.channel(boss, ada)
    world.chat.write(ada.id, room, WHERE)
    world.mention(ada, room, "auto-answer on")
    world.sees(ada, "Only an admin")
    world.mention(boss, room, "auto-answer on")
    # Captured, each question is the best match for itself.
    world.mention(boss, room, "capture on")
    told = len(world.chat.public(room))
    write(world, ada, room, "What should I feed a hamster?")
    asked = write(world, ada, room, WHERE)

    [reply] = world.chat.public(room)[told:]
    assert PARKING in reply.text and reply.thread == asked


@pytest.mark.parametrize("world", ["discord"], indirect=True)
def test_a_forum_is_captured_and_answered_in(world):
    boss, ada = world.user("boss", admin=True), world.user("ada")
    forum = world.chat.add_channel("help", [boss.id, ada.id], forum=True)
    rules = world.chat.start_post(ada.id, forum, "Kettle", "The kettle is descaled monthly.")
    world.mention(boss, forum, "capture on", rules)
    world.mention(boss, forum, "auto-answer on", rules)
    eventually(lambda: world.team.sql("select 1 from records where text like 'Kettle%descaled%'"))
    post = world.after(lambda: world.chat.start_post(ada.id, forum, WHERE, "Thanks in advance"))

    assert world.sees(ada, PARKING, where=forum).thread == post


def test_a_thread_is_summed_up_and_remembered_and_the_outcome_is_said_there(world):
    boss = world.user("boss", grants={"system": "approver"})
    ada, bob = world.user("ada"), world.user("bob")
    room, printer = world.channel(boss, ada, bob), world.fresh("Inkwell")
    thread = world.chat.write(ada.id, room, "Which printer do we use for the catalogue?")
    decision = f"We decided to go with {printer} for the spring catalogue."
    world.chat.write(bob.id, room, decision, thread)
    world.chat.write(ada.id, room, "Who sends them the proofs?", thread)

    world.mention(ada, room, "can you summarise this thread?", thread)
    summary = world.sees(ada, "Decided", decision, "Still open", "the proofs", where=room)
    assert len(summary.links) == 2
    assert decision in world.dm(bob, f"what did I miss in #{room} this week?").text
    hidden = world.channel(ada, private=True)
    assert "cannot read that channel" in world.dm(bob, f"catch me up on #{hidden}").text

    world.mention(ada, room, "remember this", thread)
    world.click(
        ada, world.sees(ada, "I would propose", "Which printer", decision), "The whole team"
    )
    card = world.sees(boss, f"{ada.name} proposes", decision, summary.links[0])
    world.click(boss, card, "Edit", f"{printer} prints the spring catalogue.")
    world.sees(boss, f"{printer} prints the spring", "It was changed", "Approved by")
    assert world.sees(ada, "approved this", f"{printer} prints", where=room).thread == thread
    assert boss.name in world.dm(bob, f"who knows about {printer}?").text.lower()


def test_an_outcome_that_the_channel_may_not_read_comes_by_dm(world):
    scopes.add_scope(world.team.operator, scope := world.fresh("team/pay"))
    ada = world.user("ada", grants={scope: "contributor"})
    cy = world.user("cy", grants={scope: "approver"})
    room = world.channel(ada)
    world.mention(ada, room, "remember that bonuses are paid in March")
    world.click(ada, world.sees(ada, "Bonuses are paid"), scope)
    world.click(cy, world.sees(cy, "Bonuses are paid"), "Reject because…", "Too vague")

    world.sees(ada, "rejected this proposal", "Too vague")
    assert world.chat.public(room) == []


def test_a_private_answer_can_be_shared_where_the_channel_may_read_it(world):
    ada = world.user("ada")
    room, with_guest = (
        world.channel(ada),
        world.channel(ada, world.user("gus", "guest"), private=True),
    )
    for where in (with_guest, room):
        world.after(lambda where=where: world.chat.command(ada.id, where, WHERE))
    closed, open_ = world.chat.private(ada.id)
    assert "Share in the channel" not in closed.controls

    world.click(ada, open_, "Share in the channel")
    world.sees(ada, f"{ada.name} asked", WHERE, PARKING, where=room)
