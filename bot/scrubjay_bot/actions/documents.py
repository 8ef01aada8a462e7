"""Finding a document, approving it, and marking a source as official."""

from scrubjay_bot.text.hidden_characters import hidden_character
from scrubjay_storage import documents
from scrubjay_storage.database import Actor
from scrubjay_storage.documents import Document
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


def document_to_approve(person: Actor, record: int) -> tuple[Document, str]:
    [document] = find_documents(person, id_=record)
    if document.length > LONGEST_DOCUMENT:
        raise Invalid(
            f"That is too long to read here (over {LONGEST_DOCUMENT:,} characters). "
            "You can mark its source as official instead."
        )
    with person.transaction() as tx:
        text = documents.text(tx, document)
    if text is None:
        raise Conflict("The document has just changed. Please open it again.")
    if found := hidden_character(text):
        raise Invalid(f"That document holds a hidden character, {found}, so it cannot be approved.")
    return document, text


def approve_document(person: Actor, record: int, shown: str) -> None:
    with person.transaction() as tx:
        documents.approve(tx, record, shown)


def set_official(person: Actor, scope: str, source: str, official: bool) -> int:
    with person.transaction() as tx:
        return documents.set_official(tx, scope, source.strip("/"), official)
