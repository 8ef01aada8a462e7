"""Logging for every process. No line holds a token, or anything that the team wrote."""

import json
import logging
import traceback
from collections.abc import Iterator
from datetime import UTC, datetime

from scrubjay_bot.client import redact
from scrubjay_bot.delivery.courier import DeliveryError
from scrubjay_bot.models.errors import ModelError
from scrubjay_bot.settings import Settings, SetupError
from scrubjay_storage.errors import Unavailable, Unfit

# Any other error's message may quote a row, a request or a question.
_SAFE = (DeliveryError, ModelError, SetupError, Unavailable, Unfit, ConnectionError, TimeoutError)


class Formatter(logging.Formatter):
    def __init__(self, *, as_json: bool) -> None:
        super().__init__()
        self._as_json = as_json

    def format(self, record: logging.LogRecord) -> str:
        at = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        message = redact(_message(record))
        trace = redact("".join(_trace(record.exc_info[1] if record.exc_info else None))).rstrip()
        if not self._as_json:
            return f"{at} {record.levelname} {message}\n{trace}".rstrip()
        fields = {"time": at, "level": record.levelname.lower(), "logger": record.name}
        return json.dumps(fields | {"message": message} | ({"trace": trace} if trace else {}))


def _message(record: logging.LogRecord) -> str:
    """Libraries put an error's words into the message of its trace, so that keeps only its form."""
    if record.exc_info and not record.name.startswith("scrubjay"):
        return str(record.msg).partition("\n")[0].partition(":")[0] if record.args else "An error"
    return record.getMessage()


def _trace(error: BaseException | None) -> Iterator[str]:
    seen: list[BaseException] = []
    while error is not None and error not in seen:
        seen.append(error)
        error = error.__cause__ or error.__context__
    for each in reversed(seen):
        yield from traceback.format_tb(each.__traceback__)
        said = str(each) if isinstance(each, _SAFE) else getattr(each, "sqlstate", None) or ""
        yield f"{type(each).__name__} {said}".rstrip() + "\n"
        for part in each.exceptions if isinstance(each, BaseExceptionGroup) else ():
            yield from _trace(part)


def start_logging(settings: Settings) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(Formatter(as_json=settings.log_format == "json"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.captureWarnings(True)
    for package in ("scrubjay_bot", "scrubjay_workers"):
        logging.getLogger(package).setLevel(logging.INFO)
    # Both retry by themselves, and what they cannot mend is logged by their callers.
    for library in ("psycopg.pool", "apprise"):
        logging.getLogger(library).setLevel(logging.ERROR)
