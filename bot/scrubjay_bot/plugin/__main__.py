"""Starts the plugin from wherever it is: Claude Code's copy of this folder, or the archive."""

import sys
import time
from importlib import import_module
from pathlib import Path
from types import ModuleType

OLDEST_PYTHON = (3, 9)


def main() -> int:
    started = time.monotonic()
    if sys.version_info < OLDEST_PYTHON:
        sys.exit("scrubjay: this needs Python 3.9 or later")
    if not __package__:
        # The root may have any name, and relative imports need a package.
        here = Path(sys.path.pop(0))
        root = sys.modules["scrubjay_bot"] = ModuleType("scrubjay_bot")
        root.__path__ = [str(here if here.is_file() else here.parent)]
    if sys.argv[1:] == ["hook"]:
        import_module("scrubjay_bot.plugin.hook").run(started)
    if sys.argv[1:2] == ["watch"]:
        return int(import_module("scrubjay_bot.plugin.watcher").run(sys.argv[2]))
    return int(import_module("scrubjay_bot.plugin.commands").main(sys.argv[1:]))


if __name__ == "__main__":
    sys.exit(main())
