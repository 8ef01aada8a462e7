"""The addresses to which a sign-in may return.

Anyone can register a client and send a teammate its link. That gains them nothing as long as the
sign-in can end only at a trusted assistant, or on the teammate's own computer.
"""

import re
from collections.abc import Sequence

from pydantic import AnyUrl

from scrubjay_bot.settings import LOOPBACK


def is_local(url: AnyUrl) -> bool:
    return url.scheme in ("http", "https") and url.host in LOOPBACK


def is_allowed(url: AnyUrl, listed: Sequence[AnyUrl]) -> bool:
    """One that is listed with a closing slash stands for the plain paths below it."""
    if url.username or url.password or url.fragment is not None:
        return False
    forms = (re.escape(entry) + r"[\w/-]*" * entry.endswith("/") for entry in map(str, listed))
    return is_local(url) or any(re.fullmatch(form, str(url)) for form in forms)


def is_same(url: AnyUrl, registered: AnyUrl) -> bool:
    """A program on someone's computer listens on whichever port is free (RFC 8252)."""
    if is_local(url):
        parts = ("scheme", "username", "password", "host", "path", "query", "fragment")
        return all(getattr(url, part) == getattr(registered, part) for part in parts)
    return url == registered


def site(url: AnyUrl) -> str | None:
    """As a person knows it. None for their own computer."""
    if is_local(url):
        return None
    return url.host if url.scheme == "https" else str(url)
