"""The adapter against simcord, a model of Discord written by others."""

import asyncio
from contextlib import closing
from types import SimpleNamespace

import discord
import pytest
import pytest_asyncio

from scrubjay_bot.cards.card import notice
from scrubjay_bot.chat.discord.gateway import DiscordGateway
from scrubjay_bot.chat.discord.intake import Intake
from scrubjay_bot.chat.discord.listener import Listener
from scrubjay_bot.chat.gateway import Link
from scrubjay_bot.delivery.courier import Audience, Destination
from scrubjay_bot.settings import Settings
from tests.bot.chat.discord.support import CARD, EDIT, REVIEW, post

pytestmark = pytest.mark.asyncio

SERVER = 900_000_000_000_000_000


class SimulatedRest:
    """simcord replaces one client's transport, so REST calls must go through that client."""

    def __init__(self, client):
        self._client = client

    def run(self, work):
        return asyncio.run_coroutine_threadsafe(work(self._client), self._client.loop).result(30)


@pytest.fixture
def simcord_bot(inbox):
    settings = Settings(_env_file=None, discord_token="unused", discord_server=SERVER)
    with closing(Intake(inbox, Link())) as intake:
        yield Listener(settings, intake, read_content=False)


@pytest_asyncio.fixture
async def team(simcord_env, simcord_bot):
    owner = simcord_env.create_user("olga")
    server = simcord_env.create_guild(id=SERVER, owner=owner)
    return SimpleNamespace(
        server=server,
        owner=owner,
        alice=server.add_member(simcord_env.create_user("alice")),
        bob=server.add_member(simcord_env.create_user("bob")),
        general=server.create_text_channel("general"),
        bot=simcord_bot.user,
        gateway=DiscordGateway(simcord_bot.settings, SimulatedRest(simcord_bot)),
    )


async def test_a_mention_is_answered_in_a_thread(team, inbox):
    asked = await team.alice.send(team.general, f"{team.bot.mention} who pays?")
    event = inbox.events[str(asked.id)]
    assert (event.kind, event.text) == ("mention", "who pays?")
    place = await asyncio.to_thread(team.gateway.reply_place, event)
    await asyncio.to_thread(post, team.gateway, place, notice("Finance."))
    [thread] = team.general.threads
    assert (thread.id, thread.last_message.content) == (asked.id, "Finance.")


async def test_a_command_is_answered_ephemerally(team, inbox):
    result = await team.alice.slash(team.general, "scrubjay", question="who pays?")
    [event] = inbox.events.values()
    assert (event.kind, event.text) == ("command", "who pays?")
    [message] = team.gateway.render(notice("Finance."))
    await asyncio.to_thread(team.gateway.whisper, event, message, "key", maybe_sent=False)
    assert result.ephemeral
    assert [m.content for m in team.general.history(viewer=team.alice)] == ["Finance."]
    assert team.general.history(viewer=team.bob) == []


async def test_a_cards_button_form_and_picker_become_clicks(team, inbox):
    place = Destination(str(team.general.id))
    [sent] = await asyncio.to_thread(post, team.gateway, place, CARD)
    card = team.general.last_message
    await team.alice.click(card, label="Approve")
    form = await team.alice.click(card, label="Reject")
    await team.alice.submit_modal(form, {"text": "Too vague"})
    await team.alice.select(card, [team.bob])
    assert [(event.action, event.text) for event in inbox.events.values()] == [
        ("approve:1", ""),
        ("reject:1", "Too vague"),
        ("hand:1", str(team.bob.id)),
    ]
    assert await asyncio.to_thread(post, team.gateway, place, CARD, maybe_sent=True) == [sent]

    await asyncio.to_thread(team.gateway.edit, place, sent, *team.gateway.render(notice("Done")))
    assert (team.general.last_message.content, team.general.last_message.components) == ("Done", [])


async def test_a_menu_and_a_prefilled_form_become_clicks(team, inbox):
    inbox.form_texts[str(team.alice.id), EDIT] = "We bill monthly."
    await asyncio.to_thread(post, team.gateway, Destination(str(team.general.id)), REVIEW)
    card = team.general.last_message
    await team.alice.select(card, ["s"])
    form = await team.alice.click(card, label="Edit")
    await team.alice.submit_modal(form, {"text": "We bill weekly."})
    assert [event.text for event in inbox.events.values()] == ["s", "We bill weekly."]


async def test_remember_this_is_on_a_messages_menu(team, inbox):
    said = await team.bob.send(team.general, "We bill monthly.")
    await team.alice.context_menu(team.general, "Remember this", said)
    [event] = inbox.events.values()
    assert (event.kind, event.text) == ("shortcut", "We bill monthly.")
    assert event.author == str(team.bob.id)
    assert event.url == f"https://discord.com/channels/{SERVER}/{team.general.id}/{said.id}"


async def test_the_audience_follows_permissions(team):
    sees = discord.PermissionOverwrite(view_channel=True)
    secret = team.server.create_text_channel(
        "secret",
        overwrites={
            team.server.default_role: discord.PermissionOverwrite(view_channel=False),
            team.alice: sees,
            team.bot: sees,
        },
    )
    insiders = frozenset({str(team.alice.id), str(team.owner.id)})
    for channel, expected in (
        (secret, Audience(insiders, public=False)),
        (team.general, Audience(insiders | {str(team.bob.id)}, public=True)),
    ):
        assert (
            await asyncio.to_thread(team.gateway.audience, Destination(str(channel.id))) == expected
        )
