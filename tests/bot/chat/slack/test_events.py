import logging

import pytest

from scrubjay_bot.cards.card import Button, Card, Controls, PersonPicker, Text
from scrubjay_bot.chat.slack.markup import plain
from scrubjay_bot.delivery.courier import Destination
from tests.bot.chat.slack.harness import eventually

CARD = Card(
    "Decide",
    (
        Text("Ship on Friday?"),
        Controls((Button("Approve", "approve:7:abc"), Button("Reject", "reject:7", prompt="Why?"))),
        Controls((PersonPicker("Hand over to", "hand:7"),)),
    ),
)


def post_card(gateway, slack, place):
    gateway.post(place, gateway.render(CARD)[0], "card", maybe_sent=False)
    return slack.public(place.channel)[-1]


def test_a_mention_is_answered_in_its_thread(slack, gateway, listen, inbox, ada, general):
    listen()
    first = slack.mention(ada, general, "is R&D <open> at https://example.com/a?b=1&c=2")
    event = inbox.event()
    assert (event.kind, event.account, event.id) == ("mention", ada, f"{general}:{first}")
    assert event.text == "is R&D <open> at https://example.com/a?b=1&c=2"
    assert gateway.reply_place(event) == Destination(general, first)

    slack.mention(ada, general, "and on Sunday?", thread=first)
    assert gateway.reply_place(inbox.event(2)) == Destination(general, first)


def test_a_dm_is_answered_where_it_was_written(slack, gateway, listen, inbox, ada):
    listen()
    first = slack.dm(ada, "hello")
    assert (inbox.event().kind, inbox.event().text) == ("dm", "hello")
    assert gateway.reply_place(inbox.event()) == Destination(slack.dm_channel(ada))

    slack.dm(ada, "again", thread=first)
    assert gateway.reply_place(inbox.event(2)) == Destination(slack.dm_channel(ada), first)


def test_one_message_is_the_same_event_however_it_arrives(slack, listen, inbox, ada):
    listen()
    channel, text = slack.dm_channel(ada), f"<@{slack.bot_user}> hello"
    ts = slack.say(ada, channel, text)
    slack.redeliver_last_event()
    slack.send_event(
        {"type": "app_mention", "user": ada, "channel": channel, "ts": ts, "text": text}
    )
    inbox.event(3)
    assert len(set(inbox.events)) == 1


def test_what_is_not_a_question_is_acknowledged_and_ignored(
    slack, gateway, listen, inbox, ada, general
):
    robot = slack.add_user("robot", "bot")
    slack.join(general, robot)
    listen()
    dm, call = slack.dm_channel(ada), f"<@{slack.bot_user}> hello"
    post_card(gateway, slack, Destination(dm))
    slack.say(robot, general, call, bot_id="B0ROBOT")
    slack.say(ada, general, call, edited={"user": ada, "ts": "1.0"})
    changed = {"type": "message", "subtype": "message_changed", "channel": dm, "ts": "2.0"}
    slack.send_event({**changed, "message": {"user": ada, "text": "hi", "ts": "1.0"}})
    slack.send_event({"type": "reaction_added", "user": ada, "reaction": "eyes"})
    eventually(lambda: len(slack.sockets.acknowledged) == 7)
    assert inbox.events == []


def test_an_event_is_acknowledged_only_once_it_is_stored(slack, listen, inbox, ada, caplog):
    caplog.set_level(logging.DEBUG)
    slack.sockets.ack_seconds = 0.05
    listen()
    inbox.away = True
    slack.dm(ada, "the secret plan")
    eventually(lambda: slack.sockets.unacknowledged and inbox.refused >= 4)
    assert slack.sockets.acknowledged == []

    # Slack has given up by now, yet the question is still picked up.
    inbox.away = False
    assert inbox.event().text == "the secret plan"
    assert "secret plan" not in caplog.text
    assert "xoxb" not in caplog.text and "xapp" not in caplog.text


def test_the_command_works_where_the_bot_is_not_a_member(slack, listen, inbox, ada):
    elsewhere = slack.add_channel("elsewhere", [ada], private=True, with_bot=False)
    listen()
    slack.command(ada, elsewhere, "who runs Q&A?")
    event = inbox.event()
    assert (event.kind, event.account, event.text) == ("command", ada, "who runs Q&A?")
    assert event.place == Destination(elsewhere)
    [envelope] = eventually(lambda: slack.sockets.acknowledged)
    assert event.id == envelope["payload"]["trigger_id"]


def test_buttons_and_pickers_carry_their_action(slack, gateway, listen, inbox, ada, general):
    seen = post_card(gateway, slack, Destination(general))
    listen()
    slack.click(ada, seen, "Approve")
    event = inbox.event()
    assert (event.kind, event.account, event.action) == ("click", ada, "approve:7:abc")
    assert (event.text, event.place) == ("", Destination(general))

    slack.click(ada, seen, "Hand over to", ada)
    assert (inbox.event(2).action, inbox.event(2).text) == ("hand:7", ada)
    assert inbox.event(2).id != event.id


@pytest.mark.parametrize("reason", ["too <soon> & risky", ""])
def test_sending_a_form_is_the_click(slack, gateway, listen, inbox, ada, general, reason):
    seen = post_card(gateway, slack, Destination(general))
    listen()
    slack.click(ada, seen, "Reject", reason)
    eventually(lambda: len(slack.sockets.acknowledged) == 2)
    [event] = inbox.events
    assert (event.kind, event.action, event.text) == ("click", "reject:7", reason)


def test_an_open_form_survives_a_restart(slack, gateway, listen, inbox, ada, general):
    thread = slack.say(ada, general, "proposals go here")
    seen = post_card(gateway, slack, Destination(general, thread))
    first = listen()
    slack.click(ada, seen, "Reject", None)
    [form] = eventually(lambda: slack.interactions.open_forms)
    first.interrupt()
    eventually(lambda: not slack.sockets.open)

    listen()
    slack.submit(ada, form, "no")
    [event] = eventually(lambda: inbox.events)
    assert (event.action, event.text, event.place) == (
        "reject:7",
        "no",
        Destination(general, thread),
    )


def test_people_who_join_or_leave_are_observed(slack, listen, inbox):
    listen()
    slack.add_user("robot", "bot")
    guest = slack.add_user("gus", "guest")
    eventually(lambda: len(slack.sockets.acknowledged) == 2)
    slack.remove_user(guest)
    eventually(lambda: len(slack.sockets.acknowledged) == 3)
    assert [(a.id, a.status) for a in inbox.accounts] == [(guest, "guest"), (guest, "gone")]


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<@UBOT>: who pays?", "who pays?"),
        ("hey <@UBOT|scrubjay> who pays?", "hey who pays?"),
        ("<@UBOT>", ""),
        ("<@UBOT> revoke <@U2|bo> <#C1|ops>", "revoke @U2 #ops"),
        ("ask <@U1> or <@U2|bo> in <#C1|ops> <!here>", "ask @Ada or @bo in #ops @here"),
        ("<http://example.com|example.com>", "example.com"),
        ("<mailto:a@example.com|a@example.com>", "a@example.com"),
        ("<https://example.com/x|the plan>", "the plan (https://example.com/x)"),
        ("<!subteam^S1|@ops> &lt;@UBOT&gt; &amp;lt;", "@ops <@UBOT> &lt;"),
    ],
)
def test_markup_becomes_what_was_typed(markup, text):
    assert plain(markup, "UBOT", {"U1": "Ada"}.get) == text


def test_only_a_public_channel_is_named_from_its_bare_mention(slack, listen, inbox, ada, general):
    secret = slack.add_channel("layoffs", [ada], private=True)
    listen()
    slack.say(ada, slack.dm_channel(ada), f"Is it <#{general}> or <#{secret}|>?")
    assert "#general" in inbox.event().text and "layoffs" not in inbox.event().text


def test_a_file_that_comes_as_a_stub_is_looked_up(slack, listen, inbox, ada):
    listen()
    slack.drop_file(ada, "notes.md", b"Bins go on Monday.", stub=True)
    [file] = inbox.event().files
    assert (file.name, file.size, bool(file.url)) == ("notes.md", 18, True)


def test_a_post_through_an_app_is_its_authors_and_slacks_notice_nobodys(slack, listen, inbox, ada):
    listen().gateway.directory()
    notice = {"type": "message", "channel": slack.dm_channel(ada), "channel_type": "im"}
    slack.send_event(notice | {"user": "USLACK", "text": "A reminder.", "ts": "1.000001"})
    slack.say(ada, slack.dm_channel(ada), "who pays?", bot_id="B0OTHER")
    eventually(lambda: len(slack.sockets.acknowledged) == 2)
    assert [(event.account, event.text) for event in inbox.events] == [(ada, "who pays?")]
