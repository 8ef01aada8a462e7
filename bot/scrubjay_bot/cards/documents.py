"""A document up close, with what the viewer may do to it, and lists of documents."""

from collections.abc import Sequence

from scrubjay_bot.cards.answers import cautions, led_by
from scrubjay_bot.cards.card import Block, Button, Card, Heading, Note, Quote, Text
from scrubjay_bot.cards.format import joined, opener, rows, scope_name, shortened
from scrubjay_bot.translations import say
from scrubjay_storage.documents import Document

PAGE = 3000


def _facts(document: Document) -> str:
    return joined(
        scope_name(document.scope),
        say("approved") if document.approved else say("not reviewed"),
        say("official source") if document.official else None,
    )


def _about(document: Document) -> list[Block]:
    facts = _facts(document)
    note = Note(facts, say("Open it"), document.url) if document.url else Note(facts)
    marked = [say("Parts of it are marked outdated, and I do not quote them.")]
    warnings = [*cautions(document.outside, None), *marked * document.has_outdated]
    return [Text(document.source), note, *map(Note, warnings)]


def document_card(document: Document, *, approves: bool, mends: bool, admin: bool) -> Card:
    buttons = [Button(say("Read it"), f"text:{document.id}:0")]
    if approves and not document.approved:
        buttons.append(Button(say("Read and approve"), f"read:{document.id}"))
    if mends and document.has_outdated:
        buttons.append(Button(say("Quote all of it again"), f"restore:{document.id}"))
    if mends:
        buttons.append(Button(say("Remove…"), f"remove?:{document.id}"))
    if admin:
        buttons.append(Button(say("Erase…"), f"erase?:record:{document.id}", "danger"))
    return Card(shortened(document.source, 150), (*_about(document), *rows(buttons)))


def documents_card(title: str, documents: Sequence[Document], more: str | None = None) -> Card:
    """`more` is the action that shows the next ones."""
    listed = list(enumerate(documents, 1))
    lines = [led_by(f"{n}. {shortened(d.source, 150)}", d.url, _facts(d)) for n, d in listed]
    buttons = [opener(n, f"about:record:{d.id}") for n, d in listed]
    buttons += [Button(say("More"), more)] if more else []
    return Card(title, (Heading(title), *lines, *rows(buttons)))


def text_card(document: Document, text: str, start: int) -> Card:
    """A page of it, ending at a line where one is near."""
    end = start + PAGE
    if end < len(text):
        end = text.rfind("\n", end - PAGE // 3, end) + 1 or end
    more = [Button(say("More"), f"text:{document.id}:{end}")] if end < len(text) else []
    blocks = (*_about(document), Quote(text[start:end].strip() or "…"), *rows(more))
    return Card(shortened(document.source, 150), blocks)


def reading_card(document: Document, text: str) -> Card:
    action = f"endorse:{document.id}:{document.sha256}"
    approve = Button(say("Approve this text"), action, "primary")
    return Card(shortened(document.source, 150), (*_about(document), Quote(text), *rows([approve])))
