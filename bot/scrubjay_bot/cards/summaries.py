"""What a conversation settled, and what it left open."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from scrubjay_bot.cards.answers import led_by
from scrubjay_bot.cards.card import Block, Card, Heading, Note, Quote, Text
from scrubjay_bot.cards.format import shortened
from scrubjay_bot.translations import moment, say, say_count

_LISTED = 8
_LONGEST = 500


@dataclass(frozen=True)
class Remark:
    text: str
    author: str | None
    at: datetime
    url: str | None


@dataclass(frozen=True)
class Summary:
    messages: int
    decisions: Sequence[Remark] = ()
    answers: Sequence[tuple[Remark, Remark]] = ()
    """Questions that got a reply, with it."""
    open_questions: Sequence[Remark] = ()
    prose: str = ""
    partial: bool = False
    """There were more messages than were read."""


def summary_card(title: str, summary: Summary) -> Card:
    read = say_count("I read {count} message.", "I read {count} messages.", summary.messages)
    more = say("There are more, which I left out.") if summary.partial else ""
    blocks: list[Block] = [Heading(title), Note(f"{read} {more}".strip())]
    if summary.prose:
        blocks += [Text(summary.prose), Note(say("Written by a language model from the messages."))]
    sections = {
        say("Decided"): [(remark,) for remark in summary.decisions],
        say("Still open"): [(remark,) for remark in summary.open_questions],
        say("Asked and answered"): summary.answers,
    }
    for name, items in sections.items():
        blocks += [Heading(name)] if items else []
        for remark in (remark for item in items[-_LISTED:] for remark in item):
            blocks += [
                Quote(shortened(remark.text, _LONGEST)),
                led_by(moment(remark.at), remark.url, remark.author),
            ]
        if len(items) > _LISTED:
            blocks.append(Note(say("And {count} older ones.", count=len(items) - _LISTED)))
    if summary.messages and not any(sections.values()):
        blocks.append(Text(say("I found no decision and no open question.")))
    return Card(title, tuple(blocks))
