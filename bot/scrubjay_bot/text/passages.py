"""Cuts a text into passages, each short enough to be quoted whole."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise, zip_longest

from scrubjay_bot.answer import LONGEST_QUOTE
from scrubjay_bot.text.blocks import Block, Kind, blocks, without_label
from scrubjay_bot.text.markdown import plain, struck_spans
from scrubjay_bot.text.sentences import sentences
from scrubjay_bot.text.terms import indexed_terms
from scrubjay_storage.search import Piece

_LONGEST_HEADING = 120
_LONGEST_LEAD = 200
_LONGEST_OVERLAP = 250
_LONGEST_HEADER = 80
_PICTURE = re.compile(r"!\[\]\([^()]*\)|<img [^<>]*>")
_CELL_BORDER = re.compile(r"(?<!\\)\|")


@dataclass(frozen=True)
class PassageContext:
    """What the models read for a passage. It is stored as three lines."""

    heading: str
    lead: str
    """What the passage follows on from: a list's introduction, a table's caption, a question."""
    body: str

    @classmethod
    def parse(cls, stored: str) -> "PassageContext":
        heading, lead, body = ["", "", *stored.split("\n", 2)][-3:]
        return cls(heading, lead, body)

    def __str__(self) -> str:
        return f"{self.heading}\n{self.lead}\n{self.body}"


@dataclass(frozen=True, slots=True)
class _Span:
    start: int
    end: int
    heading: str
    lead: str
    speaker: str | None
    headers: tuple[str, ...] = ()
    is_heading: bool = False


def cut(text: str, title: str) -> list[Piece]:
    spans = list(_spans(text, plain(title[:_LONGEST_HEADING])))
    if all(span.is_heading for span in spans):
        spans = list(_bare_spans(text, title))
    pieces, line, counted = [], 1, 0
    for span in _outside_strikes(text, spans):
        line += text.count("\n", counted, span.start)
        counted = span.start
        quote = text[span.start : span.end]
        if span.headers:
            body = as_fields(span.headers, quote)
        else:
            body = plain(without_label(quote) if span.speaker else quote)
        if not any(map(str.isalnum, body)):
            continue
        context = PassageContext(span.heading, span.lead, _said(span.speaker, body))
        found = indexed_terms(str(context))
        if span.speaker:
            # A turn is so short that a heading would make a whole conversation embed alike.
            context = replace(context, heading="")
        piece = Piece(span.start, span.end, line, span.heading, span.speaker, str(context), found)
        pieces.append(replace(piece, place={"headers": span.headers}) if span.headers else piece)
    return pieces


def _outside_strikes(text: str, spans: Sequence[_Span]) -> Iterator[_Span]:
    """A passage neither starts nor ends within struck text, which would then read as current."""
    struck = [(0, 0), *struck_spans(text)]
    for span in spans:
        start, end = span.start, span.end
        start = max(start, struck[bisect(struck, (start, 0)) - 1][1]) if start else 0
        opened, closed = struck[bisect(struck, (end, 0)) - 1]
        quote = text[start : opened if closed > end else end]
        if quote.strip():
            end = start + len(quote.rstrip())
            yield replace(span, start=end - len(quote.strip()), end=end)


def as_fields(headers: Sequence[str], row: str) -> str:
    """A Markdown table's row as "Name: Ada; Desk: 12"."""
    named = zip_longest(headers, _cells(row), fillvalue="")
    return "; ".join(f"{name}: {cell}" if name else cell for name, cell in named if cell)


def _cells(row: str) -> list[str]:
    return [plain(cell) for cell in _CELL_BORDER.split(row.removeprefix("|").removesuffix("|"))]


def _bare_spans(text: str, title: str) -> Iterator[_Span]:
    """For a note that is all headings, or a statement that looks like one: "# of seats: 12"."""
    whole = Block(Kind.PROSE, len(text) - len(text.lstrip()), len(text.rstrip()))
    for block in blocks(text) if title else [whole]:
        for start, end in _windows(text, block):
            yield _Span(start, end, "", "", None)


def _said(speaker: str | None, words: str) -> str:
    return f"{speaker}: {words}" if speaker else words


def _spans(text: str, title: str) -> Iterator[_Span]:
    """Neighbouring blocks of one section are joined while they fit; long blocks are split.

    A turn stands alone, and so do a row under headers and a heading with no words under it.
    """
    path: dict[int, str] = {}
    heading, lead = title, ""
    held: _Span | None = None
    previous: Block | None = None
    headers: tuple[str, ...] = ()
    bare: _Span | None = None
    end_mark = Block(Kind.PROSE, len(text), len(text))
    for block, following in pairwise(chain(blocks(text), [end_mark])):
        if block.kind is not Kind.ROW:
            headers = ()
        if block.kind is Kind.HEADING:
            if bare and block.level <= max(path):
                yield bare
            if held:
                yield held
            path = {level: name for level, name in path.items() if level < block.level}
            end = min(block.end, block.start + LONGEST_QUOTE)
            bare = _Span(block.start, end, _heading(title, path), "", None, is_heading=True)
            path[block.level] = plain(text[block.start : block.end][:400])[:_LONGEST_HEADING]
            heading = _heading(title, path)
            held, previous, lead = None, None, ""
            continue
        if bare and not _PICTURE.fullmatch(text, block.start, block.end):
            bare = None
        elif bare:
            continue
        lead = _lead(text, block, previous, lead)
        previous = block
        heads_rows = following.kind is Kind.ROW and not following.names_columns
        if block.names_columns and heads_rows:
            row = text[block.start : block.end][: 4 * LONGEST_QUOTE]
            headers = tuple(name[:_LONGEST_HEADER] for name in _cells(row))
            continue
        if held and not headers and _joins(text, held, block):
            held = replace(held, end=block.end)
            continue
        column = 0
        for start, end in _windows(text, block):
            if held:
                yield held
            # The rest of a long row starts in a later column.
            width = len(_cells(text[start:end])) if headers else 0
            held = _Span(start, end, heading, lead, block.speaker, headers[column : column + width])
            column += width - 1
    yield from filter(None, [held, bare])


def _heading(title: str, path: dict[int, str]) -> str:
    names = [title, *path.values()]
    unique = {name.casefold(): name for name in names if name}
    return " > ".join(unique.values())[-2 * _LONGEST_HEADING :]


def _joins(text: str, held: _Span, block: Block) -> bool:
    if held.speaker or block.speaker or held.headers:
        return False
    introduces = block.kind is Kind.PROSE and text[block.end - 1] == ":"
    fits = block.end - held.start <= LONGEST_QUOTE // (2 if introduces else 1)
    return fits and "<!--" not in text[held.end : block.start]


def _lead(text: str, block: Block, previous: Block | None, lead: str) -> str:
    if previous is None or block.kind is Kind.PROSE:
        return ""
    before = text[max(previous.start, previous.end - LONGEST_QUOTE) : previous.end]
    if block.kind is Kind.TURN:
        asked = _ending(plain(without_label(before)))
        return _said(previous.speaker, asked) if "?" in asked else ""
    if previous.kind is Kind.PROSE:
        return _ending(plain(before))
    return lead if block.kind is previous.kind else ""


def _ending(words: str) -> str:
    """As many of the last sentences as make a short lead."""
    for start, _ in sentences(words, 0, len(words)):
        if len(words) - start <= _LONGEST_LEAD:
            return words[start:]
    return words[-_LONGEST_LEAD:].partition(" ")[2]


def _windows(text: str, block: Block) -> Iterator[tuple[int, int]]:
    """Runs of whole sentences. Each repeats the last of the one before, which it may refer to."""
    if block.end - block.start <= LONGEST_QUOTE:
        if block.start < block.end:
            yield block.start, block.end
        return
    first = last_start = last_end = block.start
    for start, end in _short_sentences(text, block):
        if end - first > LONGEST_QUOTE:
            yield first, last_end
            repeats = last_end - last_start <= _LONGEST_OVERLAP and last_start > first
            repeats &= block.kind is not Kind.ROW
            first = last_start if repeats and end - last_start <= LONGEST_QUOTE else start
        last_start, last_end = start, end
    yield first, last_end


def _short_sentences(text: str, block: Block) -> Iterator[tuple[int, int]]:
    for start, end in sentences(text, block.start, block.end):
        while end - start > LONGEST_QUOTE:
            window = text[start : start + LONGEST_QUOTE]
            breaks = (window.rfind(mark, LONGEST_QUOTE // 2) for mark in ("\n", "; ", ", ", " "))
            length = next((found + 1 for found in breaks if found > 0), LONGEST_QUOTE)
            yield start, start + len(window[:length].rstrip())
            start += length
            while start < end and text[start].isspace():
                start += 1
        if start < end:
            yield start, end
