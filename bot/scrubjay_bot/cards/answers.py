"""An answer, as the person who asked reads it."""

import re
import textwrap

from scrubjay_bot.answer import Answer, Citation, Claim, Language, Sides, Status
from scrubjay_bot.cards.card import Block, Button, Card, Controls, Note, Quote, Text, notice
from scrubjay_bot.cards.format import joined, scope_name
from scrubjay_bot.text.markdown import readable
from scrubjay_bot.text.passages import as_fields
from scrubjay_bot.translations import day, say

_NOTION_IDS = re.compile(r" [0-9a-f]{32}(?:_all)?(?=[./])|(?<=/)Export-[0-9a-f-]{36}[^/]*/")
_EXCERPT = 300


def answer_card(answer: Answer, preface: str | None = None) -> Card:
    """`preface` is the key of a line that says why the reply is private."""
    language = answer.language
    if answer.small_talk:
        return notice(say(answer.small_talk, language))

    matches = answer.status is Status.DEGRADED and answer.citations
    summary = say(
        "degraded_matches" if matches else answer.status, language, waiting=answer.waiting
    )
    blocks: list[Block] = [Note(say(preface, language))] if preface else []
    if answer.status is not Status.ANSWERED:
        blocks.append(Text(summary))
    if answer.expired_at:
        blocks.append(Text(say("expired", language, day=day(answer.expired_at, language))))
    if answer.claims:
        blocks.append(Text(" ".join(_claim(claim, answer) for claim in answer.claims)))
        blocks.append(Note(say("written", language)))
    if answer.disagree:
        blocks.append(Text(say("disagree", language)))
    for number, citation in enumerate(answer.citations, 1):
        if citation.superseded:
            blocks.append(Text(say("superseded", language)))
        blocks.append(Quote(_words(citation)))
        blocks += _notes(citation, language, f"[{number}] " if answer.claims else "")
    if answer.nearest:
        blocks.append(Text(say("nearest", language)))
    for citation in answer.nearest:
        # Small print rather than a quote, so that it cannot be taken for an answer.
        blocks.append(Note(f"“{textwrap.shorten(_words(citation), _EXCERPT, placeholder='…')}”"))
        blocks += _notes(citation, language, "")
    return Card(summary, tuple(blocks))


def _words(citation: Citation) -> str:
    if citation.headers:
        return as_fields(citation.headers, citation.quote)
    # A memory is plain text, and must read exactly as it was approved.
    return citation.quote if citation.source == "memory" else readable(citation.quote)


def _notes(citation: Citation, language: Language, mark: str) -> list[Note]:
    said = [*cautions(citation.outside, citation.evidence, language), *fate_of(citation, language)]
    return [_provenance(citation, language, mark), *map(Note, said)]


def cautions(outside: str | None, sides: Sides | None, language: Language = "en") -> list[str]:
    """What must be said wherever a text appears."""
    lines = [say("outside", language, origin=outside)] if outside else []
    if sides:
        tally = say("sides", language, supporting=sides.supporting, opposing=sides.opposing)
        lines.append(tally if sides.challenged else f"{tally} {say('unchallenged', language)}")
    return lines


def fate_of(citation: Citation, language: Language = "en") -> list[str]:
    return [say(f"fate_{citation.fate}", language)] if citation.fate else []


def with_controls(card: Card, answer: Answer, question: str) -> Card:
    """For chat. `question` is the id under which an unanswered one is held."""
    language, controls = answer.language, []
    for number, citation in enumerate(answer.citations, 1):
        cited = (
            f"memory:{citation.memory_id}" if citation.memory_id else f"record:{citation.record_id}"
        )
        which = f" ({number})" if len(answer.citations) > 1 else ""
        wrong = Button(
            say("wrong", language) + which,
            f"wrong:{cited}:{number}",
            prompt=say("wrong_prompt", language),
        )
        details = Button(say("details", language) + which, f"about:{cited}:{number}")
        controls.append(Controls((wrong, details)))
    if answer.status is Status.UNKNOWN and not answer.small_talk:
        controls.append(Controls((Button(say("ask_a_person", language), f"forward:{question}"),)))
    return Card(card.summary, (*card.blocks, *controls))


def _claim(claim: Claim, answer: Answer) -> str:
    text = f"{claim.text} [{claim.citation + 1}]"
    if answer.citations[claim.citation].kind == "hypothesis":
        return f"{say('kind_hypothesis', answer.language)}: {text}"
    return text


def _provenance(citation: Citation, language: Language, mark: str) -> Note:
    standing = say(citation.standing, language, kind=say(f"kind_{citation.kind}", language))
    dated = day(citation.date, language)
    if citation.date_is_import:
        dated = say("imported", language, day=dated)
    scope = scope_name(citation.scope, language)
    if citation.official:
        standing = joined(standing, say("official", language))
    if citation.source == "memory":
        ends = citation.valid_until
        until = None if ends is None else say("until", language, day=day(ends, language))
        proposer = say("proposed_by", language, author=citation.author)
        return _led_by(f"{mark}{standing} {dated}", citation.url, until, proposer, scope)
    place = _place(citation, language)
    return _led_by(mark + place, citation.url, citation.author, dated, scope, standing)


def _place(citation: Citation, language: Language) -> str:
    numbers = {"page": citation.page, "row": citation.row, "line": citation.line}
    at = [say(unit, language, **{unit: number}) for unit, number in numbers.items() if number]
    source = citation.channel or _NOTION_IDS.sub("", citation.source)
    return ", ".join(filter(None, [source, citation.sheet or citation.subject, *at[:1]]))


def _led_by(label: str, url: str | None, *details: str | None) -> Note:
    if url:
        return Note("· " + joined(*details), label, url)
    return Note(joined(label, *details))
