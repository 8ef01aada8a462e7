"""Writes a record and checks that it is found, by the very code that answers questions."""

import logging
import secrets
import time

from scrubjay_bot.answer import Question, Status
from scrubjay_bot.answering import answer
from scrubjay_bot.answering.builtin_reader import BuiltinReader
from scrubjay_bot.text.record_passages import cut_record
from scrubjay_bot.text.terms import terms
from scrubjay_storage import embeddings, health, search
from scrubjay_storage.database import Actor, Database
from scrubjay_storage.errors import Unavailable
from scrubjay_storage.records import Record

log = logging.getLogger(__name__)

_QUESTION = "What is the number of the canary?"


def keep_watch(database: Database, builtin: BuiltinReader) -> None:
    while True:
        time.sleep(60)
        try:
            check(database, builtin)
        except Unavailable as error:
            log.warning("%s", error)


def check(database: Database, builtin: BuiltinReader) -> None:
    with database.transaction() as tx:
        stuck = health.lease_canary(tx, builtin.models.embedder_name)
    if stuck is None:
        return
    try:
        fault = "search" if not _is_found(database, builtin) else "index" if stuck else None
    except Unavailable:
        raise
    except Exception:
        log.exception("The canary's check broke")
        fault = "search"
    with database.transaction() as tx:
        health.finish_canary(tx, fault)


def _is_found(database: Database, builtin: BuiltinReader) -> bool:
    """The last record by its vector, which has had time to come, and a new one at once."""
    reader, model = Actor(database, {}).aside("canary"), builtin.models.embedder_name
    vector = builtin.models.embed_question(_QUESTION).tolist()
    with reader.transaction() as tx:
        # Replacing one that waits would make the index seem to move.
        waits = embeddings.waiting(tx, model, 1).passages
        indexed = search.keyword_hits(tx, terms(_QUESTION), 1).hits and not waits
        if indexed and not embeddings.vector_hits(tx, model, vector, 1):
            return False
    text = f"The number of the canary is {secrets.randbelow(9000) + 1000}."
    if not waits:
        with database.transaction() as tx:
            health.write_canary(tx, cut_record(Record("canary", "canary", "Canary", text)))
    found = answer(Question(_QUESTION), reader, builtin)
    return found.status is Status.ANSWERED and bool(waits or found.citations[0].quote == text)
