"""Finding a document, approving or mending it, and marking a source as official."""

from scrubjay_bot.text.hidden_characters import hidden_character
from scrubjay_bot.text.terms import terms
from scrubjay_storage import documents
from scrubjay_storage.database import Actor
from scrubjay_storage.documents import Document, Mending
from scrubjay_storage.errors import Conflict, Invalid, NotFound

# An approver has to read all of it, and chat is no place to read more.
LONGEST_DOCUMENT = 20_000


def find_documents(
    reader: Actor, *, id_: int | None = None, name: str | None = None
) -> list[Document]:
    with reader.transaction() as tx:
        if found := documents.find(tx, id_=id_, name=name):
            return found
    raise NotFound("There is no such document, or you may not read it.")


def browse(reader: Actor, words: str, start: int, most: int) -> list[Document]:
    with reader.transaction() as tx:
        return documents.browse(tx, words, terms(words), start, most)


def text_of(reader: Actor, record: int) -> tuple[Document, str]:
    [document] = find_documents(reader, id_=record)
    with reader.transaction() as tx:
        text = documents.text(tx, document)
    if text is None:
        raise Conflict("The document has just changed. Please open it again.")
    return document, text


def may_mend(person: Actor, record: int) -> bool:
    with person.transaction() as tx:
        return documents.may_mend(tx, record)


def mend(person: Actor, record: int, how: Mending) -> None:
    with person.transaction(long=True) as tx:
        documents.mend(tx, record, how)


def document_to_approve(person: Actor, record: int) -> tuple[Document, str]:
    document, text = text_of(person, record)
    if document.length > LONGEST_DOCUMENT:
        raise Invalid(
            f"That is too long to read here (over {LONGEST_DOCUMENT:,} characters). "
            "You can mark its source as official instead."
        )
    if found := hidden_character(text):
        raise Invalid(f"That document holds a hidden character, {found}, so it cannot be approved.")
    return document, text


def approve_document(person: Actor, record: int, shown: str) -> None:
    with person.transaction() as tx:
        documents.approve(tx, record, shown)


def set_official(person: Actor, scope: str, source: str, official: bool) -> int:
    with person.transaction() as tx:
        return documents.set_official(tx, scope, source.strip("/"), official)
