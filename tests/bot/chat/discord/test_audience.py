import random

import pytest

from scrubjay_bot.chat.gateway import LARGE
from scrubjay_bot.delivery.courier import Audience, DeliveryError, Destination
from tests.bot.chat.discord.support import eventually
from tests.fakes.discord.world import ADMINISTRATOR, MANAGE_THREADS, VIEW


def test_a_channel_open_to_the_member_role_is_public(fake, courier, alice, general):
    bob, guest = fake.add_user("bob"), fake.add_user("gus", "guest")
    fake.add_user("robot", bot=True)
    assert courier.audience(Destination(general)) == Audience(frozenset({alice, bob}), public=True)
    fake.join(general, guest)
    assert courier.audience(Destination(general)).accounts == {alice, bob, guest}


def test_the_owner_and_administrators_see_a_private_channel(fake, courier, alice):
    owner, admin, _ = map(fake.add_user, ("olga", "adam", "bob"))
    fake.home.owner = owner
    fake.set_roles(admin, [fake.world.add_role(fake.home, "Admin", ADMINISTRATOR)])
    secret = fake.add_channel("secret", [alice], private=True)
    assert courier.audience(Destination(secret)) == Audience(
        frozenset({alice, owner, admin}), False
    )


def test_a_thread_has_its_channels_audience_before_and_after_it_starts(
    fake, courier, alice, general
):
    fake.add_user("bob")
    question = fake.say(alice, general, "Hello")
    before = courier.audience(Destination(general, question))
    fake.say(alice, general, "Again", thread=question)
    assert (
        before
        == courier.audience(Destination(general, question))
        == courier.audience(Destination(general))
    )


def test_a_private_thread_shows_to_its_members_and_moderators(fake, courier, alice, general):
    moderator, _ = fake.add_user("mo"), fake.add_user("bob")
    shut_out = fake.add_user("gus", "guest")
    moderators = fake.world.add_role(fake.home, "Moderator", MANAGE_THREADS)
    fake.set_roles(moderator, [fake.member_role, moderators])
    thread = fake.add_private_thread(general, [alice, shut_out])
    assert courier.audience(Destination(general, thread)) == Audience(
        frozenset({alice, moderator}), public=False
    )


def test_every_page_of_members_is_read(fake, courier, general):
    for n in range(1100):
        fake.home.members[fake.world.add_user(f"user{n}")] = [fake.member_role]
    assert len(courier.audience(Destination(general)).accounts) == 1101


def test_an_audience_that_cannot_be_established_is_none(fake, courier, alice, general):
    foreign = fake.add_channel("foreign", [alice, fake.add_user("otto", "outsider")])
    hidden = fake.add_channel("hidden", [alice])
    fake.hide_members(hidden)
    for channel in (foreign, hidden, "1", "general"):
        assert courier.audience(Destination(channel)) is None
    fake.world.members_intent = False
    assert courier.audience(Destination(general)) is None


def test_a_member_list_without_the_owner_is_not_trusted(fake, courier, general):
    del fake.home.members[fake.home.owner]
    with pytest.raises(DeliveryError, match="only part"):
        courier.audience(Destination(general))


def test_random_overwrites_give_the_audience_discord_would(fake, courier):
    dice = random.Random(7)
    roles = [fake.world.add_role(fake.home, name, 0) for name in "abc"]
    people = [fake.add_user(f"user{n}") for n in range(8)]
    for person in people:
        fake.set_roles(person, dice.sample(roles, dice.randrange(4)))
    for _ in range(25):
        channel = fake.add_channel("random", [], private=True)
        for target in dice.sample([fake.home.id, *roles, *people], 6):
            fake.overwrite(channel, target, **{dice.choice(["allow", "deny"]): VIEW})
        fake.overwrite(channel, fake.world.bot, allow=VIEW)
        viewers = {p for p in people if fake.world.permissions(p, fake.world.channels[channel])}
        assert courier.audience(Destination(channel)).accounts == viewers


def test_a_large_servers_audience_follows_its_events_with_no_listing(fake, gateway, listen):
    crowd = [fake.add_user(f"m{number}") for number in range(LARGE + 1)]
    place, gus = Destination(fake.add_channel("ops", crowd)), fake.add_user("gus", "guest")
    listen()
    # discord.py takes a moment to gather the members.
    eventually(gateway._followed)
    before = len(fake.calls_made())

    assert gateway.audience(place).accounts == set(crowd)
    fake.join(place.channel, gus)
    eventually(lambda: gus in gateway.audience(place).accounts)
    assert not [route for route in fake.calls_made()[before:] if "members" in route]
