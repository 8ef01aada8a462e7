"""Finds characters that could make an approver read something other than what is stored."""

import json
import re
import unicodedata
from collections.abc import Iterator

# Controls, lone surrogates, annotation marks and Unicode's default-ignorable code points.
_INVISIBLE = (
    r"[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\xad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f"
    r"\u200b-\u200f\u202a-\u202e\u2060-\u206f\u3164\ud800-\udfff\ufe00-\ufe0f\ufeff\uffa0"
    r"\ufff0-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e0fff]"
)
# Whole blocks, so that emoji newer than Python's Unicode tables pass too.
_EMOJI = (
    r"[\xa9\xae\u203c\u2049\u2122\u2139\u2194-\u21aa\u231a-\u23ff\u24c2\u25aa-\u27bf\u2934\u2935"
    r"\u2b05-\u2b55\u3030\u303d\u3297\u3299\U0001f000-\U0001faff]"
)
_IDEOGRAPH = r"[\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]"
_RIGHT_TO_LEFT = r"[\u0590-\u061b\u061d-\u08ff\ufb1d-\ufdff\ufe70-\ufefc\U0001e900-\U0001e95f]"
# Hebrew to Sinhala, then Myanmar, Khmer and Mongolian: scripts whose letters change as they join.
_JOINING = r"[\u0590-\u061b\u061d-\u0dff\u1000-\u109f\u1780-\u17b3\u17b6-\u17ff\u1820-\u18aa]"
_UNSPACED = r"[\u0e00-\u0eff\u1000-\u109f\u1780-\u17b3\u17b6-\u17ff]"
_FLAGS = "|".join(
    "".join(chr(0xE0000 + ord(letter)) for letter in region)
    for region in ("gbeng", "gbsct", "gbwls")
)

_SUSPECT = re.compile(_INVISIBLE)
_UNSEEN = re.compile(rf"{_INVISIBLE}|[^\S \n]")
_HAS_RIGHT_TO_LEFT = re.compile(_RIGHT_TO_LEFT)
_DIRECTION_MARK = re.compile(rf"(?<!{_INVISIBLE})[\u200e\u200f\u061c]")
# Each use leans on a visible neighbour, so a run, which could carry a message, never passes.
_ORDINARY = re.compile(
    "|".join(
        (
            rf"(?<=\U0001f3f4)(?:{_FLAGS})\U000e007f",
            rf"(?<={_EMOJI})(?:\ufe0f?\u200d(?={_EMOJI})|[\ufe0e\ufe0f])",
            r"(?<=[0-9#*])\ufe0f(?=\u20e3)",
            rf"(?<={_IDEOGRAPH})[\ufe00-\ufe02\U000e0100-\U000e01ef]",
            r"(?<=[\u1000-\u109f\u2200-\u22ff\u2a00-\u2aff\u3001\u3002\uff01-\uff1f])[\ufe00\ufe01]",
            r"(?<=[\u1820-\u18aa])(?:[\u180b-\u180d\u180f]\u180e?|\u180e)",
            rf"(?<={_JOINING})[\u200c\u200d]",
            rf"(?<!{_INVISIBLE})[\u200c\u200d](?={_JOINING})",
            r"(?<=[\u0591-\u05ea])\u034f",
            rf"(?<={_UNSPACED})\u200b",
            rf"(?<=[\w\u0300-\u036f\u0900-\u0dff])(?<!{_INVISIBLE})\xad(?=\w)",
        )
    )
)


def hidden_character(text: str) -> str | None:
    """Describes the first character that could hide or reorder text, counting from 1."""
    at = next(_hidden_at(text), None)
    return None if at is None else f"U+{ord(text[at]):04X} {_name(text[at])} at character {at + 1}"


def without_hidden(text: str) -> str:
    """For words that whoever passes them on cannot edit."""
    # Taking one out can change what its neighbour leans on.
    while hidden := set(_hidden_at(text)):
        text = "".join(character for at, character in enumerate(text) if at not in hidden)
    return text


def spelled_out(text: str) -> str:
    """With whatever cannot be seen, ordinary or not, written as JSON would escape it."""
    return _UNSEEN.sub(lambda found: json.dumps(found[0])[1:-1], text)


def _hidden_at(text: str) -> Iterator[int]:
    # Direction marks are ordinary only where there are two directions to tell apart.
    two_directions = bool(_HAS_RIGHT_TO_LEFT.search(text))
    position = 0
    while suspect := _SUSPECT.search(text, position):
        at = suspect.start()
        use = _ORDINARY.match(text, at)
        if not use and two_directions:
            use = _DIRECTION_MARK.match(text, at)
        if not use:
            yield at
        position = use.end() if use else at + 1


def _name(character: str) -> str:
    kind = "CONTROL" if unicodedata.category(character) == "Cc" else "INVISIBLE"
    return unicodedata.name(character, f"{kind} CHARACTER")
