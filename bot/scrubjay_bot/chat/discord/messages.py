"""Sending: posts, edits, threads and replies to interactions."""

import asyncio
import re
from typing import Any

import discord
from discord.http import Route

from scrubjay_bot.chat.discord.client import Client
from scrubjay_bot.chat.discord.controls import first_id, marked
from scrubjay_bot.chat.discord.errors import THREAD_EXISTS, UNKNOWN_WEBHOOK, is_permanent
from scrubjay_bot.chat.discord.markup import shorten
from scrubjay_bot.chat.gateway import Event
from scrubjay_bot.delivery.courier import DeliveryError, Destination, Message

_NO_PREVIEWS = discord.MessageFlags(suppress_embeds=True).value
_EPHEMERAL = discord.MessageFlags(ephemeral=True).value
_LOADING = discord.MessageFlags(loading=True).value
_LONGEST_THREAD_NAME = 100
_RECENT = 100
# Together a little over the three seconds in which an interaction can be acknowledged.
_ACKNOWLEDGEMENT_PAUSES = (0.1, 0.4, 1.0, 2.0)


def _body(message: Message, flags: int = 0) -> dict[str, Any]:
    return {**message, "allowed_mentions": {"parse": []}, "flags": _NO_PREVIEWS | flags}


def _snowflake(text: str) -> str:
    if not (text.isascii() and text.isdecimal()):
        raise DeliveryError("Discord: an id must be a number", permanent=True)
    return text


async def open_dm(client: Client, account: str) -> Destination:
    return Destination(str((await client.http.start_private_message(_snowflake(account)))["id"]))


async def post(
    client: Client, place: Destination, message: Message, key: str, maybe_sent: bool
) -> str:
    channel = _snowflake(place.thread or place.channel)
    body = _body(message) | {"nonce": key, "enforce_nonce": True}
    # A nonce holds for a few minutes and is not kept in history, but a control's id is.
    # A message without controls has nowhere to carry a mark, and equal words prove nothing: two
    # questions can have the same answer. After those minutes it is sent again rather than lost.
    if rows := message.get("components"):
        body["components"] = marked(rows, key)
        if maybe_sent and (earlier := await _find(client, channel, body)):
            return earlier
    route = Route("POST", "/channels/{channel_id}/messages", channel_id=channel)
    try:
        return str((await client.http.request(route, json=body))["id"])
    except discord.NotFound:
        # A matter that was dealt with privately has no thread yet when its outcome comes.
        if not (place.thread and await start_thread(client, place, "")):
            raise
    return str((await client.http.request(route, json=body))["id"])


async def _find(client: Client, channel: str, body: Message) -> str | None:
    for sent in await client.http.logs_from(channel, _RECENT):
        ours = client.user is not None and int(sent["author"]["id"]) == client.user.id
        if ours and first_id(sent) == first_id(body):
            return str(sent["id"])
    return None


async def edit(client: Client, place: Destination, message_id: str, message: Message) -> None:
    route = Route(
        "PATCH",
        "/channels/{channel_id}/messages/{message_id}",
        channel_id=_snowflake(place.thread or place.channel),
        message_id=_snowflake(message_id),
    )
    await client.http.request(route, json=_body(message))


async def start_thread(client: Client, place: Destination, about: str) -> bool:
    """Whether there now is a thread on the message whose id the place gives as its thread's."""
    # A title shows to the whole channel, so it must not spell out a hidden channel's name.
    title = " ".join(re.sub(r"#\S+", "…", about).split()) or "Scrubjay"
    route = Route(
        "POST",
        "/channels/{channel_id}/messages/{message_id}/threads",
        channel_id=place.channel,
        message_id=place.thread,
    )
    try:
        await client.http.request(route, json={"name": shorten(title, _LONGEST_THREAD_NAME)})
    except discord.HTTPException as error:
        if not is_permanent(error):
            raise
        # A forum post's first message has its thread from the start, and is refused differently.
        return error.code == THREAD_EXISTS or await _exists(client, place.thread or "")
    return True


async def _exists(client: Client, channel: str) -> bool:
    try:
        await client.http.get_channel(channel)
    except (discord.NotFound, discord.Forbidden):
        return False
    return True


async def follow_up(client: Client, event: Event, message: Message, maybe_sent: bool) -> bool:
    """Reply to an interaction, for its person's eyes only. False if its token is of no use."""
    path = "/webhooks/{webhook_id}/{webhook_token}"
    original = path + "/messages/@original"
    webhook: dict[str, Any] = {
        "webhook_id": client.application_id,
        "webhook_token": event.reply_token,
    }
    pauses = iter(_ACKNOWLEDGEMENT_PAUSES)
    while True:
        try:
            # A command's first reply takes the place of "thinking…". Only that one can be read
            # back: follow-ups take no nonce and cannot be listed.
            if event.kind != "click":
                first = await client.http.request(Route("GET", original, **webhook))
                if first["flags"] & _LOADING:
                    route = Route("PATCH", original, **webhook)
                    await client.http.request(route, json=_body(message))
                    return True
                if maybe_sent and first["content"] == message["content"].strip():
                    return True
            route = Route("POST", path, **webhook)
            await client.http.request(route, json=_body(message, _EPHEMERAL))
        except discord.HTTPException as error:
            if not is_permanent(error):
                raise
            # An event is stored before it is acknowledged, so a quick reply can arrive first.
            pause = next(pauses, None) if error.code == UNKNOWN_WEBHOOK else None
            if pause is None:
                return False
            await asyncio.sleep(pause)
        else:
            return True
