"""Rate limits, on a clock that a test can speed up."""

import time


class Allowances:
    """Each key may make `count` calls at once, and earns them back evenly over `seconds`."""

    def __init__(self):
        self.speed = 1000
        """How many times faster than real time the limits recover. At 1 they are the platform's."""
        self.refused = []
        self._spent = {}

    def take(self, key, count, seconds):
        """The calls left, or -1 if this one is refused, and the real seconds until one more."""
        now, each = time.monotonic(), seconds / count / self.speed
        spent, at = self._spent.get(key, (0, now))
        spent = max(0, spent - (now - at) / each)
        if spent + 1 > count:
            self.refused.append(key)
            return -1, (spent + 1 - count) * each
        self._spent[key] = (spent + 1, now)
        return int(count - spent - 1), each
