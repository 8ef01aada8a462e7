"""Between plain text and the markup of Slack's `text` fields."""

import re

from scrubjay_bot.chat.gateway import ABOUT_A_PERSON, Mention
from scrubjay_bot.importers.chat_markup import Names, from_slack

_TAG = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def mentions(text: str, account: str) -> bool:
    return any(tag[1] == f"@{account}" for tag in _TAG.finditer(text))


def named(text: str, bot: str, names: Names) -> tuple[Mention, ...]:
    tags = (tag for tag in _TAG.finditer(text) if tag[1][0] in "@#" and tag[1][1:] != bot)
    return tuple(Mention(from_slack(tag[0], names), tag[1][1:]) for tag in tags)


def addresses_others(text: str) -> bool:
    return any(tag[1].startswith(("@", "!subteam")) for tag in _TAG.finditer(text))


def plain(text: str, bot: str, names: Names) -> str:
    """What the person typed, without their mention of the bot."""
    text = re.sub(rf"<@{re.escape(bot)}(?:\|[^<>]*)?>[,:]? *", "", text)
    if ABOUT_A_PERSON.match(text):
        text = _TAG.sub(lambda tag: tag[1] if tag[1].startswith("@") else tag[0], text)
    return from_slack(text, names)
