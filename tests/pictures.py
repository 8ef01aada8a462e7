"""The README's picture, drawn from the cards that the bot builds. `make pictures` rewrites it."""

from collections.abc import Sequence
from dataclasses import fields
from datetime import UTC, datetime, timedelta
from html import escape
from pathlib import Path

from reportlab.pdfbase.pdfmetrics import stringWidth

from scrubjay_bot.answer import Answer, Citation, Status
from scrubjay_bot.cards.answers import answer_card, with_controls
from scrubjay_bot.cards.blockers import blocker_card
from scrubjay_bot.cards.card import Button, Card, Controls, Heading, Note, Quote, Text
from scrubjay_bot.cards.proposals import proposal_card
from scrubjay_storage.blockers import Blocker, Event
from scrubjay_storage.proposals import Hint, MemoryVersion

PICTURE = Path(__file__).parents[1] / "docs" / "cards.svg"

_NOW = datetime(2026, 10, 5, 2, 30, tzinfo=UTC)
_AGENT = "nightly-invoices"

_COLUMN, _GAP, _PADDING = 284, 16, 14
_INK, _FAINT, _EDGE, _BLUE, _WHITE = "#1b2433", "#566277", "#c5cfdd", "#1f5fae", "#ffffff"
# The picture brings its own background, so it reads alike on a light page and a dark one.
_BACKGROUND = "#e8eef7"
_BUTTONS = {
    "plain": (_WHITE, _EDGE, _INK),
    "primary": ("#1a7549", "#1a7549", _WHITE),
    "danger": (_WHITE, "#dda5a5", "#b3261e"),
}


def _answers() -> list[str | Card]:
    citation = Citation(
        quote="We use Stripe for all card charges and refunds.",
        source="handbook/tools.md",
        line=10,
        url=None,
        author="Finch",
        date=datetime(2026, 3, 2, tzinfo=UTC),
        date_is_import=False,
        scope="system",
        kind="document",
        standing="unreviewed",
        record_id=1,
    )
    found, unknown = Answer(Status.ANSWERED, citations=(citation,)), Answer(Status.UNKNOWN)
    return [
        "Who handles payment processing?",
        with_controls(answer_card(found), found, "1"),
        "What should I feed a hamster?",
        with_controls(answer_card(unknown), unknown, "2"),
    ]


def _decision(text: str, **given: object) -> MemoryVersion:
    blank = {field.name: None for field in fields(MemoryVersion)}
    usual = {"kind": "decision", "scope": "system", "text": text, "sha256": "", "replaces": ()}
    return MemoryVersion(**blank | usual | given)


def _proposal() -> Card:
    proposal = _decision(
        "Invoices go out on Mondays.",
        status="pending",
        proposed_by=_AGENT,
        reason="Agreed at this week's planning meeting.",
    )
    earlier = _decision("Invoices go out on Fridays.", status="approved")
    return proposal_card(proposal, [Hint("contradiction", earlier)])


def _blocker() -> Card:
    return blocker_card(
        Blocker(
            id="1",
            status="open",
            urgent=False,
            count=1,
            due_at=_NOW + timedelta(minutes=15),
            raised_at=_NOW,
            resolved_at=None,
            has_lesson=False,
            agent=_AGENT,
            owner="finch",
            holder=None,
            step=1,
            timeline=(Event(_NOW, "raise", None, None, None, None),),
            told_next="robin",
            summary="I lost access to the accounting tool, so no invoices went out.",
            options=("Renew the API key", "Skip tonight"),
        )
    )


def _width(text: str, size: float, bold: bool = False) -> float:
    return stringWidth(text, "Helvetica-Bold" if bold else "Helvetica", size)


def _wrapped(text: str, room: float, size: float, bold: bool) -> list[str]:
    lines = []
    for paragraph in text.splitlines():
        line, *words = paragraph.split(" ")
        for word in words:
            if _width(f"{line} {word}", size, bold) > room:
                lines.append(line)
                line = word
            else:
                line += f" {word}"
        lines.append(line)
    return lines


def _text(x: float, y: float, text: str, size: float, colour: str, bold: bool = False) -> str:
    """The length is stated, so that it fits in whichever font the viewer has."""
    weight = ' font-weight="bold"' if bold else ""
    return (
        f'<text x="{x:.0f}" y="{y:.0f}" font-size="{size}" fill="{colour}"{weight} '
        f'textLength="{_width(text, size, bold):.1f}" lengthAdjust="spacingAndGlyphs">'
        f"{escape(text, quote=False)}</text>"
    )


def _box(
    x: float, y: float, width: float, height: float, radius: int, fill: str, edge: str = "none"
) -> str:
    return (
        f'<rect x="{x:.0f}" y="{y:.0f}" width="{width:.0f}" height="{height:.0f}" '
        f'rx="{radius}" fill="{fill}" stroke="{edge}"/>'
    )


class _Column:
    """Draws a title, then questions and cards, from the top down."""

    def __init__(self, left: int, title: str, messages: Sequence[str | Card]) -> None:
        self._left, self._inside = left, left + _PADDING
        self._right = left + _COLUMN - _PADDING
        self.shapes = [_text(left + 2, 32, title, 15, _BLUE, bold=True)]
        self.bottom = 34
        for message in messages:
            self.bottom += 12
            if isinstance(message, Card):
                self._card(message)
            else:
                self._question(message)

    def _question(self, text: str) -> None:
        width = _width(text, 13) + 24
        x = self._left + _COLUMN - width
        self.shapes.append(_box(x, self.bottom, width, 30, 15, _BLUE))
        self.shapes.append(_text(x + 12, self.bottom + 20, text, 13, _WHITE))
        self.bottom += 30

    def _card(self, card: Card) -> None:
        top, behind = self.bottom, len(self.shapes)
        self.bottom += 6
        controls = []
        for block in card.blocks:
            match block:
                case Heading(text):
                    self._paragraph(text, 13.5, _INK, bold=True)
                case Text(text):
                    self._paragraph(text, 13, _INK)
                case Note(text, label):
                    self._paragraph(f"{label} {text}" if label else text, 11.5, _FAINT)
                case Quote(text):
                    start = self.bottom + 6
                    self._paragraph(text, 13, _INK, indent=11)
                    self.shapes.append(
                        _box(self._inside, start, 3, self.bottom - start, 1, "#7fa8dc")
                    )
                case Controls(items):
                    controls += items
        self._controls(controls)
        self.bottom += _PADDING
        frame = _box(self._left, top, _COLUMN, self.bottom - top, 10, _WHITE, _EDGE)
        self.shapes.insert(behind, frame)

    def _paragraph(
        self, text: str, size: float, colour: str, *, bold: bool = False, indent: int = 0
    ) -> None:
        x = self._inside + indent
        self.bottom += 6
        for line in _wrapped(text, self._right - x, size, bold):
            self.shapes.append(_text(x, self.bottom + size, line, size, colour, bold))
            self.bottom += round(size * 1.38)

    def _controls(self, controls: Sequence) -> None:
        x, y = self._inside, self.bottom + 10
        for control in controls:
            opens = not isinstance(control, Button)
            fill, edge, colour = _BUTTONS["plain" if opens else control.style]
            width = round(_width(control.label, 11.5, True)) + (32 if opens else 20)
            if x + width > self._right:
                x, y = self._inside, y + 32
            self.shapes.append(_box(x, y, width, 26, 6, fill, edge))
            self.shapes.append(_text(x + 10, y + 17, control.label, 11.5, colour, bold=True))
            if opens:
                self.shapes.append(
                    f'<path d="M{x + width - 17} {y + 11}h8l-4 5z" fill="{_FAINT}"/>'
                )
            x += width + 6
            self.bottom = y + 26


def picture() -> str:
    contents = {
        "An answer, or none": _answers(),
        "A proposal to decide on": [_proposal()],
        "A stuck automation": [_blocker()],
    }
    columns = [
        _Column(_GAP + number * (_COLUMN + _GAP), title, messages)
        for number, (title, messages) in enumerate(contents.items())
    ]
    width = _GAP + len(columns) * (_COLUMN + _GAP)
    height = max(column.bottom for column in columns) + _GAP
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" role="img" '
        'font-family="Helvetica, Arial, Liberation Sans, sans-serif">',
        "<!-- Written by `make pictures`. -->",
        "<title>A drawing of Scrubjay's cards for a fictional team</title>",
        _box(0, 0, width, height, 14, _BACKGROUND),
        *(shape for column in columns for shape in column.shapes),
        "</svg>",
    ]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PICTURE.write_text(picture(), encoding="utf-8")
