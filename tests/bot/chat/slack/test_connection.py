import os
import signal
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from scrubjay_bot.chat.slack.gateway import SlackGateway
from scrubjay_bot.delivery.courier import Destination
from scrubjay_bot.settings import SetupError
from scrubjay_storage.chat import RecentPlace
from tests.bot.chat.slack.harness import eventually, settings_for
from tests.fakes.slack.web_api import APP_TOKEN, BOT_TOKEN


@pytest.mark.parametrize(
    ("bot", "app", "says"),
    [
        (None, APP_TOKEN, "SCRUBJAY_SLACK_BOT_TOKEN is not set. Copy"),
        (BOT_TOKEN, None, "SCRUBJAY_SLACK_APP_TOKEN is not set. Generate"),
        (APP_TOKEN, BOT_TOKEN, "swapped"),
        ("xoxp-a-user", APP_TOKEN, "SCRUBJAY_SLACK_BOT_TOKEN is not the right kind"),
        ("xoxb-two\nlines", APP_TOKEN, "SCRUBJAY_SLACK_BOT_TOKEN is not the right kind"),
        ("xoxb-wrong", APP_TOKEN, "rejected SCRUBJAY_SLACK_BOT_TOKEN"),
        (BOT_TOKEN, "xapp-wrong", "rejected SCRUBJAY_SLACK_APP_TOKEN"),
    ],
)
def test_a_bad_token_is_named_with_its_fix(slack, inbox, bot, app, says):
    gateway = SlackGateway(settings_for(slack, slack_bot_token=bot, slack_app_token=app))
    with pytest.raises(SetupError, match=says) as raised:
        gateway.listen(inbox)
    assert not any(token and token in str(raised.value) for token in (bot, app))


def test_a_missing_scope_is_named(slack, gateway, inbox):
    slack.scopes.remove("im:history")
    with pytest.raises(SetupError, match=r"im:history.*scrubjay slack manifest"):
        gateway.listen(inbox)


def test_an_app_installed_by_a_release_keeps_working_and_is_told_what_to_add(
    slack, listen, inbox, ada
):
    slack.scopes.remove("reactions:write")
    listen()
    slack.dm(ada, "hello")

    assert inbox.event().text == "hello"
    [advice] = inbox.reports
    assert "reactions:write" in advice and "scrubjay slack manifest" in advice


def test_a_token_revoked_later_ends_listening(slack, listen):
    listener = listen()
    del slack.tokens[APP_TOKEN]
    slack.drop_connection()
    assert isinstance(eventually(lambda: listener.error), SetupError)


def test_an_outage_is_waited_out(slack, listen, inbox, ada):
    for method in ("auth.test", "apps.connections.open"):
        slack.fail_next(method, "outage")
        slack.fail_next(method, "lose_reply")
        slack.fail_next(method, "error", "internal_error")
    listen()
    slack.dm(ada, "hello")
    assert inbox.event().text == "hello"


@pytest.mark.parametrize("how", ["drop_connection", "hang_up"])
def test_each_connection_after_a_gap_is_announced(slack, listen, inbox, ada, how):
    listen()
    getattr(slack, how)()
    eventually(lambda: inbox.connections == 2 and len(slack.sockets.open) == 1)
    slack.dm(ada, "still there?")
    assert inbox.event().text == "still there?"
    assert "conversations.history" not in slack.calls


def test_a_routine_refresh_leaves_no_gap_and_reads_nothing(slack, listen, inbox, ada, general):
    listen()
    inbox.since, first = datetime.now(UTC), set(slack.sockets.open)
    slack.ask_to_reconnect()
    eventually(lambda: len(slack.sockets.open) == 1 and set(slack.sockets.open) != first)
    slack.dm(ada, "still there?")

    assert inbox.event().text == "still there?"
    assert inbox.connections == 1 and "conversations.history" not in slack.calls


def test_after_a_gap_the_places_where_it_was_last_spoken_to_come_first(slack, listen, inbox, ada):
    inbox.since = datetime.now(UTC)
    channels = [slack.add_channel(f"c{number}", [ada]) for number in range(5)]
    for channel in channels:
        slack.mention(ada, channel, "who pays?")
    inbox.places = [RecentPlace(channels[n], direct=False) for n in (1, 3)]
    listen()

    assert [inbox.event(n).place.channel for n in (1, 2)] == [channels[1], channels[3]]


def test_a_catching_up_that_keeps_failing_ends_and_is_reported(
    slack, listen, inbox, general, monkeypatch
):
    monkeypatch.setattr("scrubjay_bot.chat.slack.catch_up.MOST_FAILURES", 3)
    inbox.since = datetime.now(UTC)
    for _ in range(20):
        slack.fail_next("conversations.history", "error", "internal_error")
    listen()

    assert "internal_error" in eventually(lambda: inbox.reports)[0]


def test_a_silent_connection_shows_until_it_is_back(slack, listen):
    link = listen().gateway.link
    eventually(link.up.is_set)
    slack.freeze()
    slack.drop_connection()
    eventually(lambda: not link.up.is_set())
    slack.freeze(False)
    eventually(link.up.is_set)


def test_what_was_asked_while_away_is_caught_up(slack, listen, inbox, ada, general):
    private = slack.add_channel("private", [ada], private=True)
    old = slack.mention(ada, general, "answered long ago")
    slack.mention(ada, general, "so was this", thread=old)
    inbox.since = datetime.now(UTC)
    asked = {
        slack.mention(ada, general, "in an old thread", thread=old): Destination(general, old),
        slack.dm(ada, "by DM"): Destination(slack.dm_channel(ada)),
    }
    for channel in (general, private):
        ts = slack.mention(ada, channel, "in a channel")
        asked[ts] = Destination(channel, ts)
    for _ in range(7):
        slack.say(ada, general, "chatter")
    slack.say(ada, general, f"<@{slack.bot_user}> has joined", subtype="channel_join")
    slack.fail_next("conversations.history", "outage")
    slack.fail_next("conversations.replies", "rate_limit", 0)

    listen()
    eventually(lambda: len(set(inbox.events)) >= len(asked))
    assert {event.id: event.place for event in inbox.events} == {
        f"{place.channel}:{ts}": place for ts, place in asked.items()
    }


def test_a_channel_that_has_gone_does_not_stop_the_catching_up(slack, listen, inbox, ada, general):
    inbox.since = datetime.now(UTC)
    slack.dm(ada, "hello")
    slack.workspace.channels[general].updated += 60_000
    slack.fail_next("conversations.history", "error", "channel_not_found")
    listen()
    assert inbox.event().text == "hello"
    assert inbox.connections == 1


def test_ctrl_c_ends_a_listening_process(slack, tmp_path):
    script = """
import signal
from unittest.mock import Mock
from scrubjay_bot.chat.slack.gateway import SlackGateway
from scrubjay_bot.settings import Settings
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    SlackGateway(Settings()).listen(Mock(connected=lambda: None))
except KeyboardInterrupt:
    pass
"""
    environment = {**os.environ, **slack.env}
    with subprocess.Popen([sys.executable, "-c", script], env=environment, cwd=tmp_path) as process:
        try:
            slack.wait_connected()
            process.send_signal(signal.SIGINT)
            assert process.wait(30) == 0
        finally:
            process.kill()
