"""Who belongs to the team, by the configured server and role."""

from collections.abc import Iterable

import discord

from scrubjay_bot.chat.discord.client import Client
from scrubjay_bot.chat.discord.errors import UNKNOWN_MEMBER, UNKNOWN_USER
from scrubjay_bot.chat.gateway import Account
from scrubjay_bot.delivery.courier import DeliveryError
from scrubjay_bot.settings import Settings, SetupError


async def fetch_server(client: Client) -> discord.Guild:
    if client.settings.discord_server is None:
        raise SetupError("SCRUBJAY_DISCORD_SERVER is not set.")
    try:
        return await client.fetch_guild(client.settings.discord_server, with_counts=False)
    except (discord.NotFound, discord.Forbidden):
        raise SetupError(
            "The bot is not in the server that SCRUBJAY_DISCORD_SERVER names. "
            "Add it with `scrubjay discord invite`."
        ) from None


async def fetch_humans(server: discord.Guild) -> list[discord.Member]:
    members = {member.id: member async for member in server.fetch_members(limit=None)}
    # Discord's member count is approximate, but no whole list lacks the owner.
    if server.owner_id not in members:
        raise DeliveryError("Discord listed only part of the server's members")
    return [member for member in members.values() if not member.bot]


async def fetch_directory(client: Client) -> list[Account]:
    members = await fetch_humans(await fetch_server(client))
    return [account_of(member, client.settings) for member in members]


async def fetch_role_holders(client: Client, role: int) -> frozenset[str]:
    """Nobody holds a role that has been deleted."""
    return role_holders(await fetch_humans(await fetch_server(client)), role)


def role_holders(members: Iterable[discord.Member], role: int) -> frozenset[str]:
    holders = (m for m in members if role == m.guild.id or m.get_role(role))
    return frozenset(str(member.id) for member in holders if not member.bot)


async def fetch_account(client: Client, account: str) -> Account:
    server = await fetch_server(client)
    try:
        member = await server.fetch_member(int(account))
    except discord.NotFound as error:
        # Only these two say anything about the person; another must not pass for their leaving.
        if error.code not in (UNKNOWN_MEMBER, UNKNOWN_USER):
            raise
    else:
        return outsider(member) if member.bot else account_of(member, client.settings)
    try:
        return outsider(await client.fetch_user(int(account)))
    except discord.NotFound:
        return Account(account, account, "outsider")


def account_of(member: discord.Member, settings: Settings) -> Account:
    role = settings.discord_role
    # @everyone, which has the server's id, is not listed among a member's roles.
    belongs = role is None or role == member.guild.id or member.get_role(role) is not None
    return Account(
        str(member.id), member.name, "member" if belongs else "guest", member.display_name
    )


def outsider(user: discord.User | discord.Member) -> Account:
    return Account(str(user.id), user.name, "outsider", user.display_name)
