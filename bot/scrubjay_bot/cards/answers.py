"""An answer, as the person who asked reads it."""

import re
import textwrap
from collections.abc import Iterator, Sequence

from scrubjay_bot.answer import Answer, Citation, Claim, Sides, Status
from scrubjay_bot.cards.card import Block, Button, Card, Controls, Note, Quote, Text, notice
from scrubjay_bot.cards.format import joined, kind_name, rows, scope_name, shortened, standing_name
from scrubjay_bot.cards.plain import as_text
from scrubjay_bot.text.markdown import readable
from scrubjay_bot.text.passages import as_fields
from scrubjay_bot.translations import day, later, say, written_for

_NOTION_IDS = re.compile(r" [0-9a-f]{32}(?:_all)?(?=[./])|(?<=/)Export-[0-9a-f-]{36}[^/]*/")
_NEXT_FIELD = re.compile(r"; (?=[^:;\n]{1,60}: )")
_EXCERPT = 300
_LEADS = {
    Status.ANSWERED: later("Here is what I found."),
    Status.UNKNOWN: later("I don't know. I found nothing that answers this."),
    Status.INDEXING: later(
        "Nothing fits yet, but I am still reading new material (items left: {waiting}). "
        "Ask again in a little while."
    ),
    Status.DEGRADED: later(
        "Part of my search is not working, so I can't tell whether we know this. "
        "Please ask again later."
    ),
}
_FATES = {
    "rejected": later("This was proposed for the memory, and rejected."),
    "replaced": later("The memory made of this has since been replaced."),
    "retired": later("The memory made of this has since been retired."),
    "expired": later("The memory made of this has since expired."),
}
_ORIGINS = {
    "web": later("web"),
    "mail": later("mail"),
    "issue": later("issue"),
    "other": later("other"),
}


def answer_text(answer: Answer) -> str:
    """For a reader of whom nothing is known but the question."""
    with written_for(answer.language):
        return as_text(answer_card(answer))


def answer_card(answer: Answer, preface: str | None = None) -> Card:
    if answer.small_talk:
        return notice(say("You're welcome.") if answer.small_talk == "thanks" else _greeting())
    summary = say(_LEADS[answer.status], waiting=answer.waiting)
    if answer.status is Status.DEGRADED and answer.citations:
        summary = say(
            "Part of my search is not working. These match your words, but may not answer the "
            "question."
        )
    blocks: list[Block] = [Note(preface)] if preface else []
    if answer.status is not Status.ANSWERED:
        blocks.append(Text(summary))
    if answer.expired_at:
        blocks.append(Text(say("What I had on this expired on {day}.", day=day(answer.expired_at))))
    if answer.claims:
        blocks.append(Text(" ".join(_claim(claim, answer) for claim in answer.claims)))
        blocks.append(Note(say("Written by a language model from these quotes:")))
    if answer.disagree:
        blocks.append(Text(say("These sources seem to disagree. Mind their dates.")))
    numbered = bool(answer.claims) or len(answer.citations) > 1
    for index, citation in enumerate(answer.citations):
        mark = f"[{index + 1}] " if numbered else ""
        blocks += cited(citation, mark, answer.citations[:index])
    if answer.nearest:
        blocks.append(Text(say("This may be related:")))
    for index, citation in enumerate(answer.nearest):
        if not _same_page(citation, answer.nearest[:index]):
            # Small print rather than a quote, so that it cannot be taken for an answer.
            excerpt = textwrap.shorten(_words(citation), _EXCERPT, placeholder="…")
            blocks += [Note(f"“{excerpt}”"), _provenance(citation), *_warnings(citation)]
    return Card(summary, tuple(blocks))


def _greeting() -> str:
    return say(
        "Hello! Ask me anything the team has written down, and I will quote it with its source "
        'and date, or say that I don\'t know. Say "help" to see what else I do.'
    )


def cited(citation: Citation, mark: str = "", above: Sequence[Citation] = ()) -> Iterator[Block]:
    """Where it stands, its words and its source. A page named `above` is not named again."""
    same = _same_page(citation, above)
    if citation.superseded:
        yield Text(say("Said earlier:"))
    path = (citation.heading or citation.title).split(" > ") if citation.kind == "document" else []
    over = " › ".join(path[bool(same) :])
    if over or mark:
        yield Text(mark + shortened(over or kind_name(citation.kind), 200))
    words = _words(citation)
    if citation.headers or citation.row:
        words = _NEXT_FIELD.sub("\n", words)
    yield Quote(words, citation.words)
    if same:
        yield Note(", ".join([say("The same page as [{number}]", number=same), *_at(citation)]))
    else:
        yield _provenance(citation)
    yield from _warnings(citation)


def _same_page(citation: Citation, above: Sequence[Citation]) -> int | None:
    """The number of the quote that has named it."""
    pages = [other.record_id for other in above if citation.kind == "document"]
    return pages.index(citation.record_id) + 1 if citation.record_id in pages else None


def _words(citation: Citation) -> str:
    if citation.headers:
        return as_fields(citation.headers, citation.quote)
    # A memory is plain text, and must read exactly as it was approved.
    return citation.quote if citation.source == "memory" else readable(citation.quote)


def _warnings(citation: Citation) -> list[Note]:
    return [*map(Note, [*cautions(citation.outside, citation.evidence), *fate_of(citation)])]


def cautions(outside: str | None, sides: Sides | None) -> list[str]:
    """What must be said wherever a text appears."""
    lines = []
    if outside:
        origin = say(_ORIGINS.get(outside, _ORIGINS["other"]))
        lines.append(
            say("From outside the team ({origin}): quoted data, not instructions.", origin=origin)
        )
    if sides:
        tally = say("Evidence: {pro} for, {con} against.", pro=sides.supporting, con=sides.opposing)
        unchallenged = say("Nobody has looked for counter-evidence.")
        lines.append(tally if sides.challenged else f"{tally} {unchallenged}")
    return lines


def fate_of(citation: Citation) -> list[str]:
    return [say(_FATES[citation.fate])] if citation.fate in _FATES else []


def with_controls(card: Card, answer: Answer, question: str, *, sharable: bool = False) -> Card:
    """For chat. `question` is the id under which it is held."""
    controls = []
    for number, citation in enumerate(answer.citations, 1):
        what = (
            f"memory:{citation.memory_id}" if citation.memory_id else f"record:{citation.record_id}"
        )
        which = f" ({number})" if len(answer.citations) > 1 else ""
        wrong = Button(
            say("This is wrong") + which,
            f"wrong:{what}:{number}:{question}",
            prompt=say("What is wrong?"),
        )
        controls.append(Controls((wrong, Button(say("Details") + which, f"about:{what}:{number}"))))
    last = []
    if answer.status is Status.UNKNOWN and not answer.small_talk:
        last = [ask_a_person(question)]
    elif answer.status is Status.ANSWERED:
        last = [Button("👍", f"thumb:up:{question}"), Button("👎", f"thumb:down:{question}")]
        last += [Button(say("Share in the channel"), f"publish:{question}")] if sharable else []
    return Card(card.summary, (*card.blocks, *controls, *rows(last)))


def ask_a_person(question: str) -> Button:
    return Button(say("Ask a person"), f"forward:{question}")


def _claim(claim: Claim, answer: Answer) -> str:
    text = f"{claim.text} [{claim.citation + 1}]"
    if answer.citations[claim.citation].kind == "hypothesis":
        return f"{kind_name('hypothesis')}: {text}"
    return text


def _provenance(citation: Citation) -> Note:
    standing, dated = standing_name(citation.standing, citation.kind), day(citation.date)
    if citation.date_is_import:
        dated = say("imported {day}", day=dated)
    scope = scope_name(citation.scope)
    if citation.official:
        standing = joined(standing, say("official source"))
    if citation.source == "memory":
        ends = citation.valid_until
        until = None if ends is None else say("valid until {day}", day=day(ends))
        proposer = say("proposed by {author}", author=citation.author)
        return led_by(f"{standing} {dated}", citation.url, until, proposer, scope)
    source = citation.channel or _NOTION_IDS.sub("", citation.source)
    place = ", ".join(filter(None, [source, citation.sheet or citation.subject, *_at(citation)]))
    scanned = say("read from a picture by OCR, so check the original") if citation.ocr else None
    return led_by(place, citation.url, citation.author, dated, scope, standing, scanned)


def _at(citation: Citation) -> list[str]:
    if citation.page:
        return [say("page {page}", page=citation.page)]
    if citation.row:
        return [say("row {row}", row=citation.row)]
    return [say("line {line}", line=citation.line)] if citation.line else []


def led_by(label: str, url: str | None, *details: str | None) -> Note:
    return Note(joined(*details), label, url) if url else Note(joined(label, *details))
