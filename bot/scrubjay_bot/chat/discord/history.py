"""A channel's messages and those of its public threads, for capture."""

from collections.abc import Iterator
from datetime import datetime
from functools import partial
from typing import Final

import discord

from scrubjay_bot.chat.discord.audience import is_public
from scrubjay_bot.chat.discord.client import PORTAL, Client
from scrubjay_bot.chat.discord.events import forwards_of, is_for_us, words_of
from scrubjay_bot.chat.discord.members import fetch_server
from scrubjay_bot.chat.discord.rest import Rest
from scrubjay_bot.chat.discord.setup import reads_content
from scrubjay_bot.chat.gateway import MOST_ABOVE, Channel, ChannelMessage, Event
from scrubjay_bot.delivery.courier import DeliveryError
from scrubjay_bot.importers.chat_markup import from_discord
from scrubjay_bot.importers.chat_messages import Message, credited

_PAGE = 100
_NO_CONTENT = (
    f"Discord hides what messages say. At {PORTAL}, open your app, then Bot, switch on Message "
    "Content Intent, and restart Scrubjay"
)
KEPT = discord.TextChannel | discord.ForumChannel
_Source = discord.TextChannel | discord.Thread


async def _fetch(client: Client, channel: str) -> KEPT:
    server = await fetch_server(client)
    try:
        found = await server.fetch_channel(int(channel))
    except discord.InvalidData:
        raise DeliveryError("It is in another server", permanent=True) from None
    if not isinstance(found, KEPT):
        raise DeliveryError("It is not a text channel or a forum", permanent=True)
    return found


async def fetch_channel(client: Client, channel: str) -> Channel:
    found = await _fetch(client, channel)
    return Channel(
        found.name, is_public(found, client.settings), isinstance(found, discord.ForumChannel)
    )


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
        read(words_of(message)),
        message.jump_url,
        account=str(author.id),
        edited_at=message.edited_at,
        reply_to=str(reference.message_id) if reference and reference.message_id else None,
    )
    forwards = forwards_of(read(snapshot.content) for snapshot in message.message_snapshots)
    whole = credited(own, forwards, lambda _: False)
    human = not (author.bot or message.is_system())
    by: Final = "person" if human else "us" if author == client.user else "other"
    return ChannelMessage(whole, human and not is_for_us(client, message) and bool(whole.text), by)


async def above(client: Client, event: Event) -> list[ChannelMessage]:
    """The message that a thread was started on lies in its channel, except in a forum."""
    server, place = await fetch_server(client), event.place
    here = await server.fetch_channel(
        int(place.thread or 0) if event.in_thread else int(place.channel)
    )
    if not isinstance(here, discord.abc.Messageable):
        return []
    most, before = MOST_ABOVE if event.in_thread else 10, discord.Object(int(event.id))
    found = [message async for message in here.history(limit=most, before=before)]
    if event.in_thread and not any(message.id == here.id for message in found):
        parent = await server.fetch_channel(int(place.channel))
        if isinstance(parent, discord.TextChannel):
            nearest = parent.history(limit=1, before=discord.Object(here.id + 1))
            found += [message async for message in nearest if message.id == here.id]
    heard = [said(client, message) for message in reversed(found)]
    if any(one.by == "person" and not one.message.text for one in heard):
        await check_content(client)
    return heard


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
    # A forum has no messages of its own.
    own = [parent] if isinstance(parent, discord.TextChannel) else []
    return [*own, *(threads[id_] for id_ in sorted(threads))]


async def _page(client: Client, source: _Source, before: int) -> list[ChannelMessage]:
    messages = source.history(limit=_PAGE, before=discord.Object(before) if before else None)
    return [said(client, message) async for message in messages]
