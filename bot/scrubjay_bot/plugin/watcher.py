"""A process that outlives an unattended run, and reports its end if the run's own hook could not.

Claude Code cancels that hook after 1.5 seconds, a killed run has none, and the server may be away.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from . import jobs
from .call import Call

_RETRY_SECONDS = 3600


def start(call: Call) -> None:
    # On Windows, asking whether a process lives in this way would interrupt it.
    if os.name != "posix" or not call.process:
        return
    if call.main_run.first_time(f"watcher {call.process}"):
        ending = {name: call.text(name) for name in ("session_id", "cwd", "transcript_path")}
        subprocess.Popen(
            [sys.executable, "-I", "-S", str(Path(__file__).parent), "watch", json.dumps(ending)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )


def run(ending: str) -> int:
    from ..client import Unreachable
    from . import stalls

    call = Call({**json.loads(ending), "hook_event_name": "SessionEnd"})
    with suppress(OSError):
        while True:
            os.kill(int(call.process), 0)
            time.sleep(0.5)
    # The conversation may have been resumed already, by a process with a watcher of its own.
    if (task := jobs.task(call)) and task[0]["process"] == call.process:
        stalls.spool_outcome(call)
    spool, started = call.spool("blockers"), time.monotonic()
    while spool.waiting() and (passed := time.monotonic() - started) < _RETRY_SECONDS:
        time.sleep(min(passed / 2, 60))
        with suppress(Unreachable):
            spool.flush()
    return 0
