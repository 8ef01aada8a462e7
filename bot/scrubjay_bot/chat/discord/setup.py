"""Inviting the bot, and checking what only the operator can put right."""

from collections.abc import Awaitable, Callable, Iterable
from contextlib import closing
from typing import TypeVar

import discord

from scrubjay_bot.chat.discord.client import PORTAL, Client, token
from scrubjay_bot.chat.discord.members import fetch_server
from scrubjay_bot.chat.discord.rest import Rest
from scrubjay_bot.delivery.courier import DeliveryError
from scrubjay_bot.settings import Settings, SetupError

T = TypeVar("T")

PERMISSIONS = discord.Permissions(
    view_channel=True,
    send_messages=True,
    create_public_threads=True,
    send_messages_in_threads=True,
    read_message_history=True,
)
INTENT_MISSING = (
    f"Discord does not let the bot see the server's members. At {PORTAL}, open your app, "
    "then Bot, and switch on Server Members Intent."
)


def _once(settings: Settings, work: Callable[[Client], Awaitable[T]]) -> T:
    token(settings)
    with closing(Rest(settings)) as rest:
        try:
            return rest.run(work)
        except DeliveryError as error:
            raise SetupError(str(error)) from None


def invite_url(settings: Settings) -> str:
    async def ask(client: Client) -> str:
        return _invite_url(client)

    return _once(settings, ask)


def examine(settings: Settings) -> bool:
    """Raises `SetupError` for a fault. Returns whether the app may read what messages say."""

    async def look(client: Client) -> bool:
        await check(client)
        flags = client.application_flags
        if not (flags.gateway_guild_members or flags.gateway_guild_members_limited):
            raise SetupError(INTENT_MISSING)
        assert client.user is not None
        us = await (await fetch_server(client)).fetch_member(client.user.id)
        if lacking := [name for name, on in PERMISSIONS & ~us.guild_permissions if on]:
            raise SetupError(f"It lacks {', '.join(lacking)}. Open {_invite_url(client)}")
        return reads_content(flags)

    return _once(settings, look)


def reads_content(flags: discord.ApplicationFlags) -> bool:
    return flags.gateway_message_content or flags.gateway_message_content_limited


def _invite_url(client: Client) -> str:
    assert client.application_id is not None
    server = client.settings.discord_server
    return discord.utils.oauth_url(
        client.application_id,
        permissions=PERMISSIONS,
        scopes=("bot", "applications.commands"),
        guild=discord.Object(server) if server else discord.utils.MISSING,
    )


async def check(client: Client) -> None:
    """Raise `SetupError` unless the logged-in bot is where the settings say."""
    if client.application and client.application.interactions_endpoint_url:
        raise SetupError(
            f"Discord sends this app's clicks and commands elsewhere. At {PORTAL}, open your "
            "app and clear Interactions Endpoint URL."
        )
    wanted, role = client.settings.discord_server, client.settings.discord_role
    servers = [server async for server in client.fetch_guilds(limit=None, with_counts=False)]
    if wanted not in [server.id for server in servers]:
        fault = f"is {wanted}, a server the bot is not in" if wanted else "is not set"
        known = f"The bot is in: {_listed(servers)}." if servers else "The bot is in no server."
        raise SetupError(
            f"SCRUBJAY_DISCORD_SERVER {fault}. Set it to the id of your team's server. "
            f"{known} To add it to one, open {_invite_url(client)}"
        )
    if wanted and role is not None:
        server = await client.fetch_guild(wanted, with_counts=False)
        if server.get_role(role) is None:
            raise SetupError(
                f"SCRUBJAY_DISCORD_ROLE is {role}, which is no role in {server.name}. Leave it "
                f"out, or set it to the id of one of these: {_listed(server.roles)}."
            )


def _listed(items: Iterable[discord.Guild | discord.Role]) -> str:
    return ", ".join(f"{item.name} ({item.id})" for item in items)
