"""Whether the database has room to grow."""

import shutil
from pathlib import Path

from scrubjay_storage import health
from scrubjay_storage.database import Database
from scrubjay_storage.errors import Full

FULL = "The database takes no writes: its disk is full, or it has been made read-only."
NEARLY_FULL = "The database's disk is nearly full."
REMEDY = "Free some space there, or enlarge it. While it is full, no blocker can be stored."
_RESERVE = 500_000_000


def fault(database: Database, home: Path) -> str | None:
    """Only the embedded server's disk can be seen filling, while the admins can still be told."""
    try:
        with database.transaction() as tx:
            health.probe_disk(tx)
    except Full:
        return FULL
    embedded = home / "postgres"
    return (
        NEARLY_FULL if embedded.is_dir() and shutil.disk_usage(embedded).free < _RESERVE else None
    )
