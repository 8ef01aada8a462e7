"""A folder of mail over IMAP. It is opened read-only, so nothing is even marked as seen."""

import hashlib
import imaplib
import logging
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC
from typing import Any, TypeVar
from urllib.parse import unquote, urlsplit

from imapclient import IMAPClient
from imapclient.exceptions import CapabilityError, LoginError

from scrubjay_bot.importers.errors import Unreadable
from scrubjay_bot.importers.files import LARGEST_UPLOAD
from scrubjay_bot.network import deadline, untrusted
from scrubjay_bot.settings import Settings, SetupError
from scrubjay_bot.sync.errors import Broken, Failed, Lost
from scrubjay_bot.sync.retry import SECONDS_A_CALL, Again, patiently
from scrubjay_bot.sync.sources.base import Content, Gone, Item

T = TypeVar("T")

_LISTED = ["RFC822.SIZE", "INTERNALDATE", "BODY.PEEK[HEADER.FIELDS (MESSAGE-ID DATE FROM SUBJECT)]"]
_AT_ONCE = 500
_LOOPBACK = ("127.0.0.1", "::1", "localhost")


class Mailbox:
    def __init__(self, settings: Settings, address: str) -> None:
        self._password = settings.imap_password.get_secret_value() if settings.imap_password else ""
        self._password = self._password.strip("\r\n")
        if not self._password or not self._password.isprintable():
            raise SetupError("Set SCRUBJAY_IMAP_PASSWORD to the mailbox's password.")
        self._url = urlsplit(address)
        self._folder = unquote(self._url.path[1:])
        self._client: Any = None
        self._validity: int | None = None
        self._empty, self._whole = True, False
        # At its debug level it logs the mail.
        logging.getLogger("imapclient").setLevel(logging.ERROR)

    def close(self) -> None:
        if client := self._client:
            self._client = None
            with suppress(OSError, imaplib.IMAP4.error), deadline(5, client.socket()):
                client.logout()
            with suppress(OSError):
                client.shutdown()

    def root(self) -> Item:
        self._ask(lambda client: None)
        *within, name = self._folder.split("/")
        return Item("root", name, is_folder=True, within=(*within,))

    def children(self, item: Item, noted: Sequence[str]) -> Iterator[Item]:
        if not item.is_folder:
            return
        uids = sorted(self._ask(lambda client: client.search(["UNDELETED", "UNDRAFT"])))
        for start in range(0, len(uids), _AT_ONCE):
            for uid, facts in sorted(self._fetch(uids[start : start + _AT_ONCE], _LISTED).items()):
                self._empty = False
                yield _item(uid, facts)
        self._whole = True

    def fetch(self, item: Item) -> Content:
        if item.raw["size"] > LARGEST_UPLOAD:
            raise Unreadable(f"it is larger than {LARGEST_UPLOAD // 1_000_000} MB")
        uid = item.raw["uid"]
        if not (data := self._fetch([uid], ["BODY.PEEK[]"]).get(uid, {}).get(b"BODY[]")):
            raise Gone
        return Content(data, ".eml", None, None, item.raw["arrived"], uploaded=True, outside="mail")

    def holds(self, item_id: str) -> bool:
        if not self._whole:
            raise Broken("The mail server broke off its listing.")
        if self._empty:
            raise Lost("The mail folder is empty. If it stays so for a day, its copy is removed.")
        return False

    def _fetch(self, uids: list[int], wanted: list[str]) -> dict[int, dict[bytes, Any]]:
        found = self._ask(lambda client: client.fetch(uids, wanted))
        # A server also reports flags that someone else has changed meanwhile.
        return {uid: facts for uid, facts in found.items() if _body(facts) is not None}

    def _ask(self, call: Callable[[Any], T]) -> T:
        """One connection serves a run, since servers limit how often an account signs in."""

        def attempt() -> T:
            try:
                kept = [self._client.socket()] if self._client else []
                with deadline(SECONDS_A_CALL, *kept):
                    if not self._client:
                        self._open()
                    return call(self._client)
            except (OSError, imaplib.IMAP4.error) as error:
                self.close()
                raise _failure(error) from None

        return patiently(attempt)

    def _open(self) -> None:
        url, user = self._url, unquote(self._url.username or "")
        secure = url.scheme == "imaps"
        client = IMAPClient(url.hostname, url.port, ssl=secure, timeout=120)
        self._client, client.normalise_times = client, False
        if not secure and url.hostname not in _LOOPBACK:
            client.starttls()
        # LOGIN carries ASCII alone.
        sign_in = client.login if (user + self._password).isascii() else client.plain_login
        sign_in(user, self._password)
        if not client.folder_exists(self._folder):
            names = ", ".join(name for _, _, name in client.list_folders())
            raise Lost("The mailbox has no such folder.", f"Its folders: {names}"[:2000])
        validity = client.select_folder(self._folder, readonly=True)[b"UIDVALIDITY"]
        if self._validity not in (None, validity):
            raise Failed("The mail server renumbered the folder while it was being read.")
        self._validity = validity


def _item(uid: int, facts: dict[bytes, Any]) -> Item:
    """Known by its headers and not its UID, which a new UIDVALIDITY would hand to another mail."""
    size, headers = facts[b"RFC822.SIZE"], _body(facts) or b""
    arrived = facts[b"INTERNALDATE"].astimezone(UTC)
    known_by: list[object] = [*sorted(headers.split())]
    if b"message-id:" not in headers.lower():
        known_by += [size, arrived.isoformat()]
    name = f"{arrived:%Y-%m-%d %H:%M} UTC"
    return Item(
        hashlib.sha256(repr(known_by).encode()).hexdigest(),
        name,
        str(size),
        raw={"uid": uid, "size": size, "arrived": arrived},
        place=f"the mail of {name}",
    )


def _body(facts: dict[bytes, Any]) -> bytes | None:
    """Each server spells the list of headers back in its own way."""
    return next((value for key, value in facts.items() if key.startswith(b"BODY[")), None)


def _failure(error: Exception) -> Exception:
    """The server's own words are left out, as some repeat the command."""
    if isinstance(error, TimeoutError):
        return Again(Failed("The mail server took too long to answer."))
    if cause := untrusted(error):
        return Failed(f"The mail server will not do: {cause}.")
    if isinstance(error, CapabilityError):
        return Failed("The mail server offers no STARTTLS, so it got no password. Try imaps://.")
    if isinstance(error, LoginError):
        return Failed(
            "The mail server refused the user or the password. Check SCRUBJAY_IMAP_PASSWORD: "
            "many services need an app password."
        )
    if isinstance(error, OSError | imaplib.IMAP4.abort):
        return Again(Failed("The mail server could not be reached."))
    return Broken("The mail server refused a request.")
