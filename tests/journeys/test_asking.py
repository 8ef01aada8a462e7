from datetime import UTC, datetime

import pytest

from scrubjay_bot.actions import people, scopes
from tests.support.stack import eventually

UNKNOWN = "I don't know. I found nothing that answers this."
PAYMENTS = "Who handles payment processing?"
STRIPE = "We use Stripe for all card charges and refunds."
RATE = "What is the day rate?"


@pytest.fixture(scope="module", autouse=True)
def handbook(stack):
    dated = datetime(2026, 3, 2, tzinfo=UTC)
    text = f"# Tools\n\n{STRIPE}\n"
    stack.team.write("system", "tools.md", text, author="Finch", dated_at=dated)
    stack.indexed()


@pytest.fixture
def client(world):
    scope = world.fresh("client/acme")
    world.write(scope, "contract.md", "# Contract\n\nThe day rate is 900 EUR.\n")
    return scope


def test_a_mention_is_answered_in_its_thread_with_quote_source_date_and_standing(world):
    ada = world.user("ada")
    room = world.channel(ada)
    asked = world.mention(ada, room, PAYMENTS)

    [reply] = world.chat.public(room)
    assert reply.thread == asked
    assert STRIPE in reply.text
    assert "tools.md, line 3 · Finch · 2 Mar 2026 · the whole team" in reply.text
    assert "Document, not reviewed" in reply.text
    assert world.chat.private(ada.id) == []


def test_an_off_topic_question_gets_i_dont_know(world):
    assert world.dm(world.user("ada"), "What should I feed a hamster?").text.strip() == UNKNOWN


def test_a_dm_and_the_slash_command_use_the_askers_own_scopes(world, client):
    ada, bob = world.user("ada", grants={client: "reader"}), world.user("bob")
    room = world.channel(ada, bob)

    assert client in world.dm(ada, RATE).text
    assert "900" not in world.dm(bob, RATE).text
    world.after(lambda: world.chat.command(ada.id, room, RATE))
    assert ["900 EUR" in seen.text for seen in world.chat.private(ada.id)] == [True, True]
    assert world.chat.public(room) == []


def test_a_public_channel_reads_alike_whether_or_not_the_asker_may_read_more(world, client):
    ada, bob = world.user("ada", grants={client: "reader"}), world.user("bob")
    hers, his = world.channel(ada), world.channel(bob)
    world.mention(ada, hers, RATE)
    world.mention(bob, his, RATE)

    assert [m.text for m in world.chat.public(hers)] == [m.text for m in world.chat.public(his)]
    assert UNKNOWN in world.chat.public(hers)[0].text
    [whisper] = world.chat.private(ada.id)
    assert "Only you can see this" in whisper.text and "900 EUR" in whisper.text
    assert world.chat.private(bob.id) == []


def test_a_private_channel_uses_what_all_its_members_may_read(world, client):
    ada, bob = (world.user(name, grants={client: "reader"}) for name in ("ada", "bob"))
    room = world.channel(ada, bob, private=True)
    world.mention(ada, room, RATE)
    world.chat.join(room, world.user("cy").id)
    world.mention(ada, room, RATE)

    assert ["900 EUR" in seen.text for seen in world.chat.public(room)] == [True, False]


def test_with_a_guest_present_only_what_they_were_granted_is_public(world, client):
    ada = world.user("ada", grants={client: "reader"})
    room = world.channel(ada, world.user("gus", "guest", {client: "reader"}), private=True)
    world.mention(ada, room, RATE)
    world.mention(ada, room, PAYMENTS)

    rate, payments = world.chat.public(room)
    assert "900 EUR" in rate.text
    assert UNKNOWN in payments.text
    assert STRIPE in world.chat.private(ada.id)[-1].text


def test_with_an_outsider_present_the_answer_goes_to_the_asker_alone(world):
    ada = world.user("ada")
    room = world.channel(ada, world.user("otto", "outsider"), private=True)
    world.mention(ada, room, PAYMENTS)

    assert not any("Stripe" in seen.text for seen in world.chat.public(room))
    assert STRIPE in world.chat.private(ada.id)[-1].text


@pytest.mark.parametrize("status", ["guest", "outsider"])
def test_guests_and_outsiders_get_nothing_by_default(world, status):
    assert "not been given access" in world.dm(world.user("gus", status), PAYMENTS).text


def test_an_audience_that_cannot_be_established_gets_a_private_reply(world):
    ada = world.user("ada")
    room = world.channel(ada, private=True)
    world.chat.hide_members(room)
    world.mention(ada, room, PAYMENTS)

    assert world.chat.public(room) == []
    assert STRIPE in world.sees(ada, "answering privately").text


def test_a_bound_channel_searches_only_its_scope_and_system(world, client):
    other = world.fresh("client/globex")
    world.write(other, "contract.md", "# Contract\n\nThe day rate is 650 EUR.\n")
    ada = world.user("ada", grants={client: "reader", other: "reader"})
    room = world.channel(ada, private=True)
    world.stack.cli("scope", "bind", other, f"{world.chat.name}#{room}")
    world.mention(ada, room, RATE)
    world.mention(ada, room, PAYMENTS)

    rate, payments = world.chat.public(room)
    assert "650 EUR" in rate.text and other in rate.text and "900" not in rate.text
    assert STRIPE in payments.text
    assert world.chat.private(ada.id) == []


def test_revoking_and_deactivating_count_from_the_next_question(world, client):
    ada = world.user("ada", grants={client: "reader"})
    assert "900 EUR" in world.dm(ada, RATE).text
    scopes.revoke(world.team.operator, ada.name, client)
    assert "900 EUR" not in world.dm(ada, RATE).text
    people.deactivate(world.team.operator, ada.name)
    assert "not been given access" in world.dm(ada, PAYMENTS).text


def test_leaving_the_workspace_ends_access(world):
    ada = world.user("ada")
    agent = world.agent(ada)
    world.chat.remove_user(ada.id)
    eventually(lambda: people.named(world.team.operator, ada.name).membership == "gone")

    assert agent.post("/v1/ask", json={"question": PAYMENTS}).json()["status"] == "unknown"


def test_the_first_admin_can_be_linked_after_the_bot_has_enrolled_them(world, client):
    ada, name = world.user("ada"), world.fresh("boss")
    world.stack.cli("person", "add", name, "--admin", f"--{world.chat.name}", ada.id)

    world.dm(ada, RATE)
    world.sees(ada, "The day rate is")
    assert people.named(world.team.operator, name).routes[0] == [world.chat.name, ada.id]


def test_quoted_mentions_ping_nobody(world):
    scope = world.fresh("team/ops")
    line = "The fire drill starts at noon, says <!channel> @everyone @here & co."
    world.write(scope, "drill.md", f"# Fire drill\n\n{line}\n")
    ada = world.user("ada", grants={scope: "reader"})
    room = world.channel(ada, private=True)
    world.mention(ada, room, "When does the fire drill start?")

    [reply] = world.chat.public(room)
    assert "@everyone @here & co." in reply.text
    assert reply.pings == ()


@pytest.mark.parametrize("world", ["slack"], indirect=True)
def test_a_question_that_is_too_long_gets_a_reply_too(world):
    assert "at most 2000 characters" in world.dm(world.user("ada"), "why " * 600).text
