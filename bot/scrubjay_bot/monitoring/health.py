"""The processes' pulses, and the blockers raised when one of them stops."""

import threading
import time
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from scrubjay_bot.monitoring import disk
from scrubjay_storage import blockers, health
from scrubjay_storage.database import Database
from scrubjay_storage.errors import Full, Unavailable

SILENT_AFTER = 20
"""Seconds without a pulse, after which a process is taken to have stopped."""

STALLED = "stalled"
NO_SCHEDULER = "scheduler"
NO_INDEXER = "index"
_DISK = "disk"
_TROUBLES = {
    STALLED: "Escalation has stalled: Redis or the workers are not running. The scheduler is "
    "sending cards itself for now, more slowly.",
    NO_SCHEDULER: "The scheduler has stopped. The alerts worker is doing its part for now, and "
    "nothing is watching that worker.",
    NO_INDEXER: "The index worker has stopped, so new text is found only by keyword.",
}


def pulse(database: Database, process: str, routes: Collection[str] = ()) -> None:
    with database.transaction() as tx:
        health.pulse(tx, process, routes)


def keep_pulse(database: Database, process: str) -> None:
    """For as long as the process lives, in a thread, so that no long job holds it up."""

    def beat() -> None:
        while True:
            with suppress(Unavailable):
                pulse(database, process)
            time.sleep(5)

    threading.Thread(target=beat, daemon=True).start()


def watch_disk(database: Database, home: Path) -> bool:
    """False while the database takes no writes."""
    fault = disk.fault(database, home)
    with suppress(Full), database.transaction() as tx:
        if fault is None:
            blockers.clear_trouble(tx, _DISK, "There is room again.")
        elif _DISK not in health.vital_signs(tx).troubles:
            blockers.report_trouble(tx, _DISK, f"{fault} {disk.REMEDY}")
    return fault != disk.FULL


def report_illnesses(database: Database) -> None:
    with database.transaction() as tx:
        health.report_illnesses(tx)


def gauges(database: Database, model: str) -> health.Gauges:
    with database.transaction() as tx:
        return health.gauges(tx, model)


def unheard(database: Database) -> int:
    with database.transaction() as tx:
        return health.unheard_blockers(tx)


def report(database: Database, trouble: str) -> None:
    with database.transaction() as tx:
        summary = f"{_TROUBLES[trouble]} Run `scrubjay doctor` on the server."
        blockers.report_trouble(tx, trouble, summary)


def clear(database: Database, trouble: str) -> None:
    with database.transaction() as tx:
        blockers.clear_trouble(tx, trouble, "It is running again.")
