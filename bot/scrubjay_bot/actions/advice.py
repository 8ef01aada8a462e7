"""Finding the approved procedure or lesson that fits a blocker."""

import logging
import re

from scrubjay_bot.models import ModelError, Models
from scrubjay_bot.text.language import detect
from scrubjay_storage import blockers
from scrubjay_storage.database import Database

log = logging.getLogger(__name__)

_BATCH = 20
_LEAST_COSINE = 0.4
_END_OF_DETAIL = 300
# Scrubjay's own words around a job's name, which would match any procedure about failing jobs.
_FRAME = re.compile(r'The (?:job|heartbeat) "(.*?)".*')


def advise_batch(database: Database, models: Models) -> int:
    """Returns how many blockers were looked at."""
    with database.transaction() as tx:
        batch = blockers.take_unadvised(tx, _BATCH)
    for blocker in batch:
        # A program's error comes last.
        detail = (blocker.detail or "")[-_END_OF_DETAIL:]
        text = " ".join([_FRAME.sub(r"\1", blocker.summary), *detail.split()])
        try:
            [probe] = models.probes(text, [0.5 * (detect(text) == "en")]).tolist()
        except ModelError as error:
            # The admins hear of a broken embedder from the canary.
            log.error("No advice for blocker %s: %s", blocker.id, error)
            continue
        with database.transaction() as tx:
            blockers.advise(tx, blocker.id, models.embedder_name, probe, _LEAST_COSINE)
    return len(batch)
