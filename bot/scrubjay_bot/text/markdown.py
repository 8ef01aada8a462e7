"""Markdown as a person would read it aloud. Every pattern is bounded, as the input is anyone's."""

import html
import re

_CODE = re.compile(r"(`{1,3})([^`]{1,600})\1")
_COMMENT = re.compile(r"<!--.{0,600}?-->", re.DOTALL)
_TARGET = r"\((?:[^()\n]|\([^()\n]{0,100}\)){0,600}+(?:\)|$)"
_IMAGE = re.compile(rf"!\[([^\[\]]{{0,300}})\]{_TARGET}")
_LINK = re.compile(rf"\[((?:[^\[\]]|\[[^\[\]]{{0,100}}\]){{0,300}}+)\]{_TARGET}")
_REFERENCE = re.compile(r"(?<!\w)\[([^\[\]]{1,300})\]\[[^\[\]]{0,100}\]")
_AUTOLINK = re.compile(r"<(?:mailto:)?(https?://[^\s<>]{1,600}|[\w.+-]{1,64}@[\w.-]{1,255})>")
# Only real elements: "<your name>" and "List<int>" are content.
_TAG = re.compile(
    r"</?(a|b|i|u|p|s|br|hr|em|strong|span|div|img|iframe|sub|sup|code|pre|kbd|mark|small|font"
    r"|center|details|summary|table|thead|tbody|tr|td|th|ul|ol|li|h[1-6]|blockquote|video|figure)"
    r"(?:\s[^<>]{0,600})?/?>",
    re.IGNORECASE,
)
_BREAKING_TAGS = frozenset({"br", "p", "div", "li", "td", "th", "tr"})
# Struck-out text keeps its marks: without them it would read as if it still held.
_EMPHASIS = re.compile(r"(?<![\w*\\])(\*{1,3}|_{1,3})(?=[^\s*_])(.{0,500}?[^\s\\])\1(?![\w*])")
_NESTED_EMPHASIS = re.compile(r"(?<=\S)\*\*(?!\w)|(?<!\w)\*\*(?=\S)")
_LINE_MARK = re.compile(
    r"^[ \t]{0,12}(?:#{1,6} +|(?:> ?){1,8}|(?:```|~~~)[\w-]{0,20}$)", re.MULTILINE
)
_BULLET = re.compile(r"^([ \t]{0,12})[-*+] +(?:\[([ xX])\] )?", re.MULTILINE)
_MARKS = {None: "•", " ": "☐", "x": "☑", "X": "☑"}
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
_ENTITY = re.compile(r"&#?\w{2,8};")
_ADDRESS = re.compile(r"https?://(?:www\.)?([^\s/]{1,100})\S*")
_STRUCK = re.compile(r"(?<![~\\])~~(?![\s~])(?:\\~|[^~\n]|~(?!~)|\n(?![ \t]*\n))++(?<!\s)~~")
_STRIKE_TAG = re.compile(
    r"<(s|del|strike)(?:\s[^<>]{0,200})?>\s*+((?:(?!</?\1\b).){1,5000}+)</\1>", re.I | re.S
)
_TABLE_RULE = frozenset("|-: ")


def readable(quote: str) -> str:
    """The same words without link syntax, emphasis marks or HTML tags. Code stays as it is."""
    codes: list[str] = []

    def set_aside(code: re.Match[str]) -> str:
        codes.append(
            code[2].partition("\n")[2] if len(code[1]) == 3 and "\n" in code[2] else code[2]
        )
        return "\0"

    text = _CODE.sub(set_aside, quote.replace("\0", ""))
    # Numbered, because a comment or a link's target may take a piece of code away with it.
    first, *rest = text.split("\0")
    text = first + "".join(f"\0{number}\0{part}" for number, part in enumerate(rest))
    text = _COMMENT.sub("", text)
    text = _REFERENCE.sub(r"\1", _LINK.sub(r"\1", _IMAGE.sub(r"\1", text)))
    text = _AUTOLINK.sub(r"\1", text)
    text = _STRIKE_TAG.sub(lambda tag: f"~~{tag[2].rstrip()}~~", text)
    text = _TAG.sub(_in_place_of, text)
    text = _BULLET.sub(lambda item: f"{item[1]}{_MARKS[item[2]]} ", _LINE_MARK.sub("", text))
    text = _EMPHASIS.sub(r"\2", _NESTED_EMPHASIS.sub("", _EMPHASIS.sub(r"\2", text)))
    text = _ENTITY.sub(lambda entity: html.unescape(entity[0]), _ESCAPE.sub(r"\1", text))
    text = "\n".join(filter(None, map(_tidy, text.split("\n"))))
    return re.sub(r"\0(\d+)\0", lambda mark: codes[int(mark[1])].strip("\n"), text)


def plain(text: str) -> str:
    """One line for the models: what still holds, with each web address cut down to its host."""
    return " ".join(_ADDRESS.sub(r"\1", readable(without_struck(text))).split())


def struck_spans(text: str, start: int = 0, end: int | None = None) -> list[tuple[int, int]]:
    """In order, and none inside another."""
    end = len(text) if end is None else end
    spans: list[tuple[int, int]] = []
    for first, last in sorted(
        m.span() for p in (_STRUCK, _STRIKE_TAG) for m in p.finditer(text, start, end)
    ):
        if not spans or first >= spans[-1][1]:
            spans.append((first, last))
    return spans


def without_struck(text: str) -> str:
    return _STRUCK.sub("", _STRIKE_TAG.sub("", text))


def _in_place_of(tag: re.Match[str]) -> str:
    return "^" if tag[0].lower() == "<sup>" else " " * (tag[1].lower() in _BREAKING_TAGS)


def _tidy(line: str) -> str:
    words = " ".join(line.split())
    if words.startswith("|"):
        return "" if set(words) <= _TABLE_RULE else words.strip("| ")
    return words
