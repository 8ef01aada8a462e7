"""Why a file could not be read."""

import logging

log = logging.getLogger(__name__)


class Unreadable(Exception):
    """Why a file was skipped, in words for whoever imports it."""

    @staticmethod
    def of(error: Exception) -> "Unreadable":
        """A converter may raise anything at a damaged file."""
        if isinstance(error, Unreadable):
            return error
        if isinstance(error, OSError) and error.strerror:
            return Unreadable(error.strerror)
        if isinstance(error, RecursionError):
            return Unreadable("it is nested too deeply")
        log.debug("A reader failed", exc_info=error)
        detail = str(error).strip().partition("\n")[0][:200].rstrip(".") or type(error).__name__
        return Unreadable(f"it is damaged ({detail})")

    def midway(self) -> "Unreadable":
        return Unreadable(f"{self}; the part before that was imported")


class Interrupted(Unreadable):
    """Reading it was cut short, and may work another time."""


class Empty(Unreadable):
    """It was read and holds nothing, so what it held before is gone."""

    def __init__(self, cause: str = "it is empty") -> None:
        super().__init__(cause)
