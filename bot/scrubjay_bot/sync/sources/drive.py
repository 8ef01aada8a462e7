"""A Google Drive folder or shared drive, with every file under it, read as a service account."""

import json
import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import datetime
from http.client import HTTPException
from pathlib import Path, PurePosixPath
from typing import Any

import httplib2
from google.auth.exceptions import RefreshError, TransportError
from google.oauth2.service_account import Credentials
from google_auth_httplib2 import AuthorizedHttp
from googleapiclient.discovery import build
from googleapiclient.errors import HttpError

from scrubjay_bot.importers.errors import Unreadable
from scrubjay_bot.importers.files import LARGEST_UPLOAD, SUFFIXES
from scrubjay_bot.network import deadline, untrusted
from scrubjay_bot.settings import Settings, SetupError
from scrubjay_bot.sync.errors import Broken, Failed, Lost, RateLimited
from scrubjay_bot.sync.retry import SECONDS_A_CALL, Again, patiently
from scrubjay_bot.sync.sources.base import Content, Gone, Item
from scrubjay_storage import syncs

_GOOGLE = "application/vnd.google-apps."
_OFFICE = "application/vnd.openxmlformats-officedocument."
_TYPES = {
    ".docx": _OFFICE + "wordprocessingml.document",
    ".xlsx": _OFFICE + "spreadsheetml.sheet",
    ".pptx": _OFFICE + "presentationml.presentation",
    ".pdf": "application/pdf",
    ".txt": "text/plain",
    ".md": "text/markdown",
    ".csv": "text/csv",
    ".tsv": "text/tab-separated-values",
    ".html": "text/html",
    ".xls": "application/vnd.ms-excel",
}
# Pictures can take a document past Google's limit on exports, which its bare text is within.
_EXPORTS = {
    "document": (".docx", ".txt"),
    "spreadsheet": (".xlsx",),
    "presentation": (".pptx", ".txt"),
}
_FIELDS = (
    "id,name,mimeType,parents,trashed,driveId,modifiedTime,md5Checksum,size,webViewLink,"
    "lastModifyingUser/displayName,owners/displayName,capabilities/canDownload"
)
_LIMITS = {"rateLimitExceeded", "userRateLimitExceeded", "dailyLimitExceeded"}
_OF_ONE_FILE = {
    "exportSizeLimitExceeded": "it is larger than Google will export",
    "cannotDownloadAbusiveFile": "Google has marked it as harmful",
    "cannotDownloadFile": "its owner has turned off downloads",
    "cannotExportFile": "its owner has turned off downloads",
}


class Drive:
    def __init__(self, settings: Settings, root: str) -> None:
        credentials = _credentials(settings)
        self._account = credentials.service_account_email
        self._http = AuthorizedHttp(
            credentials,
            httplib2.Http(timeout=120, ca_certs=os.environ.get("SSL_CERT_FILE") or None),
        )
        self._files = build(
            "drive",
            "v3",
            http=self._http,
            static_discovery=True,
            cache_discovery=False,
            client_options={"api_endpoint": settings.drive_api_url.rstrip("/") + "/"},
        ).files()
        logging.getLogger("googleapiclient").setLevel(logging.ERROR)
        self._root = root
        self._inside = {root: True}

    def close(self) -> None:
        self._http.close()

    def root(self) -> Item:
        if (found := self._get(self._root)) is None:
            raise Lost(
                "Drive does not show the folder: it is in the trash, or is not shared with "
                f"{self._account}."
            )
        if not (item := _item(found)).is_folder:
            raise Failed("That is a file. Choose the folder that holds it.")
        return item

    def children(self, item: Item, noted: Sequence[str]) -> Iterator[Item]:
        if not item.is_folder:
            return
        self._inside[item.id] = True
        request = self._files.list(
            q=f"'{item.id}' in parents and trashed = false",
            fields=f"nextPageToken,incompleteSearch,files({_FIELDS})",
            pageSize=1000,
            supportsAllDrives=True,
            includeItemsFromAllDrives=True,
            # Naming the drive would need membership of it, where only a folder may be shared.
            corpora="allDrives" if "driveId" in item.raw else "user",
        )
        while request is not None:
            try:
                reply = _ask(request)
            except Gone:
                return
            yield from map(_item, reply["files"])
            if reply.get("incompleteSearch"):
                raise Broken("Drive would not list the whole of a folder.")
            request = self._files.list_next(request, reply)

    def fetch(self, item: Item) -> Content:
        file = item.raw
        if not file.get("capabilities", {}).get("canDownload", True):
            raise Unreadable(_OF_ONE_FILE["cannotDownloadFile"])
        native = file["mimeType"].startswith(_GOOGLE)
        data, suffix = self._export(file) if native else self._download(file)
        people = (file.get("lastModifyingUser", {}), *file.get("owners", ()))
        return Content(
            data,
            suffix,
            file.get("webViewLink") or syncs.link("drive", item.id),
            next(filter(None, (person.get("displayName") for person in people)), None),
            datetime.fromisoformat(file["modifiedTime"]),
            uploaded=not native,
        )

    def holds(self, item_id: str) -> bool:
        if item_id not in self._inside:
            found = self._get(item_id) or {}
            self._inside[item_id] = any(map(self.holds, found.get("parents", ())))
        return self._inside[item_id]

    def _export(self, file: dict[str, Any]) -> tuple[bytes, str]:
        kind = file["mimeType"].removeprefix(_GOOGLE)
        refusal = Unreadable(
            "it is a shortcut, and those are not followed"
            if kind == "shortcut"
            else "it is not a document, a spreadsheet or slides"
        )
        for suffix in _EXPORTS.get(kind, ()):
            try:
                request = self._files.export_media(fileId=file["id"], mimeType=_TYPES[suffix])
                return _ask(request), suffix
            except Unreadable as error:
                refusal = error
        raise refusal

    def _download(self, file: dict[str, Any]) -> tuple[bytes, str]:
        suffix = PurePosixPath(file["name"]).suffix.lower()
        # The only JSON that is read is a chat export, which no sync takes.
        if suffix not in SUFFIXES - {".json"}:
            suffix = next((s for s, mime in _TYPES.items() if mime == file["mimeType"]), "")
        if not suffix:
            raise Unreadable("files of its type are not read")
        if int(file.get("size", 0)) > LARGEST_UPLOAD:
            raise Unreadable(f"it is larger than {LARGEST_UPLOAD // 1_000_000} MB")
        return _ask(self._files.get_media(fileId=file["id"], supportsAllDrives=True)), suffix

    def _get(self, item_id: str) -> dict[str, Any] | None:
        try:
            found = _ask(self._files.get(fileId=item_id, fields=_FIELDS, supportsAllDrives=True))
        except Gone:
            return None
        return None if found.get("trashed") else dict(found)


def _credentials(settings: Settings) -> Any:
    given = settings.drive_key.get_secret_value().strip() if settings.drive_key else ""
    try:
        text = given if given.startswith("{") else Path(given).expanduser().read_bytes()
        return Credentials.from_service_account_info(  # type: ignore[no-untyped-call]
            json.loads(text), scopes=["https://www.googleapis.com/auth/drive.readonly"]
        )
    except (OSError, ValueError, AttributeError, TypeError):
        raise SetupError(
            "Set SCRUBJAY_DRIVE_KEY to the JSON key of a Google service account, or to its path."
        ) from None


def _item(file: dict[str, Any]) -> Item:
    # Not Drive's own `version`, which moves with every comment and change of sharing.
    version = [file.get(key) for key in ("modifiedTime", "md5Checksum", "capabilities")]
    return Item(
        file["id"], file["name"], str(version), file["mimeType"] == _GOOGLE + "folder", file
    )


def _ask(request: Any) -> Any:
    def attempt() -> Any:
        try:
            with deadline(SECONDS_A_CALL), closing(request.http):
                return request.execute()
        except HttpError as error:
            raise _failure(error) from None
        except RefreshError as error:
            if error.retryable:
                raise Again(Failed("Google's sign-in is not working.")) from None
            raise _refused() from None
        except TimeoutError:
            raise Again(Broken("Drive took too long to answer.")) from None
        except (OSError, HTTPException, httplib2.HttpLib2Error, TransportError) as error:
            if cause := untrusted(error):
                raise Failed(f"Drive will not do: {cause}.") from None
            raise Again(Failed("Drive could not be reached.")) from None

    return patiently(attempt)


def _refused() -> Failed:
    return Failed("Google refused the key. Set a new one as SCRUBJAY_DRIVE_KEY.")


def _failure(error: Any) -> Exception:
    status, wait = error.resp.status, error.resp.get("retry-after")
    try:
        reason = json.loads(error.content)["error"]["errors"][0]["reason"]
    except (ValueError, LookupError, TypeError):
        reason = None
    if status == 429 or reason in _LIMITS:
        return Again(RateLimited("Drive is limiting how fast it may be read."), wait)
    if status == 401:
        return _refused()
    if reason == "notFound":
        return Gone()
    if reason == "accessNotConfigured":
        return Failed("Turn on the Google Drive API in the service account's project.")
    if reason in _OF_ONE_FILE:
        return Unreadable(_OF_ONE_FILE[reason])
    broken = Broken(f"Drive answered with error {status}.")
    return Again(broken, wait) if status >= 500 else broken
