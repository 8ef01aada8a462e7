"""Discord's markdown: writing text so that it reads as written, and reading what people type."""

import re
from collections.abc import Mapping
from urllib.parse import quote

from scrubjay_bot.chat.gateway import ABOUT_A_PERSON, Mention

_MARKUP = re.compile(
    r"""
    (?P<url>https?://[^\s<>\[\]*`|\\"]*[^\s<>\[\]*`|\\"'.,:;!?)])
    | [\\*_~`|<\[\]]
    | @(?=everyone|here)
    | :(?=/|[\w+-]+:)       # links of other schemes, and emoji by name
    """,
    re.VERBOSE,
)
_BLOCK_START = re.compile(r"^(\s*)([>#+-])|^(\s*\d+)([.)])(?=\s|$)")
_PLAIN_LABEL = re.compile(r"(?:[^\W_]|[ .,/'#-]|:(?= |\d+$))+")
_TYPED = re.compile(r"<(?:(@!?|@&|#)(\d+)|a?(:\w+:)\d+|(https?://[^\s>]+))>")
_PERSON = re.compile(r"<@!?(\d+)>")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def escape(line: str) -> str:
    """One line, as it must be written at the start of a line."""
    # A backslash inside a bare address would show and break it; angle brackets do neither.
    line = _MARKUP.sub(lambda m: f"<{m[0]}>" if m["url"] else f"\\{m[0]}", well_formed(line))
    return _BLOCK_START.sub(lambda m: f"{m[1] or m[3] or ''}\\{m[2] or m[4]}", line)


def link(label: str, url: str) -> str | None:
    """None unless the address is http or https."""
    if not re.match(r"https?://[^\s/]", url):
        return None
    target = quote(well_formed(url), safe=":/?#@!$&+,;=%")
    if label.strip() and _PLAIN_LABEL.fullmatch(label):
        return f"[{label}](<{target}>)"
    # Discord honours no escapes inside a label, and drops the link if the label holds an emoji.
    return f"{escape(' '.join(label.split()))} ([link](<{target}>))".lstrip()


def plain(typed: str, names: Mapping[int, str]) -> str:
    """What a person typed, with mentions as names. An id named by an empty string is left out."""

    def read(match: re.Match[str]) -> str:
        if not match[1]:
            return match[3] or match[4]
        name = names.get(int(match[2]), "unknown")
        return f"{match[1][0]}{name}" if name else ""

    return well_formed(_TYPED.sub(read, typed)).strip()


def request(typed: str, names: Mapping[int, str]) -> str:
    """`plain` for what is said to the bot. In a command about people, they appear by id."""
    if ABOUT_A_PERSON.match(plain(typed, names).lstrip(",: ")):
        ids = {int(id_): id_ for id_ in _PERSON.findall(typed) if names.get(int(id_)) != ""}
        names = {**names, **ids}
    return plain(typed, names)


def named(typed: str, names: Mapping[int, str]) -> tuple[Mention, ...]:
    tags = (tag for tag in _TYPED.finditer(typed) if tag[1] in ("@", "@!", "#"))
    return tuple(Mention(shown, tag[2]) for tag in tags if (shown := plain(tag[0], names)))


def well_formed(text: str) -> str:
    return _UNSTORABLE.sub("\ufffd", text)


def width(text: str) -> int:
    """Length in UTF-16 units, the strictest way Discord or its apps may count."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def shorten(text: str, limit: int) -> str:
    if width(text) <= limit:
        return text
    return text.encode("utf-16-le")[: 2 * (limit - 1)].decode("utf-16-le", "ignore") + "…"
