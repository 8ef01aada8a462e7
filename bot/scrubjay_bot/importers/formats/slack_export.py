"""A Slack workspace export, zipped or unpacked: listings, and a file for each channel's day."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any

from scrubjay_bot.importers.charsets import decode, storable
from scrubjay_bot.importers.chat_markup import from_slack, slack_forwards
from scrubjay_bot.importers.chat_messages import (
    NO_WORDS,
    NOTICES,
    OWN_TALK,
    Message,
    credited,
    is_own_bot,
)
from scrubjay_bot.importers.errors import Unreadable
from scrubjay_bot.importers.job import File, ImportJob
from scrubjay_bot.translations import stored
from scrubjay_storage.records import Record

DAY = re.compile(r"\d{4}-\d\d-\d\d\.json")

_LARGEST_FILE = 200_000_000
_PRIVATE = "a private channel"
# Private ones last, so that they win where two listings name one folder.
_LISTINGS = {
    "channels.json": None,
    "groups.json": _PRIVATE,
    "mpims.json": "a group direct message",
    "dms.json": "a direct message",
}
_INTEGRATION = re.compile(r"/services/(B\w+)\|([^>]+)>")
_PEOPLE = ("org_users.json", "users.json")
_SAID = {None, "bot_message", "file_share", "file_comment", "me_message", "thread_broadcast"}
_SAID |= {"reply_broadcast", "channel_topic", "channel_purpose", "group_topic", "group_purpose"}


@dataclass
class Export:
    top: dict[str, File] = field(default_factory=dict)
    folders: dict[str, list[File]] = field(default_factory=lambda: defaultdict(list))
    people: list[File] = field(default_factory=list)


@dataclass(frozen=True)
class _Channel:
    id: str
    name: str
    private: str | None


@dataclass(frozen=True)
class _Listings:
    names: dict[str, str]
    own_bots: set[str]
    humans: set[str]


def exports(files: Sequence[File]) -> tuple[list[Export], list[File]]:
    """And the files that belong to none. Enterprise Grid nests an export for each workspace."""
    sources = {file.source: file for file in files}
    roots = {f.path.parent.parent for f in files if DAY.fullmatch(f.path.name)}
    found = {
        root: Export(
            people=[
                sources[source]
                for folder in [*reversed(root.parents), root]
                for name in _PEOPLE
                if (source := str(folder / name)) in sources
            ]
        )
        for root in sorted(roots)
        if any(str(root / name) in sources for name in _LISTINGS)
    }
    rest = []
    for file in files:
        root = (
            next((parent for parent in file.path.parents if parent in found), None)
            if found
            else None
        )
        inside = file.path.relative_to(root).parts if root else ()
        if root and len(inside) > 1:
            found[root].folders[inside[0]].append(file)
        elif root and file.path.suffix == ".json":
            found[root].top[inside[0]] = file
        else:
            rest.append(file)
    return list(found.values()), rest


def read(export: Export, job: ImportJob) -> Iterator[Record]:
    channels: dict[str, _Channel] = {}
    names: dict[str, str] = {}
    bots, humans = set(), set()
    try:
        for file in export.people:
            for user in _items(file):
                names[user["id"]] = _name(user.get("profile") or {}) or _name(user)
                if user.get("is_bot") and is_own_bot(f"{user.get('name')} {names[user['id']]}"):
                    bots.add(user["id"])
                elif not user.get("is_bot"):
                    humans.add(user["id"])
        for listing, private in _LISTINGS.items():
            if listing not in export.top:
                continue
            for given in _items(file := export.top[listing]):
                marked = any(given.get(mark) for mark in ("is_private", "is_im", "is_mpim"))
                name = given.get("name") or given["id"]
                channel = _Channel(given["id"], name, private or (_PRIVATE if marked else None))
                channels[channel.id] = channels[_key(name)] = channel
                names[channel.id] = name
    except Exception as error:
        cause = f"{Unreadable.of(error)}, and the rest of the export cannot be read without it"
        job.skip(file.source, file.origin, Unreadable(cause))
        return

    for folder, files in export.folders.items():
        depth = len(next(iter(export.top.values())).path.parts)
        where = replace(files[0], source="/".join(files[0].path.parts[:depth]))
        listed = channels.get(folder) or channels.get(_key(folder))
        if listed and job.wants(where, listed.id, listed.name, listed.private):
            yield from _channel(files, listed, _Listings(names, bots, humans), job)
            continue
        if not listed and not job.channels:
            cause = "it lies in a Slack export that does not list it as a channel"
            job.skip(where.source, where.origin.rpartition("/")[0], Unreadable(cause))
        job.advance(sum(file.size for file in files))


def _channel(
    files: Sequence[File], channel: _Channel, listings: _Listings, job: ImportJob
) -> Iterator[Record]:
    for file in files:
        try:
            if not DAY.fullmatch(file.path.name):
                raise Unreadable("it lies in a Slack export, but is not a day of messages")
            for given in _items(file):
                try:
                    message = _message(given, channel, listings, job.workspace)
                except (KeyError, TypeError, ValueError, AttributeError, OverflowError):
                    message = stored("damaged messages in {0}", file.source)
                if isinstance(message, str):
                    job.left_out[message] += 1
                else:
                    yield replace(message.record(), source=file.source)
        except Exception as error:
            job.skip(file.source, file.origin, Unreadable.of(error))
        job.advance(file.size)


def _message(
    given: dict[str, Any], channel: _Channel, listings: _Listings, workspace: str
) -> Message | str:
    """Or why it is left out."""
    names, bots = listings.names, listings.own_bots
    if given.get("subtype") == "bot_add" and (named := _INTEGRATION.search(given["text"])):
        # In an old export, only this notice names the program.
        names[named[1]] = named[2]
    if given.get("subtype") not in _SAID or given.get("hidden") or given.get("user") == "USLACK":
        return NOTICES
    account = given.get("user") or (given.get("comment") or {}).get("user") or ""
    program = given.get("username") or (given.get("bot_profile") or {}).get("name")
    program = program or names.get(given.get("bot_id") or "")
    # What a person posts through an app carries that app's id too.
    by_app = bool(given.get("bot_id")) and account not in listings.humans
    by_bot = given.get("subtype") == "bot_message" or by_app
    written = given.get("text") or ""
    asks_us = any(f"<@{bot}" in written for bot in bots)
    if account in bots or asks_us or (by_bot and is_own_bot(program or "")):
        return OWN_TALK
    lines = [written]
    # Under a person's message these are previews of links, and not their words.
    if by_bot:
        more = _texts([given.get("blocks"), given.get("attachments")])
        lines = list(dict.fromkeys([written, *more]))
    lines += (f"(file: {f['name']})" for f in given.get("files") or () if f.get("name"))
    text = from_slack("\n".join(filter(None, lines)), names.get)
    forwards = () if by_bot else slack_forwards(given, names.get)
    if not (text or forwards):
        return NO_WORDS
    ts, thread = str(given["ts"]), given.get("thread_ts")
    link = f"{workspace}/archives/{channel.id}/p{ts.replace('.', '')}"
    edited = (given.get("edited") or {}).get("ts")
    message = Message(
        "slack",
        channel.id,
        channel.name,
        ts,
        thread,
        (by_bot and program)
        or names.get(account)
        or _name(given.get("user_profile") or {})
        or None,
        _moment(ts),
        text,
        link if thread in (None, ts) else f"{link}?thread_ts={thread}&cid={channel.id}",
        account=account or None,
        edited_at=edited and _moment(edited),
        outside="other" if by_bot else None,
    )
    return credited(message, forwards, listings.humans.__contains__)


def _texts(node: Any) -> Iterator[str]:
    """The words in a program's blocks and attachments. Rich text repeats the message's own."""
    if isinstance(node, list):
        for item in node:
            yield from _texts(item)
    elif isinstance(node, dict) and node.get("type") not in ("rich_text", "actions"):
        found: list[str] = []
        for key in ("pretext", "title", "value", "text", "fields", "elements", "blocks"):
            found += [node[key]] if isinstance(node.get(key), str) else _texts(node.get(key))
        yield from filter(None, found or [node.get("fallback", "")])


def _items(file: File) -> list[Any]:
    items = json.loads(decode(file.read(_LARGEST_FILE)))
    if items is not None and not isinstance(items, list):
        raise Unreadable("it is not a list, as Slack writes")
    return items or []


def _name(profile: dict[str, Any]) -> str:
    return str(profile.get("real_name") or profile.get("display_name") or profile.get("name") or "")


def _key(name: str) -> str:
    return "#" + storable(name).casefold()


def _moment(ts: str) -> datetime:
    return datetime.fromtimestamp(float(ts), UTC)
