"""Cuts a record into passages: a plain text, the pages or rows of a file, or a chat message."""

import re
from collections.abc import Iterator
from dataclasses import replace

from scrubjay_bot.text.courtesies import strip_courtesies
from scrubjay_bot.text.language import detect
from scrubjay_bot.text.markdown import plain
from scrubjay_bot.text.passages import PassageContext, cut
from scrubjay_bot.text.terms import indexed_terms
from scrubjay_storage.records import Cut, Record
from scrubjay_storage.search import Piece, Place

_LONGEST_GIST = 200
_LONGEST_ROW_LEAD = 80
_QUESTION = re.compile(r"\?(?!\w)")


def cut_record(record: Record) -> Cut:
    if record.said:
        return _message(record)
    return Cut(record, list(_parts(record)) if record.parts else cut(record.text, record.title))


def _parts(record: Record) -> Iterator[Piece]:
    for part in record.parts:
        text, place = record.text[part.start : part.end], part.place or {}
        title = " > ".join(filter(None, [record.title, place.get("sheet")]))
        for piece in cut(text, title):
            if "row" in place and piece.start:
                # The rest of a long row would not say what it is about.
                lead = plain(text[:_LONGEST_ROW_LEAD].rpartition(" ")[0])
                context = str(replace(PassageContext.parse(piece.context), lead=lead))
                piece = replace(piece, context=context, terms=indexed_terms(context))
            within: Place = {**place, **(piece.place or {})}
            start, end = part.start + piece.start, part.start + piece.end
            yield replace(piece, start=start, end=end, line=part.line, place=within or None)


def _message(record: Record) -> Cut:
    """Postgres fills in each passage's lead, from the gists of the messages before it."""
    label = f"{record.author}: " if record.author else ""
    pieces, language = [], detect(record.text)
    for piece in cut(record.text, ""):
        body = label + plain(record.text[piece.start : piece.end])
        found = indexed_terms(f"{record.title} {body}", language)
        context = str(PassageContext("", "", body))
        pieces.append(
            Piece(
                *(piece.start, piece.end, 0, record.title, record.author, context, found),
                place={"channel": record.title},
            )
        )
    words = plain(record.text[: 10 * _LONGEST_GIST])
    short = words if len(words) <= _LONGEST_GIST else words[:_LONGEST_GIST].rpartition(" ")[0]
    gist = {
        "text": label + short,
        "terms": indexed_terms(short, language),
        "asks": bool(_QUESTION.search(short)),
        # With a lead, "Thanks!" would be found by whatever it thanks for.
        "follows": not strip_courtesies(words)[1],
    }
    return Cut(record, pieces, gist)
