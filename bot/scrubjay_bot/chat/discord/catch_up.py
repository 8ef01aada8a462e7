"""Finds what people wrote while there was no session to deliver it."""

from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime
from functools import partial

import discord

from scrubjay_bot.chat.discord.client import Client
from scrubjay_bot.chat.discord.errors import is_permanent
from scrubjay_bot.chat.discord.members import fetch_server
from scrubjay_bot.chat.discord.retry import persist

Handler = Callable[[discord.Message], Awaitable[None]]


async def catch_up(client: Client, since: datetime, dms: Sequence[int], handle: Handler) -> None:
    """A bot cannot list its DMs, and may be blocked for opening many. It reads those it knows."""
    start = discord.Object(discord.utils.time_snowflake(since) - 1)

    async def read(source: discord.abc.Messageable) -> None:
        try:
            async for message in source.history(after=start, limit=None):
                await handle(message)
        except discord.HTTPException as error:
            # Most servers have channels that are closed to the bot.
            if not is_permanent(error):
                raise

    server = await persist("find the server", lambda: fetch_server(client))
    channels = await persist("list the channels", server.fetch_channels)
    threads = await persist("list the threads", server.active_threads)
    for channel in (*channels, *threads):
        newest = getattr(channel, "last_message_id", None) or 0
        if isinstance(channel, discord.abc.Messageable) and newest > start.id:
            await persist("catch up on a channel", partial(read, channel))

    for dm in dms:
        known = client.get_partial_messageable(dm, type=discord.ChannelType.private)
        await persist("catch up on a DM", partial(read, known))
