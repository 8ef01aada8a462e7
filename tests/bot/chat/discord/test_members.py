from contextlib import closing

import pytest

from scrubjay_bot.chat.discord.gateway import DiscordGateway
from scrubjay_bot.chat.gateway import Account
from scrubjay_bot.delivery.courier import DeliveryError
from tests.bot.chat.discord.support import eventually


def test_the_server_and_role_decide_who_belongs(fake, gateway, alice):
    guest, outsider = fake.add_user("gus", "guest"), fake.add_user("otto", "outsider")
    robot = fake.add_user("robot", bot=True)
    assert gateway.account(alice) == Account(alice, "alice", "member", "Alice")
    assert gateway.account(outsider) == Account(outsider, "otto", "outsider", "Otto")
    assert gateway.account(robot).status == gateway.account("1").status == "outsider"
    assert {a.id: a.status for a in gateway.directory()} == {alice: "member", guest: "guest"}
    fake.remove_user(alice)
    assert gateway.account(alice).status == "outsider"


def test_with_no_role_set_everyone_in_the_server_is_a_member(fake, settings):
    guest = fake.add_user("gus", "guest")
    for role in (None, fake.home.id):
        with closing(DiscordGateway(settings(discord_role=role))) as gateway:
            assert gateway.account(guest).status == "member"


def test_losing_the_server_is_not_taken_for_everyone_leaving(fake, gateway, alice):
    del fake.world.servers[fake.home.id]
    for call in (gateway.directory, lambda: gateway.account(alice)):
        with pytest.raises(DeliveryError, match="not in the server"):
            call()


def test_joins_role_changes_and_leaves_are_observed(fake, bot, inbox, alice):
    fake.add_user("otto", "outsider")
    fake.add_user("robot", bot=True)
    bob = fake.add_user("bob")
    eventually(lambda: inbox.status(bob) == "member")
    fake.set_roles(alice, [])
    eventually(lambda: inbox.status(alice) == "guest")
    fake.remove_user(bob)
    eventually(lambda: inbox.status(bob) == "outsider")
    assert set(inbox.accounts) == {alice, bob}


def test_the_latest_change_is_stored_once_the_database_is_back(fake, bot, inbox):
    eventually(lambda: inbox.sessions)
    inbox.away = True
    bob = fake.add_user("bob")
    fake.remove_user(bob)
    eventually(lambda: inbox.refusals >= 3)
    inbox.away = False
    assert eventually(lambda: inbox.status(bob)) == "outsider"
