"""Goes on sending a run's blocker after the run has gone, since the next may be a night away."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from ..client import Server, Spool, Unreachable

_FOR_SECONDS = 3600


def start(spool: Spool) -> None:
    nothing = subprocess.DEVNULL
    subprocess.Popen(
        [sys.executable, "-I", "-S", str(Path(__file__).parent), "redeliver", str(spool.folder)],
        env={**os.environ, "SCRUBJAY_URL": spool.server.url, "SCRUBJAY_TOKEN": spool.server.token},
        stdin=nothing,
        stdout=nothing,
        stderr=nothing,
        start_new_session=True,
    )


def run(folder: str) -> int:
    spool = Spool(Server(os.environ["SCRUBJAY_URL"], os.environ["SCRUBJAY_TOKEN"]), folder)
    started = time.monotonic()
    while spool.waiting() and (passed := time.monotonic() - started) < _FOR_SECONDS:
        time.sleep(min(passed / 2 + 0.5, 60))
        with suppress(Unreachable):
            spool.flush()
    return 0
