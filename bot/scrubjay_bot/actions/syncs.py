"""What an admin sees of the syncs and exports, and asking for a run."""

from collections.abc import Iterable

from scrubjay_storage import syncs
from scrubjay_storage.database import Manager
from scrubjay_storage.errors import NotFound
from scrubjay_storage.syncs import Sync


def listed(admin: Manager) -> list[Sync]:
    with admin.managing() as tx:
        return syncs.listed(tx)


def named(among: Iterable[Sync], name: str) -> Sync | None:
    return next((each for each in among if each.name.lower() == name.strip().lower()), None)


def run_soon(admin: Manager, name: str) -> Sync:
    """Its worker takes it up within seconds. One that comes back `running` was left to go on."""
    with admin.managing() as tx:
        if not (found := named(syncs.listed(tx), name)):
            raise NotFound(f'No sync is called "{name}".')
        syncs.hasten(tx, found)
    return found
