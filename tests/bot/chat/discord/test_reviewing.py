import pytest

from scrubjay_bot.cards.card import LONGEST_EDIT
from scrubjay_bot.chat.discord.listener import TRY_AGAIN
from scrubjay_bot.delivery.courier import Destination
from tests.bot.chat.discord.support import AWKWARD, EDIT, REVIEW, eventually, post
from tests.fakes.discord.world import ADMINISTRATOR


@pytest.fixture(autouse=True)
def patient(fake, monkeypatch):
    """A busy machine must not decide these tests."""
    fake.interactions.acknowledge_seconds = 60
    monkeypatch.setattr("scrubjay_bot.chat.discord.listener._TIME_TO_FILL", 60)


def nth(inbox, number):
    return eventually(lambda: list(inbox.events.values())[number:])[0]


def whisper(gateway, event):
    gateway.whisper(event, *gateway.render(REVIEW), event.id, maybe_sent=False)


@pytest.mark.parametrize("threaded", [False, True])
def test_menus_and_forms_are_answered_where_they_were_used(
    fake, bot, inbox, alice, general, threaded
):
    place = Destination(general, fake.add_private_thread(general, [alice]) if threaded else None)
    post(bot, place, REVIEW)
    [card] = fake.public(general)
    assert card.controls == ("Edit", "Reject")
    inbox.form_texts[alice, EDIT] = AWKWARD
    steps = [("Reject", "Wrong", None, "w"), ("Edit", AWKWARD, AWKWARD, AWKWARD)]
    # Each click but the first is made on the whisper that answered the one before.
    for number, (label, value, start, text) in enumerate(steps * 2):
        assert fake.click(alice, card, label, value) == start
        event = nth(inbox, number)
        assert (event.text, event.place) == (text, place)
        whisper(bot, event)
        card = fake.private(alice)[number]
        assert card.raw["channel_id"] == (place.thread or general)


def test_a_text_too_long_to_edit_is_not_shortened(fake, bot, inbox, alice, general):
    post(bot, Destination(general), REVIEW)
    inbox.form_texts[alice, EDIT] = "x" * (LONGEST_EDIT + 1)
    assert fake.click(alice, fake.public(general)[0], "Edit") == ""


def test_a_form_that_cannot_be_filled_does_not_open(fake, bot, inbox, alice, general):
    post(bot, Destination(general), REVIEW)
    inbox.away = True
    assert fake.click(alice, fake.public(general)[0], "Edit") is None
    assert [seen.text for seen in fake.private(alice)] == [TRY_AGAIN]


@pytest.mark.parametrize("by_bot", [False, True])
def test_the_shortcut_carries_the_message(fake, bot, inbox, alice, general, by_bot):
    author = fake.add_user("bob", bot=by_bot)
    thread = fake.say(alice, general, "parent")
    url = fake.shortcut(alice, general, author, f"make @{alice} own it", thread)
    event = nth(inbox, 0)
    assert (event.kind, event.account, event.url) == ("shortcut", alice, url)
    assert (event.text, event.author) == ("make @Alice own it", "" if by_bot else author)
    whisper(bot, event)
    assert [seen.thread for seen in fake.private(alice)] == [thread]
    assert fake.public(general) == []


def test_the_queue_is_a_command(fake, bot, inbox, alice):
    event = inbox.event(fake.queue(alice))
    assert (event.kind, event.text) == ("command", "queue")


def test_a_command_about_a_person_names_their_account(fake, bot, inbox, alice, general):
    for sent, text in (
        (fake.mention(alice, general, f"Grant @{alice} team/ops"), f"Grant @{alice} team/ops"),
        (fake.command(alice, general, f"erase @{alice}"), f"erase @{alice}"),
        (fake.dm(alice, f"granted to @{alice}?"), "granted to @Alice?"),
    ):
        assert inbox.event(sent).text == text


def test_whatever_changes_who_is_where_regroups(fake, gateway, listen, inbox, alice, general):
    secret = fake.add_channel("secret", [], private=True)
    thread = fake.add_private_thread(general, [])
    role = fake.add_role("Finance")
    listen()
    inbox.event(fake.dm(alice, "Everything before this has been read."))
    for change, *arguments in (
        (fake.add_user, "gus", "guest"),
        (fake.give_role, alice, role),
        (fake.take_role, alice, role),
        (fake.set_role_permissions, role, ADMINISTRATOR),
        (fake.join, secret, alice),
        (fake.leave, secret, alice),
        (fake.join, thread, alice),
        (fake.leave, thread, alice),
        (fake.remove_user, alice),
    ):
        inbox.regroupings.clear()
        change(*arguments)
        assert eventually(lambda: inbox.regroupings) == [None]


def test_role_holders_are_the_humans_who_hold_it_now(fake, gateway, alice):
    role = fake.add_role("Finance")
    for user in (alice, fake.add_user("robot", bot=True)):
        fake.give_role(user, role)
    assert gateway.role_holders(role) == gateway.role_holders(fake.home.id) == {alice}
    fake.take_role(alice, role)
    assert gateway.role_holders(role) == gateway.role_holders("1") == frozenset()
    assert gateway.role_holders("Finance") is None
    fake.world.members_intent = False
    assert gateway.role_holders(role) is None
