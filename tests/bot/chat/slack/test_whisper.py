import pytest

from scrubjay_bot.cards.card import Button, Card, Controls, Text, notice
from scrubjay_bot.chat.gateway import Event
from scrubjay_bot.delivery.courier import DeliveryError, Destination

CARD = Card(
    "Decide", (Text("Ship?"), Controls((Button("Yes", "yes"), Button("No", "no", prompt="Why?"))))
)


def whisper(gateway, event, card=None, key="key", maybe_sent=False):
    [message] = gateway.render(card or notice("for you"))
    gateway.whisper(event, message, key, maybe_sent=maybe_sent)


def mention(user, channel, ts, thread=None):
    return Event(f"{channel}:{ts}", "mention", user, Destination(channel, thread or ts))


def where(slack, user):
    return [(seen.raw["channel"], seen.thread) for seen in slack.private(user)]


def test_a_whisper_goes_in_a_thread_only_where_it_will_be_shown(slack, gateway, ada, general):
    first = slack.mention(ada, general, "one")
    whisper(gateway, mention(ada, general, first))
    second = slack.mention(ada, general, "two", thread=first)
    whisper(gateway, mention(ada, general, second, first))
    assert where(slack, ada) == [(general, None), (general, first)]
    assert slack.public(general) == []


def test_a_late_whisper_goes_by_dm_and_only_once(slack, gateway, ada, general):
    event = mention(ada, general, "1700000000.000100")
    slack.lose_reply_to_next_post()
    with pytest.raises(DeliveryError):
        whisper(gateway, event)
    whisper(gateway, event, maybe_sent=True)
    assert where(slack, ada) == [(slack.dm_channel(ada), None)]


def test_someone_who_has_left_the_channel_gets_a_dm(slack, gateway, ada, general):
    event = mention(ada, general, slack.mention(ada, general, "one"))
    slack.workspace.channels[general].members.remove(ada)
    whisper(gateway, event)
    assert where(slack, ada) == [(slack.dm_channel(ada), None)]


def test_a_whisper_in_a_dm_is_an_ordinary_message(slack, gateway, ada):
    place = Destination(slack.dm_channel(ada))
    whisper(gateway, Event(f"{place.channel}:{slack.dm(ada, 'hi')}", "dm", ada, place))
    assert [seen.text for seen in slack.public(place.channel)] == ["for you"]


@pytest.mark.parametrize("with_bot", [True, False])
def test_a_command_outlasts_its_five_responses(slack, gateway, listen, inbox, ada, with_bot):
    channel = slack.add_channel("ops", [ada], with_bot=with_bot)
    listen()
    slack.command(ada, channel, "hello")
    for number in range(6):
        whisper(gateway, inbox.event(), key=f"part{number}")
    sixth = channel if with_bot else slack.dm_channel(ada)
    assert where(slack, ada) == [(channel, None)] * 5 + [(sixth, None)]
    assert slack.public(channel) == []


def test_a_command_answered_after_half_an_hour_goes_by_dm(
    slack, gateway, listen, inbox, ada, general
):
    listen()
    slack.command(ada, general, "hello")
    slack.let_time_pass(31 * 60)
    whisper(gateway, inbox.event())
    assert where(slack, ada) == [(slack.dm_channel(ada), None)]


@pytest.mark.parametrize(("label", "threaded"), [("Yes", False), ("No", False), ("Yes", True)])
def test_answering_a_click_leaves_the_card_alone(
    slack, gateway, listen, inbox, ada, general, label, threaded
):
    thread = slack.say(ada, general, "parent") if threaded else None
    gateway.post(Destination(general, thread), gateway.render(CARD)[0], "card", maybe_sent=False)
    [card] = slack.public(general)
    listen()
    slack.click(ada, card, label)
    whisper(gateway, inbox.event())
    assert slack.public(general) == [card]
    assert where(slack, ada) == [(general, thread)]


def test_a_late_answer_to_a_click_in_a_thread_goes_by_dm(
    slack, gateway, listen, inbox, ada, general, monkeypatch
):
    place = Destination(general, slack.say(ada, general, "parent"))
    gateway.post(place, gateway.render(CARD)[0], "card", maybe_sent=False)
    listen()
    slack.click(ada, slack.public(general)[0], "Yes")
    monkeypatch.setattr("scrubjay_bot.chat.slack.whisper.STILL_LOOKING_SECONDS", -60)
    whisper(gateway, inbox.event())
    assert where(slack, ada) == [(slack.dm_channel(ada), None)]


def test_buttons_work_in_a_whisper(slack, gateway, listen, inbox, ada, general):
    whisper(gateway, mention(ada, general, slack.mention(ada, general, "one")), CARD)
    listen()
    slack.click(ada, slack.private(ada)[0], "Yes")
    assert (inbox.event().action, inbox.event().place) == ("yes", Destination(general))
