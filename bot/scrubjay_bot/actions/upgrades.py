"""What is done after an upgrade, while answers go on."""

import logging

from scrubjay_bot.settings import Settings
from scrubjay_bot.text.passages import PassageContext, cut
from scrubjay_bot.text.terms import indexed_terms
from scrubjay_storage import upgrades
from scrubjay_storage.database import Database
from scrubjay_storage.upgrades import OutdatedPassage

log = logging.getLogger(__name__)

_BATCH = 500


def renew_batch(database: Database) -> int:
    """Gives passages today's terms, and cuts tables into rows. Returns how many were outdated."""
    with database.transaction() as tx:
        batch = upgrades.outdated_passages(tx, _BATCH)
    for record in {passage.in_table for passage in batch if passage.in_table}:
        with database.transaction() as tx:
            if held := upgrades.outdated_record(tx, record):
                upgrades.renew_record(tx, record, held.sha256, cut(held.text, held.title))
    if terms := {p.id: indexed_terms(_searched_text(p)) for p in batch if not p.in_table}:
        with database.transaction() as tx:
            upgrades.renew_terms(tx, terms)
    return len(batch)


def _searched_text(passage: OutdatedPassage) -> str:
    context = PassageContext.parse(passage.context)
    return f"{passage.heading}\n{context.lead}\n{context.body}"


def give_notices(database: Database, settings: Settings) -> None:
    with database.transaction() as tx:
        for topic in ("llm-reader", "llm-notes"):
            if said := upgrades.give_notice(tx, topic, concerns_them=bool(settings.llm)):
                log.warning("%s", said)
