"""Spaces out the calls that nobody waits for."""

import threading
import time

# Slack allows each of these 50 calls a minute, and questions and deliveries need some.
_PACED = ("conversations.history", "conversations.info", "conversations.replies")
UNPACED_CALLS = 30
PACE_SECONDS = 1.5


class Pace:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._spent_until = dict.fromkeys(_PACED, 0.0)

    def wait(self, method: str) -> None:
        if method in _PACED:
            with self._lock:
                now = time.monotonic()
                until = self._spent_until[method] = (
                    max(self._spent_until[method], now) + PACE_SECONDS
                )
            time.sleep(max(0, until - now - UNPACED_CALLS * PACE_SECONDS))
