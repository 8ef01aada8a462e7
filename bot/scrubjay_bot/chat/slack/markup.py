"""Between plain text and the markup of Slack's `text` fields."""

import re
from collections.abc import Callable

from scrubjay_bot.chat.gateway import ABOUT_A_PERSON
from scrubjay_bot.importers.chat_markup import from_slack

_TAG = re.compile(r"<([^<>|]+)(?:\|([^<>]*))?>")


def escape(text: str) -> str:
    return text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")


def mentions(text: str, account: str) -> bool:
    return any(tag[1] == f"@{account}" for tag in _TAG.finditer(text))


def plain(text: str, bot: str, name_of: Callable[[str], str]) -> str:
    """What the person typed, without their mention of the bot."""
    text = re.sub(rf"<@{re.escape(bot)}(?:\|[^<>]*)?>[,:]? *", "", text)
    if ABOUT_A_PERSON.match(text):
        text = _TAG.sub(lambda tag: tag[1] if tag[1].startswith("@") else tag[0], text)
    return as_read(text, name_of)


def as_read(text: str, name_of: Callable[[str], str]) -> str:
    """A message's words, with mentions as names."""
    return from_slack(text, lambda id_: name_of(id_) if id_.startswith(("U", "W")) else None)
