"""Sentence boundaries, as offsets."""

import re
from collections.abc import Iterator

from scrubjay_bot.text.markdown import struck_spans

_BOUNDARY = re.compile(r"""[.!?…]["'”’)*_]{0,3}(\s++)(?=["'„“(\[*_]{0,3}+(\w))""")
_LAST_WORD = re.compile(r"[\w.]*$")
_ABBREVIATIONS = frozenset(
    re.findall(
        r"\S+",
        "mr mrs ms dr prof st vs inc no e.g i.e u.s a.m p.m approx"
        " np tzw tj m.in ul ok im św ks gen płk ang nr godz"
        " např tzv tzn resp cca ing mgr č",
    )
)


def sentences(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """What is struck out is never cut, since a piece of it would lose its marks."""
    struck = struck_spans(text, start, end)[::-1]
    for boundary in _BOUNDARY.finditer(text, start, end):
        stop = boundary.start()
        while struck and struck[-1][1] <= stop:
            struck.pop()
        if struck and struck[-1][0] < stop:
            continue
        before = _LAST_WORD.search(text[max(start, stop - 8) : stop])
        word = before[0] if before else ""
        numbers_an_item = word.isdigit() and len(word) == stop - start
        is_initial = len(word) == 1 and word.isupper()
        if text[stop] == "." and (numbers_an_item or is_initial or word.lower() in _ABBREVIATIONS):
            continue
        if not boundary[2].islower():
            yield start, boundary.start(1)
            start = boundary.end(1)
    yield start, end


def clauses(message: str) -> list[str]:
    """The sentences of something typed in chat, where they need not start with a capital."""
    return [part for part in re.split(r"(?<=[\w)]{3}[.!?]) +|(?<=[!?]{2}) +", message) if part]
