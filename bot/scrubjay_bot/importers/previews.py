"""What an import of one file would store, with no database."""

from collections.abc import Iterator
from pathlib import Path

from scrubjay_bot.importers import files
from scrubjay_bot.importers.errors import Unreadable
from scrubjay_bot.importers.formats import claude_code
from scrubjay_bot.importers.job import File, ImportJob
from scrubjay_bot.importers.loader import Summary, checked_cut
from scrubjay_storage.errors import Invalid, NotFound
from scrubjay_storage.records import Record


def records_in(path: Path, summary: Summary) -> Iterator[Record]:
    """What it would skip or leave out goes into `summary`."""
    if not path.exists():
        raise NotFound(f"There is no file {path}.")
    if not path.is_file():
        raise Invalid(f"{path} is not a file. Name one file, which may be a zip.")

    def skip(source: str, origin: str, cause: Unreadable) -> None:
        summary.skipped.append((source, str(cause)))

    job, name = ImportJob(skip, summary.left_out, summary.notes), path.name
    if path.suffix.lower() != claude_code.SUFFIX:
        file = File(name, name, path.stat().st_size, lambda: path.open("rb"))
        for record in files.read_all([file], job):
            yield checked_cut(record, job).record
        return
    try:
        for turn in claude_code.read(path, name, job):
            yield Record(name, name, name, turn.text, dated_at=turn.at)
    except (Unreadable, OSError) as error:
        skip(name, name, Unreadable.of(error))
