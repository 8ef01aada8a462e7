"""A channel's messages and those of its public threads, for capture."""

from collections.abc import Iterator
from datetime import datetime
from functools import partial

import discord

from scrubjay_bot.chat.discord.audience import is_public
from scrubjay_bot.chat.discord.client import PORTAL, Client
from scrubjay_bot.chat.discord.events import forwards_of, is_for_us
from scrubjay_bot.chat.discord.members import fetch_server
from scrubjay_bot.chat.discord.rest import Rest
from scrubjay_bot.chat.discord.setup import reads_content
from scrubjay_bot.chat.gateway import Channel, ChannelMessage
from scrubjay_bot.delivery.courier import DeliveryError
from scrubjay_bot.importers.chat_markup import from_discord
from scrubjay_bot.importers.chat_messages import Message, credited

_PAGE = 100
_NO_CONTENT = (
    f"Discord hides what messages say. At {PORTAL}, open your app, then Bot, switch on Message "
    "Content Intent, and restart Scrubjay"
)
_Source = discord.TextChannel | discord.Thread


async def _fetch(client: Client, channel: str) -> discord.TextChannel:
    server = await fetch_server(client)
    try:
        found = await server.fetch_channel(int(channel))
    except discord.InvalidData:
        raise DeliveryError("It is in another server", permanent=True) from None
    if not isinstance(found, discord.TextChannel):
        raise DeliveryError("It is not a text channel", permanent=True)
    return found


async def fetch_channel(client: Client, channel: str) -> Channel:
    found = await _fetch(client, channel)
    return Channel(found.name, is_public(found, client.settings))


async def check_content(client: Client) -> None:
    if not reads_content((await client.application_info()).flags):
        raise DeliveryError(_NO_CONTENT, permanent=True)


def said(client: Client, message: discord.Message) -> ChannelMessage:
    server, author = message.guild, message.author
    names = {user.id: user.global_name or user.name for user in message.mentions}
    if server:
        # A channel's name may itself be private.
        names |= {role.id: role.name for role in server.roles}
        names |= {c.id: c.name for c in server.channels if is_public(c, client.settings)}
    reference = message.reference if message.type is discord.MessageType.reply else None

    def read(content: str) -> str:
        return from_discord(content, lambda id_: names.get(int(id_)))

    own = Message(
        "discord",
        str(message.channel.id),
        "",
        str(message.id),
        str(message.channel.id) if isinstance(message.channel, discord.Thread) else None,
        author.global_name or author.name,
        message.created_at,
        read(message.content),
        message.jump_url,
        account=str(author.id),
        edited_at=message.edited_at,
        reply_to=str(reference.message_id) if reference and reference.message_id else None,
    )
    forwards = forwards_of(read(snapshot.content) for snapshot in message.message_snapshots)
    whole = credited(own, forwards, lambda _: False)
    is_source = not (author.bot or message.is_system() or is_for_us(client, message))
    return ChannelMessage(whole, is_source and bool(whole.text))


def pages(
    rest: Rest, channel: str, since: datetime | None, cursor: str | None
) -> Iterator[tuple[str, list[ChannelMessage]]]:
    """The channel, then its threads by age. The cursor names one, and a message in it."""
    rest.run(check_content)
    floor = discord.utils.time_snowflake(since) if since else 0
    reached, before = map(int, (cursor or "0:0").split(":"))
    for source in rest.run(partial(_sources, channel=channel)):
        if source.id < reached or (source.last_message_id or 0) <= floor:
            continue
        before = before if source.id == reached else 0
        while True:
            page = rest.run(partial(_page, source=source, before=before))
            if page:
                before = int(page[-1].message.id)
                yield f"{source.id}:{before}", page
            if len(page) < _PAGE or before <= floor:
                break


async def _sources(client: Client, channel: str) -> list[_Source]:
    parent = await _fetch(client, channel)
    active = [t for t in await parent.guild.active_threads() if t.parent_id == parent.id]
    archived = [thread async for thread in parent.archived_threads(limit=None)]
    # Fewer people see a private thread than its channel.
    threads = {thread.id: thread for thread in (*active, *archived) if not thread.is_private()}
    return [parent, *(threads[id_] for id_ in sorted(threads))]


async def _page(client: Client, source: _Source, before: int) -> list[ChannelMessage]:
    messages = source.history(limit=_PAGE, before=discord.Object(before) if before else None)
    return [said(client, message) async for message in messages]
