"""Discord's messages and interactions as platform-neutral events."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any, cast

import discord

from scrubjay_bot.chat.discord.client import Client
from scrubjay_bot.chat.discord.commands import HOME, QUEUE
from scrubjay_bot.chat.discord.controls import Control, entered
from scrubjay_bot.chat.discord.markup import named, plain, request
from scrubjay_bot.chat.gateway import Attachment, Event
from scrubjay_bot.delivery.courier import Destination
from scrubjay_bot.importers.chat_messages import Forward


def _own_ids(client: Client, server: discord.Guild | None) -> set[int]:
    # Autocomplete offers the bot's role under the same name as the bot.
    return {own.id for own in (client.user, server and server.self_role) if own}


def _is_direct(message: discord.Message) -> bool:
    return message.channel.type is discord.ChannelType.private


def is_for_us(client: Client, message: discord.Message) -> bool:
    if message.author.bot or message.is_system():
        return False
    if _is_direct(message):
        return True
    mentioned = {target.id for target in (*message.mentions, *message.role_mentions)}
    return not _own_ids(client, message.guild).isdisjoint({*mentioned, *message.raw_role_mentions})


def may_be_for_us(client: Client, message: discord.Message) -> bool:
    """By a person, in the server, and to nobody in particular."""
    to_others = message.mentions or message.role_mentions
    ours = message.guild is not None and message.guild.id == client.settings.discord_server
    return ours and not (
        message.author.bot or message.is_system() or to_others or message.attachments
    )


def words_of(message: discord.Message) -> str:
    """A forum post's title often holds its question."""
    thread = message.channel
    if isinstance(thread, discord.Thread) and thread.id == message.id:
        return f"{thread.name}\n{message.content}".strip()
    return message.content


async def from_message(client: Client, message: discord.Message) -> Event:
    names = {user.id: user.display_name for user in message.mentions}
    names |= _names_in(message.guild, message.author)
    names |= dict.fromkeys(_own_ids(client, message.guild), "")
    reference = message.reference if message.type is discord.MessageType.reply else None
    place = await _reply_place(client, message)
    return Event(
        id=str(message.id),
        kind="dm"
        if _is_direct(message)
        else "mention"
        if is_for_us(client, message)
        else "overheard",
        account=str(message.author.id),
        place=place,
        text=request(words_of(message), names).lstrip(",: "),
        named=named(message.content, names),
        in_thread=place.thread not in (None, str(message.id)),
        reply_to=str(reference.message_id) if reference and reference.message_id else None,
        files=tuple(
            Attachment(
                file.filename, file.url, file.size, file.content_type or "", _lasting(file.url)
            )
            for files in (message.attachments, *(s.attachments for s in message.message_snapshots))
            for file in files
        ),
        forwards=forwards_of(plain(s.content, names) for s in message.message_snapshots),
    )


def _lasting(url: str) -> str:
    """Its signature lapses in a day. Discord's apps sign a bare address afresh."""
    return url.partition("?")[0]


def forwards_of(texts: Iterable[str]) -> tuple[Forward, ...]:
    return tuple(Forward(text) for text in texts if text)


async def _reply_place(client: Client, message: discord.Message) -> Destination:
    channel: object = message.channel
    if isinstance(channel, discord.PartialMessageable) and not _is_direct(message):
        try:
            channel = await client.fetch_channel(channel.id)
        except (discord.NotFound, discord.Forbidden):
            return Destination(str(message.channel.id))
    if isinstance(channel, discord.TextChannel) and _may_use_threads(client, channel):
        return Destination(str(channel.id), str(message.id))
    return _place(channel, message.channel.id)


def _may_use_threads(client: Client, channel: discord.TextChannel) -> bool:
    if channel.guild.id != client.settings.discord_server:
        return False
    cached = client.get_channel(channel.id)
    if not isinstance(cached, discord.TextChannel) or not cached.guild.me:
        return True
    # Discord would let the bot start a thread in which it may not write.
    return cached.permissions_for(cached.guild.me).send_messages_in_threads


def _place(channel: object, channel_id: int | None) -> Destination:
    if isinstance(channel, discord.Thread):
        return Destination(str(channel.parent_id), str(channel.id))
    return Destination(str(channel_id))


def _names_in(server: discord.Guild | None, asker: discord.abc.User) -> dict[int, str]:
    """Roles, and the channels that the asker can see."""
    if server is None:
        return {}
    names = {role.id: role.name for role in server.roles}
    if isinstance(asker, discord.Member):
        names |= {c.id: c.name for c in server.channels if c.permissions_for(asker).view_channel}
    return names


def _data(interaction: discord.Interaction) -> dict[str, Any]:
    return cast(dict[str, Any], interaction.data or {})


def control_of(interaction: discord.Interaction) -> Control | None:
    return Control.parse(_data(interaction).get("custom_id", ""))


def from_interaction(client: Client, interaction: discord.Interaction) -> Event | None:
    data = _data(interaction)
    event = Event(
        id=str(interaction.id),
        kind="command",
        account=str(interaction.user.id),
        place=_place(interaction.channel, interaction.channel_id),
        reply_token=interaction.token,
        in_dm=interaction.guild_id is None,
        language=interaction.locale.value.partition("-")[0],
    )
    if control := control_of(interaction):
        return replace(event, kind="click", text=entered(data), action=control.action)
    if interaction.type is not discord.InteractionType.application_command:
        return None
    if data["type"] == discord.AppCommandType.message.value:
        return _shortcut(event, interaction)
    if data["name"] in (QUEUE, HOME):
        return replace(event, text=data["name"])
    names = _names_of(data.get("resolved", {}).get("users", {}).values())
    names |= _names_in(interaction.guild, interaction.user)
    names |= dict.fromkeys(_own_ids(client, interaction.guild), "")
    typed = " ".join(str(option["value"]) for option in data.get("options", ()))
    return replace(event, text=request(typed, names), named=named(typed, names))


def _shortcut(event: Event, interaction: discord.Interaction) -> Event:
    data = _data(interaction)
    message = data["resolved"]["messages"][str(data["target_id"])]
    names = _names_of(message["mentions"]) | _names_in(interaction.guild, interaction.user)
    server = interaction.guild_id or "@me"
    by_bot = message["author"].get("bot") or message.get("webhook_id")
    return replace(
        event,
        kind="shortcut",
        text=plain(message["content"], names),
        url=f"https://discord.com/channels/{server}/{message['channel_id']}/{message['id']}",
        author="" if by_bot else str(message["author"]["id"]),
        forwards=forwards_of(
            plain(snapshot["message"].get("content") or "", names)
            for snapshot in message.get("message_snapshots") or ()
        ),
    )


def _names_of(users: Iterable[dict[str, Any]]) -> dict[int, str]:
    return {int(user["id"]): user.get("global_name") or user["username"] for user in users}
