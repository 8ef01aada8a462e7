import os
import signal
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime

import pytest

from scrubjay_bot.chat.discord.courier import DiscordCourier
from scrubjay_bot.delivery.courier import DeliveryError, Destination, Untrusted
from scrubjay_storage.chat import RecentPlace
from tests.bot.chat.discord.support import eventually
from tests.fakes.discord import gateway as intents
from tests.fakes.discord.world import VIEW
from tests.fakes.receivers import Hooks, untrusted_hooks


def test_only_the_needed_intents_are_asked_for(fake, listen):
    fake.world.content_intent = False
    listen()
    assert fake.gateway.identified == [
        intents.GUILDS | intents.MEMBERS | intents.GUILD_MESSAGES | intents.DIRECT_MESSAGES
    ]


def test_a_resumed_session_gets_what_it_missed_without_catching_up(fake, bot, inbox, alice):
    asked = fake.wire.call(lambda: fake.drop_connection() or fake.dm(alice, "who pays?"))
    assert inbox.event(asked)
    assert eventually(lambda: inbox.sessions) == len(fake.gateway.identified) == 1


def test_a_fresh_session_catches_up_on_what_was_lost(fake, bot, inbox, alice, general):
    eventually(lambda: inbox.sessions)
    inbox.since = datetime.now(UTC)
    asked = fake.wire.call(
        lambda: fake.drop_connection(resumable=False) or fake.mention(alice, general, "who pays?")
    )
    assert inbox.event(asked).place == Destination(general, asked)
    assert inbox.sessions == 2


def test_a_start_catches_up_on_channels_threads_and_dms(fake, listen, inbox, alice, general):
    closed = fake.add_channel("closed", [alice])
    fake.overwrite(closed, fake.world.bot, deny=VIEW)
    old = fake.mention(alice, general, "long ago")
    inbox.since = datetime.fromisoformat(fake.world.messages[old]["timestamp"])
    eventually(lambda: (datetime.now(UTC) - inbox.since).total_seconds() > 0.005)
    inbox.since = datetime.now(UTC)

    fake.mention(alice, closed, "unheard")
    for n in range(120):
        fake.say(alice, general, f"chatter {n}")
    missed = {
        fake.mention(alice, general, "one"): "one",
        fake.say(alice, general, f"<@&{fake.home.bot_role}> two"): "two",
        fake.mention(alice, general, "three", thread=old): "three",
        (last := fake.dm(alice, "four")): "four",
    }
    inbox.places = [RecentPlace(fake.world.dm_channel(alice)["id"], direct=True)]
    listen()
    assert inbox.event(last).kind == "dm"
    assert not [route for route in fake.calls_made() if route.endswith("/users/@me/channels")]
    assert {event.id: event.text for event in inbox.events.values()} == missed


def test_a_first_start_answers_nothing_old(fake, listen, inbox, alice, general):
    fake.mention(alice, general, "long ago")
    listen()
    eventually(lambda: inbox.sessions)
    asked = inbox.event(fake.dm(alice, "now"))
    assert list(inbox.events) == [asked.id]


@pytest.mark.parametrize("part", ["wire", "gateway"])
def test_an_unreachable_discord_is_waited_for(fake, listen, inbox, alice, caplog, part):
    getattr(fake, part).reachable = False
    listen(wait=False)
    eventually(lambda: "Not connected" in caplog.text)
    getattr(fake, part).reachable = True
    fake.wait_connected()
    assert inbox.event(fake.dm(alice, "who pays?"))


def test_a_lost_connection_shows_until_it_is_back(fake, bot):
    eventually(bot.link.up.is_set)
    fake.gateway.reachable = False
    fake.drop_connection()
    eventually(lambda: not bot.link.up.is_set())
    fake.gateway.reachable = True
    eventually(bot.link.up.is_set)


def test_the_proxy_in_the_environment_is_used(settings, monkeypatch):
    with Hooks() as proxy, closing(DiscordCourier(settings())) as courier:
        monkeypatch.setenv("http_proxy", proxy.url)
        monkeypatch.setenv("no_proxy", "")
        proxy.answer = lambda call: (403, {})
        with pytest.raises(DeliveryError):
            courier.open_dm("1")
    assert proxy.calls[0].path.endswith("/users/@me")


def test_a_certificate_that_is_not_trusted_is_named(fake, settings):
    with (
        untrusted_hooks() as forged,
        closing(DiscordCourier(settings(discord_api_url=forged.url))) as courier,
        pytest.raises(Untrusted, match="SSL_CERT_FILE"),
    ):
        courier.open_dm("1")


PROCESS = """
import signal, sys
from unittest.mock import Mock
from scrubjay_bot.chat.discord.gateway import DiscordGateway
from scrubjay_bot.settings import Settings

signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGTERM, lambda *_: sys.exit())
gateway = DiscordGateway(Settings(_env_file=None))
gateway.directory()
try:
    gateway.listen(Mock(connected=lambda: None))
except KeyboardInterrupt:
    pass
"""


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_process_quietly(fake, stop):
    command = [sys.executable, "-c", PROCESS]
    with subprocess.Popen(command, env=os.environ | fake.env, stderr=subprocess.PIPE) as process:
        try:
            fake.wait_connected()
            process.send_signal(stop)
            assert process.communicate(timeout=30) == (None, b"")
            assert process.returncode == 0
        finally:
            process.kill()
