"""Takes what is due under a lease, runs it, and records how it went."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from scrubjay_bot.settings import Settings, SetupError
from scrubjay_bot.sync.errors import Failed, Lost, RateLimited
from scrubjay_bot.sync.tally import Tally
from scrubjay_storage import syncs
from scrubjay_storage.database import Database
from scrubjay_storage.errors import Conflict, Unavailable
from scrubjay_storage.syncs import Lease

log = logging.getLogger(__name__)

_LOOK = 5
_RENEW = 30
_AT_ONCE = 3


def serve(database: Database, settings: Settings) -> None:
    """For ever. The login decides what it is given: syncs for an importer, exports for a worker."""
    free = threading.Semaphore(_AT_ONCE)

    def work(held: Lease) -> None:
        try:
            log.info("%s: %s", held.name, run(database, settings, held))
        except (Failed, Conflict, Unavailable) as error:
            log.warning("%s: %s", held.name, error)
        finally:
            free.release()

    while free.acquire():
        held = None
        try:
            held = take(database)
        except Unavailable as error:
            log.warning("%s", error)
        except Exception:
            # As a thread of the index worker, nothing would start it again.
            log.exception("Could not look for syncs")
        if held:
            threading.Thread(target=work, args=[held], daemon=True).start()
        else:
            free.release()
            time.sleep(_LOOK)


def take(database: Database, name: str | None = None) -> Lease | None:
    with database.transaction() as tx:
        return syncs.lease(tx, name)


def report_late(database: Database) -> None:
    with database.transaction() as tx:
        syncs.report_late(tx)


def run(database: Database, settings: Settings, held: Lease, tally: Tally | None = None) -> str:
    """Returns what it did. Raises `Failed`, once that is recorded."""
    tally = tally or Tally()
    try:
        with _renewing(database, held):
            outcome = _copy(database, settings, held, tally)
    except (Conflict, Unavailable):
        raise
    except KeyboardInterrupt:
        with database.transaction() as tx:
            syncs.fail(tx, held, "It was interrupted.", 0, None, counted=False)
        raise
    except Exception as error:
        failure = _as_failure(error)
        lost = True if isinstance(failure, Lost) else False if tally.reached else None
        # A first sync of something large may meet the rate limit many times, and is not stuck.
        counted = not (isinstance(failure, RateLimited) and tally.counts["added"])
        with database.transaction() as tx:
            syncs.fail(tx, held, str(failure), failure.wait, lost, counted)
        raise failure from None
    with database.transaction() as tx:
        syncs.finish(tx, held, outcome)
    return outcome


def _copy(database: Database, settings: Settings, held: Lease, tally: Tally) -> str:
    """Clients and converters are imported on first use, so an idle process stays small."""
    if held.kind == "git":
        from scrubjay_bot.sync.git_export.push import export

        return export(database, settings, held)
    from scrubjay_bot.sync.mirror import Mirror
    from scrubjay_bot.sync.sources.connect import connect

    with connect(settings, held) as source:
        Mirror(database, held, source, tally).update()
    return str(tally)


def _as_failure(error: Exception) -> Failed:
    if isinstance(error, Failed):
        return error
    if isinstance(error, SetupError):
        return Failed(str(error))
    log.error("A sync failed unexpectedly", exc_info=error)
    return Failed(f"It met a fault in Scrubjay ({type(error).__name__}). See the server's log.")


@contextmanager
def _renewing(database: Database, held: Lease) -> Iterator[None]:
    done = threading.Event()

    def renew() -> None:
        while not done.wait(_RENEW):
            with suppress(Conflict, Unavailable), database.transaction() as tx:
                syncs.renew(tx, held)

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        done.set()
