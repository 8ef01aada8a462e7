"""A message as frames, in which its dates, mentions and free text are blanks."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from zoneinfo import available_timezones

from scrubjay_bot.chat.gateway import Mention
from scrubjay_bot.text.function_words import CZECH, ENGLISH, POLISH
from scrubjay_bot.text.times import is_when
from scrubjay_bot.text.words import fold

_LONGEST_FRAME = 14
_LONGEST_LEAD = 7
_LONGEST_WHEN = 4
_FILLERS = {"{when}": "5", "{person}": "Kim", "{channel}": "#x", "{zone}": "UTC", "{text}": ""}
# A dash beside a digit joins two dates or times, unless it is one of an ISO date's.
_TOKEN = re.compile(
    r"\d{4}-\d\d-\d\d[\w:+]*|(?:\w|(?<=\w)['’./:](?=\w)|(?<=\D)-(?=\D)|(?<=\d)\.)+|(?<=\S)[-–—](?=\S)|[-–^☝👆⬆]"
)
_BLANK = re.compile(r"\{\w+\}")
FUNCTION_WORDS = ENGLISH | POLISH | CZECH


@dataclass(frozen=True)
class _Token:
    start: int
    end: int
    word: str
    """Or the name of a blank."""
    value: str = ""


@dataclass(frozen=True)
class Frame:
    tokens: tuple[_Token, ...]

    @cached_property
    def blanks(self) -> tuple[str, ...]:
        return tuple(sorted(t.word for t in self.tokens if t.word in _FILLERS))

    @cached_property
    def spelling(self) -> str:
        return " ".join(re.sub("['’]", "", fold(token.word)) for token in self.tokens)

    @cached_property
    def sentence(self) -> str:
        return " ".join(filter(None, (_FILLERS.get(t.word, t.word) for t in self.tokens)))

    @cached_property
    def before_text(self) -> str:
        return self.spelling.partition("{text}")[0].rstrip().rpartition(" ")[2]

    @cached_property
    def letters(self) -> str:
        return _BLANK.sub("_", self.spelling)

    @property
    def is_bare_date(self) -> bool:
        own = [t.word for t in self.tokens if t.word not in _FILLERS and t.word != "-"]
        return "{when}" in self.blanks and FUNCTION_WORDS.issuperset(own)

    def values(self, blank: str) -> tuple[str, ...]:
        return tuple(token.value for token in self.tokens if token.word == blank)


@cache
def _zones() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones() if "/" in name or name == "UTC"}


def _tokens(text: str, blanks: Sequence[_Token]) -> tuple[_Token, ...]:
    words = (
        _Token(*m.span(), "-" if m[0] in "–—" else m[0].lower())
        for m in _TOKEN.finditer(text)
        if not any(blank.start < m.end() and m.start() < blank.end for blank in blanks)
    )
    return tuple(sorted([*blanks, *words], key=lambda token: token.start))


def _named(text: str, mentions: Sequence[Mention]) -> list[_Token]:
    blanks: list[_Token] = []
    for mention in sorted(mentions, key=lambda mention: -len(mention.shown)):
        blank = "{channel}" if mention.shown.startswith("#") else "{person}"
        for found in re.finditer(re.escape(mention.shown), text):
            if not any(other.start <= found.start() < other.end for other in blanks):
                blanks.append(_Token(*found.span(), blank, mention.id))
                break
    for found in re.finditer(r"\w+(?:/[\w+-]+)*", text[:200]):
        if zone := _zones().get(found[0].lower()):
            blanks.append(_Token(*found.span(), "{zone}", zone))
    return blanks


def _dated(text: str, tokens: Sequence[_Token], leads: Collection[str]) -> tuple[_Token, ...]:
    """With each date or time as one blank. Two in a row are one that the library cannot read."""
    result: list[_Token] = []
    at = 0
    while at < len(tokens):
        sizes = range(min(_LONGEST_WHEN, len(tokens) - at), 0, -1)
        size = next((size for size in sizes if _is_date(tokens[at : at + size], leads)), 0)
        if not size:
            result.append(tokens[at])
        else:
            start = (
                result.pop().start if result and result[-1].word == "{when}" else tokens[at].start
            )
            end = tokens[at + size - 1].end
            result.append(_Token(start, end, "{when}", text[start:end]))
        at += size or 1
    return tuple(result)


def _is_date(tokens: Sequence[_Token], leads: Collection[str]) -> bool:
    """The library skips little words, but those at either end belong to the frame."""
    words = [token.word for token in tokens]
    if any(word in _FILLERS or word == "-" for word in words):
        return False
    if words[-1] in FUNCTION_WORDS and not (words[-1] == "am" and len(words) > 1):
        return False
    if words[0] in leads and is_when(" ".join(words[1:])):
        return False
    return is_when(" ".join(words))


def frames_of(
    text: str, mentions: Sequence[Mention], tails: Collection[int], leads: Collection[str]
) -> Iterator[Frame]:
    """`tails` are how many words may follow free text, and `leads` may stand before a date."""
    plain = _tokens(text, _named(text, mentions))
    short = len(plain) <= 2 * _LONGEST_FRAME
    for tokens in dict.fromkeys([plain, _dated(text, plain, leads) if short else plain]):
        if len(tokens) <= _LONGEST_FRAME:
            yield Frame(tokens)
        for tail in tails:
            stop = len(tokens) - tail
            for lead in range(not tail, min(_LONGEST_LEAD + 1, stop)):
                start = tokens[lead - 1].end if lead else 0
                end = tokens[stop].start if tail else len(text)
                free = _Token(start, end, "{text}", text[start:end].lstrip(",:;.-–— \n").strip())
                yield Frame((*tokens[:lead], free, *tokens[stop:]))


def example_frame(phrase: str) -> Frame:
    return Frame(_tokens(phrase, [_Token(*m.span(), m[0]) for m in _BLANK.finditer(phrase)]))
