"""Runs a converter in a process of its own, since a thread that is stuck cannot be stopped."""

import os
import pickle
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import IO

from scrubjay_bot.importers.errors import Interrupted, Unreadable
from scrubjay_bot.importers.job import ImportJob
from scrubjay_bot.importers.metadata import one_line
from scrubjay_storage.records import Record

MOST_SECONDS = 120

Converter = Callable[[ImportJob], Iterator[Record]]


def run(convert: Converter, job: ImportJob) -> Iterator[Record]:
    """As `convert(reading)`, but yields nothing unless that ends in time. It must pickle."""
    with tempfile.TemporaryFile() as results:
        with subprocess.Popen(
            [sys.executable, "-P", "-m", __name__, str(MOST_SECONDS)],
            stdin=subprocess.PIPE,
            stdout=results,
            # A converter's warnings may quote the file, which no log may.
            stderr=subprocess.DEVNULL,
            process_group=0,
        ) as child:
            try:
                child.communicate(pickle.dumps(convert))
            finally:
                # With any program that it started.
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(child.pid, signal.SIGKILL)
        ended = child.returncode
        if ended == -signal.SIGALRM:
            raise Interrupted(f"reading it took more than {MOST_SECONDS} seconds; split it")
        if ended:
            raise Interrupted(f"its converter crashed or ran out of memory (status {ended})")
        results.seek(0)
        while results.peek(1):
            match pickle.load(results):
                case Record() as record:
                    yield record
                case Unreadable() as error:
                    raise error
                case ("skip", source, origin, cause):
                    job.skip(source, origin, cause)
                case ("remarks", left_out, notes):
                    job.left_out.update(left_out)
                    job.notes.update(notes)


def _serve(convert: Converter, results: IO[bytes]) -> None:
    job = ImportJob(lambda *skipped: pickle.dump(("skip", *skipped), results))
    failure = None
    try:
        for record in convert(job):
            pickle.dump(record, results)
    except Unreadable as error:
        failure = error
    pickle.dump(("remarks", job.left_out, job.notes), results)
    if failure:
        pickle.dump(failure, results)


def output_of(*command: str, given: bytes = b"") -> str:
    """Of a converter that is a program. Its time is limited even in an import from a disk."""
    name = Path(command[0]).name
    # Tesseract's threads slow it down, and starve a busy server.
    environment = {**os.environ, "OMP_THREAD_LIMIT": "1"}
    try:
        done = subprocess.run(
            command, input=given, capture_output=True, timeout=MOST_SECONDS, env=environment
        )
    except subprocess.TimeoutExpired:
        raise Interrupted(f"{name} took more than {MOST_SECONDS} seconds over it") from None
    if done.returncode:
        raise Unreadable(f"{name} failed on it ({one_line(done.stderr.decode(errors='replace'))})")
    return done.stdout.decode(errors="replace")


if __name__ == "__main__":
    # The kernel ends it, even inside a C library, and even if its parent has gone.
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    signal.alarm(int(sys.argv[1]))
    with os.fdopen(os.dup(1), "wb") as output:
        os.dup2(2, 1)  # Some converters print.
        _serve(pickle.load(sys.stdin.buffer), output)
