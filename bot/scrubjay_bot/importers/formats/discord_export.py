"""A channel as DiscordChatExporter writes it in JSON, read as a stream."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

import ijson

from scrubjay_bot.importers import metadata
from scrubjay_bot.importers.charsets import Utf8Stream
from scrubjay_bot.importers.chat_markup import from_discord
from scrubjay_bot.importers.chat_messages import (
    NO_WORDS,
    NOTICES,
    OWN_TALK,
    Forward,
    Message,
    credited,
    is_own_bot,
)
from scrubjay_bot.importers.errors import Unreadable
from scrubjay_bot.importers.formats import slack_export
from scrubjay_bot.importers.job import File, ImportJob
from scrubjay_bot.translations import stored
from scrubjay_storage.records import Record

_PRIVATE = {
    "DirectTextChat": "a direct message",
    "DirectGroupTextChat": "a group direct message",
    "GuildPrivateThread": "a private thread",
}
# The exporter writes a number for a type that it has no name for: these are commands' replies.
_SAID = {"Default", "Reply", "0", "19", "20", "23"}
_UNMARKED = stored(
    "A Discord export does not say which channels only some roles could read. "
    "Check that everyone in this scope may see those that were imported."
)


def read(file: File, job: ImportJob) -> Iterator[Record]:
    guild, channel = _header(file, "guild"), _header(file, "channel")
    if not (guild and channel):
        if slack_export.DAY.fullmatch(file.path.name):
            raise Unreadable("if it is from Slack, import the whole export, with its channels.json")
        raise Unreadable("it is JSON, but not from DiscordChatExporter")
    kind = str(channel.get("type"))
    private = _PRIVATE.get(kind)
    if str(guild["id"]) == "0" or not kind.startswith("Guild"):
        private = private or "not marked as a server's channel"
    if not job.wants(file, str(channel["id"]), channel["name"], private):
        return
    if not private:
        job.notes.add(_UNMARKED)
    with file.open() as stream:
        text = Utf8Stream(stream)
        for given in ijson.items(text, "messages.item"):
            try:
                message = _message(given, str(guild["id"]), channel)
            except (KeyError, TypeError, ValueError, AttributeError):
                message = stored("damaged messages in {0}", file.source)
            if isinstance(message, str):
                job.left_out[message] += 1
            else:
                yield replace(message.record(), source=file.source)
            job.progress(job.done + stream.tell(), job.total)


def private_leftover(file: File) -> bool:
    """A direct message in the exporter's other formats, or a file downloaded with one."""
    pattern = r"(?:^|/)Direct Messages - [^/]*\[\d{15,}\][^/]*(?:_Files/.*|(?<!\.json))$"
    return bool(re.search(pattern, file.source))


def _header(file: File, key: str) -> dict[str, Any] | None:
    with file.open() as stream, suppress(StopIteration):
        found = next(ijson.items(Utf8Stream(stream), key))
        return found if isinstance(found, dict) and {"id", "name"} <= found.keys() else None
    return None


def _message(given: dict[str, Any], guild: str, channel: dict[str, Any]) -> Message | str:
    """Or why it is left out."""
    if str(given.get("type", "Default")) not in _SAID:
        return NOTICES
    author, mentioned = given["author"], given.get("mentions") or []
    if any(user.get("isBot") and is_own_bot(user["name"]) for user in [author, *mentioned]):
        return OWN_TALK
    names = {str(user["id"]): _name(user) for user in mentioned}
    lines = [given.get("content")]
    # Under a person's message an embed is the preview of a link, and not their words.
    for embed in given.get("embeds") or () if author.get("isBot") else ():
        fields = (f"{field['name']}: {field['value']}" for field in embed.get("fields") or ())
        lines += [embed.get("title"), embed.get("description"), *fields]
    lines += (f"(file: {attached['fileName']})" for attached in given.get("attachments") or ())
    text = from_discord("\n".join(filter(None, lines)), names.get)
    forwarded = from_discord((given.get("forwardedMessage") or {}).get("content") or "", names.get)
    if not (text or forwarded):
        return NO_WORDS
    if not (at := metadata.date(given["timestamp"])):
        raise ValueError("no date")
    id_, in_thread = str(channel["id"]), "Thread" in str(channel.get("type"))
    parent = channel.get("category") if in_thread else None
    replied = None if forwarded else (given.get("reference") or {}).get("messageId")
    message = Message(
        "discord",
        id_,
        f"{parent} > {channel['name']}" if parent else channel["name"],
        str(given["id"]),
        id_ if in_thread else None,
        _name(author),
        at,
        text,
        f"https://discord.com/channels/{'@me' if guild == '0' else guild}/{id_}/{given['id']}",
        account=str(author["id"]),
        edited_at=metadata.date(given.get("timestampEdited") or ""),
        reply_to=replied and str(replied),
        outside="other" if author.get("isBot") else None,
    )
    return credited(message, [Forward(forwarded)] if forwarded else [], lambda _: False)


def _name(user: dict[str, Any]) -> str:
    return str(user.get("nickname") or user["name"])
