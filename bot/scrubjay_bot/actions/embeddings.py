"""Giving passages their vectors."""

import logging
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from scrubjay_bot.models import ModelError, Models
from scrubjay_storage import blockers, embeddings
from scrubjay_storage.database import Database
from scrubjay_storage.embeddings import Unembedded

log = logging.getLogger(__name__)

_BATCH = 128
_PART = 16
_TROUBLE = "embedding"


def index_batch(database: Database, models: Models) -> int:
    """Returns how many passages were tried."""
    with database.transaction() as tx:
        batch = embeddings.lease_unembedded(tx, models.embedder_name, _BATCH)
    if not batch:
        return 0

    def index(part: Sequence[Unembedded]) -> tuple[list[int], str | None]:
        vectors, fault = _embed(models, part)
        with database.transaction() as tx:
            embeddings.store_vectors(tx, models.embedder_name, vectors)
        return [passage.id for passage in part if passage.id not in vectors], fault

    parts = [batch[start : start + _PART] for start in range(0, len(batch), _PART)]
    # Two at a time, so that no core waits for the last text of a part, or for Postgres.
    with ThreadPoolExecutor(2) as threads:
        outcomes = list(threads.map(index, parts))
    failed = [id for ids, _ in outcomes for id in ids]
    cause = next((fault for _, fault in outcomes if fault), None)
    with database.transaction() as tx:
        if cause:
            log.error("Could not embed %d passages: %s", len(failed), cause)
            embeddings.postpone_embedding(tx, failed)
            blockers.report_trouble(
                tx,
                _TROUBLE,
                "Some passages could not be indexed. They are still found by keyword, and will "
                f"be tried again. {cause}"[:2000],
            )
        elif not embeddings.failed_embeddings(tx):
            blockers.clear_trouble(tx, _TROUBLE, "Every passage has been indexed.")
    return len(batch)


def _embed(
    models: Models, batch: Sequence[Unembedded]
) -> tuple[dict[int, Sequence[float]], str | None]:
    try:
        vectors = models.embed_passages([passage.context for passage in batch]).tolist()
        return {passage.id: vector for passage, vector in zip(batch, vectors, strict=True)}, None
    except ModelError as error:
        if len(batch) == 1:
            return {}, str(error)
    # Halved until the faulty passage stands alone, so that it holds up no other.
    first, one = _embed(models, batch[: len(batch) // 2])
    second, other = _embed(models, batch[len(batch) // 2 :])
    return {**first, **second}, one or other
