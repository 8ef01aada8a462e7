"""The weekly look over each scope. It only proposes and asks."""

from datetime import timedelta
from typing import Any

from scrubjay_bot.actions.safe_text import screened
from scrubjay_bot.hints.corrections import repeated
from scrubjay_bot.hints.merge import merged
from scrubjay_bot.hints.relations import related_pairs
from scrubjay_bot.models import Models
from scrubjay_bot.translations import stored
from scrubjay_storage import conversations, proposals, reports, weekly_upkeep
from scrubjay_storage.database import Database
from scrubjay_storage.errors import Invalid
from scrubjay_storage.proposals import MemoryVersion
from scrubjay_storage.weekly_upkeep import Week

_STALE = timedelta(days=180)
_MOST_LISTED = 10


def keep_up(database: Database, models: Models) -> None:
    with database.transaction() as tx:
        weekly_upkeep.ask_if_still_true(tx)
        conversations.offer_daily_findings(tx)
        proposals.tell_of_lapses(tx)
        reports.send_weekly(tx)
    while True:
        with database.transaction() as tx:
            week = weekly_upkeep.lease_week(tx)
        if week is None:
            return
        proposed, listed = _look_over(week, models)
        with database.transaction() as tx:
            weekly_upkeep.finish_week(tx, week, proposed, listed)


def _look_over(week: Week, models: Models) -> tuple[list[dict[str, Any]], list[tuple[str, str]]]:
    drafts, listed, taken = _lessons(week, models), [], set[str]()
    texts = [memory.text for memory in week.memories]
    for one, other, relation in related_pairs(texts, models) if len(texts) > 1 else []:
        newer, older = (week.memories[index] for index in sorted((one, other)))
        if taken & {newer.id, older.id}:
            continue
        taken |= {newer.id, older.id}
        if relation == "contradiction":
            listed += [
                (older.id, stored("Seems to contradict the next")),
                (newer.id, stored("The newer one")),
            ]
        elif newer.kind == older.kind:
            drafts.append(_merger(older, newer))
    for memory in reversed(week.memories):
        seen = max(filter(None, (memory.used_at, memory.decided_at, memory.verified_at)))
        if week.now - seen > _STALE and not memory.pinned and memory.id not in taken:
            listed.append((memory.id, stored("Not used for half a year")))
    return list(filter(None, map(_fit, drafts))), listed[:_MOST_LISTED]


def _lessons(week: Week, models: Models) -> list[dict[str, Any]]:
    return [
        {
            "kind": "lesson",
            "text": text,
            "reason": stored("This correction was made {0} times in a week.", len(quotes)),
            "excerpt": "\n".join(quotes[:3]),
        }
        for text, quotes in (repeated(week.said, models) if week.said else [])
    ]


def _merger(older: MemoryVersion, newer: MemoryVersion) -> dict[str, Any]:
    return {
        "kind": newer.kind,
        "text": merged(older.text, newer.text),
        "reason": stored("These two memories seem to say the same."),
        "replaces": [older.version_id, newer.version_id],
        "outside": older.outside or newer.outside,
        "valid_until": min(filter(None, (older.valid_until, newer.valid_until)), default=None),
    }


def _fit(draft: dict[str, Any]) -> dict[str, Any] | None:
    """None for one that no card could show as it is."""
    try:
        return screened(draft)
    except Invalid:
        return None
