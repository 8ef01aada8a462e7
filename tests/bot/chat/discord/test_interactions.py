from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from scrubjay_bot.cards.card import notice
from scrubjay_bot.chat.discord.gateway import DiscordGateway
from scrubjay_bot.chat.discord.listener import TRY_AGAIN
from scrubjay_bot.delivery.courier import DeliveryError, Destination
from tests.bot.chat.discord.support import CARD, eventually, post
from tests.fakes.discord.world import EPHEMERAL


@pytest.fixture(autouse=True)
def patient(fake):
    """A busy machine must not decide these tests."""
    fake.interactions.acknowledge_seconds = 60


def whisper(gateway, event, text, *, maybe_sent=False):
    gateway.whisper(event, *gateway.render(notice(text)), text[:25], maybe_sent=maybe_sent)


def privately(fake, user):
    return [(seen.text, bool(seen.raw["flags"] & EPHEMERAL)) for seen in fake.private(user)]


def acknowledged(fake):
    return all(i.acknowledged for i in list(fake.interactions.by_token.values()))


@pytest.mark.parametrize("in_dm", [False, True])
def test_a_command_is_answered_for_the_asker_alone(fake, bot, inbox, alice, general, in_dm):
    event = inbox.event(fake.command(alice, None if in_dm else general, "who pays?"))
    assert (event.kind, event.account, event.text) == ("command", alice, "who pays?")
    assert event.place == (bot.open_dm(alice) if in_dm else Destination(general))
    whisper(bot, event, f"<@{alice}>")
    whisper(bot, event, "More")
    assert privately(fake, alice) == [(f"<@{alice}>", True), ("More", True)]
    assert fake.private(alice)[0].pings == ()
    assert fake.public(general) == []


def test_a_command_in_a_thread_names_its_channel(fake, bot, inbox, alice, general):
    thread = fake.add_private_thread(general, [alice])
    assert inbox.event(fake.command(alice, thread, "who?")).place == Destination(general, thread)


def test_a_token_serves_another_process_until_it_expires(
    fake, bot, inbox, settings, alice, general
):
    event = inbox.event(fake.command(alice, general, "who pays?"))
    with closing(DiscordGateway(settings())) as restarted:
        whisper(restarted, event, "In time")
        fake.interactions.token_seconds = 0
        whisper(restarted, event, "Late")
    assert privately(fake, alice) == [("In time", True), ("Late", False)]


def test_an_answer_whose_reply_was_lost_is_not_doubled(fake, bot, inbox, alice, general):
    event = inbox.event(fake.command(alice, general, "who pays?"))
    fake.lose_reply_to_next_post()
    with pytest.raises(DeliveryError):
        whisper(bot, event, "Finance.")
    whisper(bot, event, "Finance.", maybe_sent=True)
    assert privately(fake, alice) == [("Finance.", True)]


def test_a_rate_limit_does_not_log_the_token(fake, bot, inbox, alice, general, caplog):
    event = inbox.event(fake.command(alice, general, "who pays?"))
    fake.rate_limit_posts(1, 0.05)
    whisper(bot, event, "Finance.")
    assert privately(fake, alice) == [("Finance.", True)]
    assert event.reply_token not in caplog.text


def test_an_answer_ready_before_the_acknowledgement_waits_for_it(fake, bot, inbox, alice, general):
    with ThreadPoolExecutor(1) as desk:

        def accept(event):
            desk.submit(whisper, bot, event, "Finance.")
            eventually(lambda: any("/webhooks/" in route for route in fake.calls_made()))

        inbox.accept = accept
        fake.command(alice, general, "who pays?")
        assert eventually(lambda: privately(fake, alice)) == [("Finance.", True)]


@pytest.mark.parametrize(
    ("label", "action"),
    [("Approve", "approve:1"), ("Reject", "reject:1"), ("Hand over", "hand:1")],
)
def test_controls_work_on_a_card_sent_before_this_start(
    fake, courier, gateway, listen, inbox, alice, label, action
):
    value = {"Approve": "", "Reject": "Too vague", "Hand over": fake.add_user("bob")}[label]
    post(courier, courier.open_dm(alice), CARD)
    listen()
    [card] = fake.private(alice)
    fake.click(alice, card, label, value)
    [event] = eventually(lambda: list(inbox.events.values()))
    assert (event.kind, event.account, event.action, event.text) == ("click", alice, action, value)
    forms = [(form["title"], form["components"][0]["label"]) for form in fake.interactions.forms]
    assert forms == ([("Reject", "Why not?")] if label == "Reject" else [])

    whisper(gateway, event, "Done")
    assert privately(fake, alice) == [(card.text, False), ("Done", True)]


def test_the_person_is_told_when_an_interaction_cannot_be_stored(fake, bot, inbox, alice, general):
    inbox.away = True
    fake.command(alice, general, "who pays?")
    assert eventually(lambda: privately(fake, alice)) == [(TRY_AGAIN, True)]


def test_a_slow_database_does_not_hold_up_the_acknowledgement(fake, bot, inbox, alice, general):
    inbox.unblocked.clear()
    fake.command(alice, general, "who pays?")
    eventually(lambda: acknowledged(fake))
    inbox.away = True
    inbox.unblocked.set()
    assert eventually(lambda: privately(fake, alice)) == [(TRY_AGAIN, True)]


def test_a_replayed_interaction_is_the_same_event(fake, bot, inbox, alice, general):
    event = inbox.event(fake.command(alice, general, "who pays?"))
    fake.redeliver_last_event()
    eventually(lambda: sum("callback" in route for route, _ in fake.wire.requests) == 2)
    whisper(bot, event, "Finance.")
    assert list(inbox.events) == [event.id]
    assert privately(fake, alice) == [("Finance.", True)]


def test_an_interaction_acknowledged_too_late_is_answered_by_dm(
    fake, bot, inbox, alice, general, monkeypatch
):
    monkeypatch.setattr("scrubjay_bot.chat.discord.messages._ACKNOWLEDGEMENT_PAUSES", (0.01,))
    fake.interactions.acknowledge_seconds = 0
    whisper(bot, inbox.event(fake.command(alice, general, "who pays?")), "Finance.")
    assert privately(fake, alice) == [("Finance.", False)]
