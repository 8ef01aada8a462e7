"""Whatever goes wrong on the wire, each question and each card arrives once."""

import random
import string

from tests.support.files import zipped
from tests.support.stack import eventually

QUESTION = "What should I feed a hamster?"


def test_a_retried_event_is_answered_once(world):
    ada = world.user("ada")
    room = world.channel(ada)
    world.mention(ada, room, QUESTION)
    world.chat.redeliver_last_event()
    world.dm(ada, "help")

    assert len(world.chat.public(room)) == 1


def test_rate_limits_and_lost_confirmations_neither_lose_nor_double_a_reply(world):
    ada = world.user("ada")
    room = world.channel(ada)
    world.settle()
    world.chat.rate_limit_posts(1, 4)
    world.mention(ada, room, QUESTION)
    world.chat.lose_reply_to_next_post()
    world.mention(ada, room, QUESTION)

    assert len(world.chat.public(room)) == 2


def test_a_card_whose_confirmation_was_lost_is_not_sent_twice(world):
    ada = world.user("ada")
    agent = world.agent(ada)
    world.settle()
    world.chat.lose_reply_to_next_post()
    blocker = agent.post("/v1/blockers", json={"summary": "The disk is full."}).json()["id"]
    sent = "select 1 from deliveries where blocker_id = %s and status = 'sent'"
    eventually(lambda: world.team.sql(sent, blocker))

    assert len(world.chat.private(ada.id)) == 1


def test_a_question_asked_while_the_connection_is_down_is_answered(world):
    ada = world.user("ada")
    room = world.channel(ada)
    world.chat.drop_connection()
    world.mention(ada, room, QUESTION)
    world.chat.wait_connected()

    assert len(world.chat.public(room)) == 1


def test_a_stored_question_and_old_buttons_survive_a_crash(world):
    scope = world.fresh("team/ops")
    ada = world.user("ada", grants={scope: "approver"})
    room, agent = world.channel(ada), world.agent(ada)
    agent.post("/v1/proposals", json={"scope": scope, "kind": "fact", "text": "Bins go on Monday."})
    card = world.sees(ada, "Bins go on Monday.")
    world.settle()
    world.chat.rate_limit_posts(1, 4)
    world.chat.mention(ada.id, room, QUESTION)
    eventually(lambda: world.team.sql("select 1 from chat_events where due_at is not null"))
    world.stack.kill(world.chat.name)

    world.sees(ada, "I don't know", where=room)
    world.chat.wait_connected()
    world.click(ada, card, "Approve")
    world.sees(ada, "Approved by")
    assert len(world.chat.public(room)) == 1


def test_a_command_whose_reply_has_to_be_retried_is_obeyed_once_and_not_kept(world):
    boss, scope = world.user("boss", admin=True), world.fresh("team/ops")
    world.settle()
    world.chat.rate_limit_posts(1, 4)

    assert world.dm(boss, f"add scope {scope}").text == f"Added {scope}."
    assert scope not in str(world.team.sql("select event from chat_events"))


def test_a_secret_in_a_question_is_not_stored(world):
    key = "xoxb-" + "1234567890-" * 2 + "abcdefghijklmnopqrstuvwx"
    world.dm(world.user("ada"), f"Is {key} still valid?")

    assert key not in str(world.team.sql("select event from chat_events"))


def test_a_file_with_a_path_too_long_to_store_is_dealt_with_once(world):
    ada = world.user("ada")
    name = "".join(random.Random(1).choices(string.ascii_letters, k=3000))
    data = zipped({f"{name}.md": "Lost.", "kept.md": "Kept."})
    world.after(lambda: world.chat.drop_file(ada.id, "notes.zip", data))
    world.click(ada, world.sees(ada, "notes.zip"), "Only me")

    world.sees(ada, "notes.zip is now there", "too long to store")


def test_an_event_that_fails_each_time_is_given_up_and_reported(world):
    boss, ada = world.user("boss", admin=True), world.user("ada")
    world.dm(ada, "help")
    world.team.sql(
        "update chat_events set due_at = now(), stumbles = 5, sent = default"
        " where event ->> 'account' = %s",
        ada.id,
    )

    world.sees(boss, "gave up on a dm")
    world.sees(ada, "Something went wrong on my side")
