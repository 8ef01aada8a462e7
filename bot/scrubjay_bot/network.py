"""What calls to other servers share: a total deadline, and the words for a bad certificate."""

import socket
import ssl
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any


class _Watch:
    def __init__(self) -> None:
        self.expired = False
        self.lock = threading.Lock()
        self.sockets: list[socket.socket] = []

    def expire(self) -> None:
        with self.lock:
            self.expired = True
            for connection in self.sockets:
                with suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)


_watches: ContextVar[tuple[_Watch, ...]] = ContextVar("watches", default=())


def _duplicate(opened: socket.socket) -> socket.socket:
    """TLS takes the original's descriptor away."""
    return socket.fromfd(opened.fileno(), opened.family, opened.type)


def _note_connection(event: str, arguments: tuple[Any, ...]) -> None:
    if event == "socket.connect":
        for watch in _watches.get():
            with watch.lock:
                if watch.expired:
                    raise TimeoutError
                watch.sockets.append(_duplicate(arguments[0]))


sys.addaudithook(_note_connection)


@contextmanager
def deadline(seconds: float, *kept: socket.socket) -> Iterator[None]:
    """Cuts the connections that the block has opened, and raises `TimeoutError`.

    Libraries' own time-outs start again with every byte. A connection kept from an earlier call is
    not seen, so clients used within this keep none, or name it in `kept`.
    """
    watch = _Watch()
    watch.sockets += map(_duplicate, kept)
    timer = threading.Timer(seconds, watch.expire)
    timer.daemon = True
    timer.start()
    token = _watches.set((*_watches.get(), watch))
    try:
        yield
    except Exception:
        if not watch.expired:
            raise
    finally:
        timer.cancel()
        _watches.reset(token)
        with watch.lock:
            for connection in watch.sockets:
                connection.close()
    # Also after a seeming success: a reply that was cut short can look whole.
    if watch.expired:
        raise TimeoutError(f"no whole answer within {seconds:g} s")


def untrusted(error: BaseException | None) -> str | None:
    """Why, and the remedy, if a certificate is behind the error. Trying again will not cure it."""
    while error is not None:
        if isinstance(error, ssl.SSLCertVerificationError):
            reason = getattr(error, "verify_message", None) or "it could not be verified"
            return (
                f"its certificate is not trusted ({reason.rstrip('.')}). If a proxy or an "
                "authority of your own signs it, set SSL_CERT_FILE to that authority's certificate"
            )
        error = error.__cause__ or error.__context__
    return None
