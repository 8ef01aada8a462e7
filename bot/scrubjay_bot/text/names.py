"""Proper names, as far as capital letters show them."""

import re

from scrubjay_bot.text.terms import content_words

_WORD = re.compile(r"([^\W_]+)(['’]s\b)?")
_OPENS = re.compile(r"(?:^|[.!?:>•|\n])[\s\"'„“(]*$")
_DIGIT_FIRST = re.compile(r"\d[A-Z][a-z]{3}")
_NAMES_NOTHING = re.compile(
    r"OK|[A-Z]{2,}s|(?:Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)days?|January|February|March|April|May"
    r"|June|July|August|September|October|November|December"
)


def names(text: str) -> list[str]:
    """Each run of capitalised words. A sentence's first word counts only as a possessive."""
    words = list(_WORD.finditer(text))
    if len(words) > 3 and not any(word[0][0].islower() for word in words):
        return []
    runs: list[tuple[int, int]] = []
    for word in words:
        opens = _OPENS.search(text[max(word.start() - 6, 0) : word.start()])
        # A product may start with a digit, as 1Password does. A size such as 4GB is no name.
        letters = word[1][1:] if _DIGIT_FIRST.match(word[1]) else word[1]
        if not letters[0].isupper() or not letters.isalpha() or not content_words(word[1]):
            continue
        if _NAMES_NOTHING.fullmatch(word[1]):
            continue
        if runs and text[runs[-1][1] : word.start()] in (" ", "-"):
            runs[-1] = (runs[-1][0], word.end(1))
        elif len(word[1]) > 1 and (word[2] or not opens):
            runs.append(word.span(1))
    return [text[start:end] for start, end in runs]


def is_of_the_calendar(word: str) -> bool:
    """English gives days and months a capital, though they name nobody."""
    return bool(_NAMES_NOTHING.fullmatch(word.capitalize()))


def owners(text: str) -> list[str]:
    """The words with a possessive ending, whatever their case."""
    return [word[1] for word in _WORD.finditer(text) if word[2] and content_words(word[1])]
