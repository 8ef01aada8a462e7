"""Who can see a message in a channel or thread, from Discord's state at this moment."""

import discord

from scrubjay_bot.chat.discord.client import Client
from scrubjay_bot.chat.discord.errors import UNKNOWN_CHANNEL
from scrubjay_bot.chat.discord.members import fetch_humans, fetch_server
from scrubjay_bot.delivery.courier import Audience, Destination
from scrubjay_bot.settings import Settings


async def fetch_audience(
    client: Client, place: Destination, followed: discord.Guild | None
) -> Audience | None:
    """`followed` is the server as events have kept it up to date, if they have."""
    try:
        target = await client.fetch_channel(int(place.thread or place.channel))
    except discord.NotFound as error:
        if place.thread is None or error.code != UNKNOWN_CHANNEL:
            raise
        # The thread is yet to be started, and will show to everyone who sees the channel.
        target = await client.fetch_channel(int(place.channel))

    if isinstance(target, discord.DMChannel):
        return Audience(frozenset(str(u.id) for u in target.recipients if not u.bot), public=False)
    if not isinstance(target, discord.abc.GuildChannel | discord.Thread):
        return None
    if target.guild.id != client.settings.discord_server:
        return None

    # Fetched through the server, a channel knows the roles that its permissions refer to.
    id_ = target.parent_id if isinstance(target, discord.Thread) else target.id
    channel: discord.abc.GuildChannel | discord.Thread | None
    if followed and (channel := followed.get_channel(id_)):
        humans = [member for member in followed.members if not member.bot]
    else:
        server = await fetch_server(client)
        channel, humans = await server.fetch_channel(id_), await fetch_humans(server)
    viewers = [m for m in humans if channel.permissions_for(m).view_channel]

    if isinstance(target, discord.Thread) and target.is_private():
        invited = {member.id for member in await target.fetch_members()}
        viewers = [
            m for m in viewers if m.id in invited or channel.permissions_for(m).manage_threads
        ]
        public = False
    else:
        public = is_public(channel, client.settings)
    return Audience(frozenset(str(member.id) for member in viewers), public)


def is_public(channel: discord.abc.GuildChannel | discord.Thread, settings: Settings) -> bool:
    server = channel.guild
    roles = (server.default_role, server.get_role(settings.discord_role or server.id))
    return any(channel.permissions_for(role).view_channel for role in roles if role)
