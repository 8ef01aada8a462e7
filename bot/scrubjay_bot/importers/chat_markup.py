"""Slack's and Discord's markup as plain text, for a message that is to be kept."""

import re
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from typing import Any

from scrubjay_bot.importers.chat_messages import Forward

# Slack's own notices come from these, and it marks neither as a bot.
SLACK_ITSELF = frozenset({"USLACKBOT", "USLACK"})

Names = Callable[[str], str | None]
"""The name of a person, channel, group or role, by its id."""

_SLACK_TAG = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")
_SLACK_STRUCK = re.compile(r"(?<![\w~/])~(?=[^\s~\d/])([^~\n]{1,500}?)(?<=\S)~(?![\w~])")
_DISCORD_TAG = re.compile(
    r"<(?:(@[!&]?|#)(\d+)|a?(:\w+:)\d+|(https?://[^\s>]+)|t:(\d{1,11})(?::\w)?|(/[\w -]+):\d+)>"
)
# Whoever holds one of these can download the workspace's files.
_FILE_TOKEN = re.compile(r"[?&](?:t|token)=xox[a-z][\w.%-]+|\bxox[a-z]-[\w.%-]{8,}")
_SIGNED = re.compile(r"(https://(?:cdn|media)\.discordapp\.(?:com|net)/[^\s?<>]+)\?[\w=&%.-]*")


def from_slack(text: str, names: Names) -> str:
    def spell_out(tag: re.Match[str]) -> str:
        target, label = tag[1], tag[2]
        if target[0] in "@#":
            return target[0] + (names(target[1:]) or label or "unknown")
        if target.startswith("!subteam^"):
            return label or "@" + (names(target.partition("^")[2]) or "group")
        if target.startswith("!"):
            return label or "@" + target[1:]
        # Slack turns a typed "example.com" or address into a link labelled with what was typed.
        if label and (target == label or target.endswith((f"//{label}", f":{label}"))):
            return label
        return f"{label} ({target})" if label else target

    text = _SLACK_STRUCK.sub(r"~~\1~~", _SLACK_TAG.sub(spell_out, text))
    text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&")
    return _finished(text)


def slack_shares(message: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The attachments that are forwarded messages. The others are previews of links."""
    return [shared for shared in message.get("attachments") or () if shared.get("is_share")]


def slack_forwards(message: Mapping[str, Any], names: Names) -> tuple[Forward, ...]:
    return tuple(
        Forward(
            text,
            names(shared.get("author_id") or "") or shared.get("author_name") or None,
            shared.get("author_id"),
            shared.get("from_url"),
        )
        for shared in slack_shares(message)
        if (text := from_slack(shared.get("text") or "", names))
    )


def from_discord(text: str, names: Names) -> str:
    def spell_out(tag: re.Match[str]) -> str:
        if tag[1]:
            return tag[1][0] + (names(tag[2]) or "unknown")
        if tag[5]:
            return f"{datetime.fromtimestamp(int(tag[5]), UTC):%Y-%m-%d %H:%M} UTC"
        return tag[3] or tag[4] or tag[6]

    return _finished(_DISCORD_TAG.sub(spell_out, text))


def _finished(text: str) -> str:
    """In chat a code fence may share its line with code, which Markdown would drop."""
    text = _SIGNED.sub(r"\1", _FILE_TOKEN.sub("", text))
    return re.sub(r"(?m)^([ \t]*```)(?![\w+-]{0,20}$)", "\\1\n", text).strip()
