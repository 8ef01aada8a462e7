import pytest

from scrubjay_bot.cards.card import LONGEST_EDIT, Card, Quote, Text, notice
from scrubjay_bot.chat.slack.render import TOO_LONG_FOR_HOME
from scrubjay_bot.delivery.courier import Destination
from tests.bot.chat.slack.harness import AWKWARD, EDIT, REVIEW, eventually


@pytest.fixture(autouse=True)
def patient(slack, monkeypatch):
    """A busy machine must not decide these tests."""
    slack.sockets.ack_seconds = 60
    monkeypatch.setattr("tests.fakes.slack.interactions.TRIGGER_SECONDS", 60)


def whisper(gateway, event, card):
    gateway.whisper(event, *gateway.render(card), event.id[-24:], maybe_sent=False)


def where(seen):
    return Destination(seen.raw["channel"], seen.thread)


@pytest.mark.parametrize("threaded", [False, True])
def test_menus_and_forms_are_answered_where_they_were_used(
    slack, gateway, listen, inbox, ada, general, threaded
):
    place = Destination(general, slack.say(ada, general, "parent") if threaded else None)
    gateway.post(place, *gateway.render(REVIEW), "card", maybe_sent=False)
    [card] = slack.public(general)
    assert card.controls == ("Edit", "Reject")
    inbox.form_texts[ada, EDIT] = AWKWARD
    listen()
    steps = [("Reject", "Wrong", None, "w"), ("Edit", AWKWARD, AWKWARD, AWKWARD)]
    # Each click but the first is made on the whisper that answered the one before.
    for number, (label, value, start, text) in enumerate(steps * 2, 1):
        assert slack.click(ada, card, label, value) == start
        event = inbox.event(number)
        assert (event.text, event.place, event.at_home) == (text, place, False)
        whisper(gateway, event, REVIEW)
        card = slack.private(ada)[number - 1]
        assert where(card) == place


def test_a_text_too_long_to_edit_is_not_shortened(slack, gateway, listen, inbox, ada):
    gateway.show_home(ada, REVIEW)
    inbox.form_texts[ada, EDIT] = "x" * (LONGEST_EDIT + 1)
    listen()
    assert slack.click(ada, slack.home(ada), "Edit") == ""


@pytest.mark.parametrize("threaded", [False, True])
def test_the_shortcut_carries_the_message(slack, gateway, listen, inbox, ada, general, threaded):
    bob = slack.add_user("bob")
    thread = slack.say(ada, general, "parent") if threaded else None
    listen().gateway.directory()
    url = slack.shortcut(ada, general, bob, f"make @{ada} own R&D", thread)
    event = inbox.event()
    assert (event.kind, event.account, event.author) == ("shortcut", ada, bob)
    assert (event.text, event.url) == ("make @Ada own R&D", url)
    whisper(gateway, event, REVIEW)
    assert [where(seen) for seen in slack.private(ada)] == [Destination(general, thread)]


def test_the_shortcut_works_where_the_bot_is_not_a_member(slack, gateway, listen, inbox, ada):
    robot = slack.add_user("robot", "bot")
    channel = slack.add_channel("ops", [ada, robot], private=True, with_bot=False)
    listen()
    url = slack.shortcut(ada, channel, robot, "The build is green.")
    assert (inbox.event().url, inbox.event().author) == (url, "")
    whisper(gateway, inbox.event(), REVIEW)
    slack.click(ada, slack.private(ada)[0], "Reject", "Stale")
    whisper(gateway, inbox.event(2), notice("Done"))
    assert [where(seen) for seen in slack.private(ada)] == [Destination(channel)] * 2


def test_only_the_home_tab_is_an_event(slack, listen, inbox, ada):
    listen()
    for tab in ("messages", "home", "home"):
        slack.open_home(ada, tab)
    eventually(lambda: len(slack.sockets.acknowledged) == 3)
    assert [(event.kind, event.account) for event in set(inbox.events)] == [("home", ada)] * 2


@pytest.mark.parametrize(("label", "value", "text"), [("Reject", "Stale", "s"), ("Edit", "a", "a")])
def test_a_click_at_home_is_answered_by_dm(slack, gateway, listen, inbox, ada, label, value, text):
    assert slack.home(ada) is None
    gateway.show_home(ada, REVIEW)
    listen()
    slack.click(ada, slack.home(ada), label, value)
    event = inbox.event()
    assert (event.kind, event.text, event.at_home) == ("click", text, True)
    whisper(gateway, event, notice("Done"))
    assert [seen.text for seen in slack.public(slack.dm_channel(ada))] == ["Done"]


@pytest.mark.parametrize(
    ("words", "fits"),
    [([Text("a")] * 97, True), ([Text("a")] * 98, False), ([Quote("ż" * 45_000)], False)],
)
def test_a_home_that_is_not_whole_has_no_controls(slack, gateway, ada, words, fits):
    gateway.show_home(ada, Card("Queue", (*words, *REVIEW.blocks)))
    home = slack.home(ada)
    assert (bool(home.controls), TOO_LONG_FOR_HOME not in home.text) == (fits, fits)


@pytest.mark.parametrize("private", [False, True])
def test_joining_and_leaving_regroup_a_channel(slack, listen, inbox, ada, private):
    channel = slack.add_channel("ops", [], private=private)
    listen()
    slack.join(channel, ada)
    slack.leave(channel, ada)
    slack.leave(channel, slack.bot_user)
    slack.join(channel, slack.bot_user)
    eventually(lambda: inbox.regroupings == [channel] * 4)


def test_a_command_about_a_person_names_their_account(slack, listen, inbox, ada, general):
    listen().gateway.directory()
    slack.mention(ada, general, f"Grant @{ada} team/ops")
    assert inbox.event().text == f"Grant @{ada} team/ops"
    slack.command(ada, general, f"erase @{ada}")
    assert inbox.event(2).text == f"erase @{ada}"
    slack.dm(ada, f"granted to @{ada}?")
    assert inbox.event(3).text == "granted to @Ada?"
