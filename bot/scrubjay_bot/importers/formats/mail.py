"""Mail, from `.eml` and mbox files: each message's own words, and its attachments."""

import base64
import email
import hashlib
import mimetypes
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from email import policy
from email.message import EmailMessage, MIMEPart
from email.utils import parseaddr, parsedate_to_datetime
from typing import Any

from scrubjay_bot.client import REDACTED
from scrubjay_bot.importers import metadata
from scrubjay_bot.importers.charsets import decode, storable
from scrubjay_bot.importers.errors import Empty, Unreadable
from scrubjay_bot.importers.formats import html
from scrubjay_bot.importers.formats.mail_history import QUOTED, without_history
from scrubjay_bot.importers.job import LARGEST_DOCUMENT, File, ImportJob
from scrubjay_storage.records import Record

_SEPARATOR = re.compile(rb"From \S* .{0,30}\d\d:\d\d|From \S*\s*$")
# The link in a blocker's email acts as its recipient, so no agent may find it in the memory.
_ACTION_LINK = re.compile(r"(?<=/blockers/)[0-9a-f]{48}\b")
_FORWARD = re.compile(r"\s*(?:\[[^\]]*\]\s*)?(?:fwd?|pd|wg|tr)\s*:", re.IGNORECASE)
_UNWANTED = re.compile(r"(?:^|,)\s*(?:Spam|Trash|Drafts?)\s*(?:,|$)")
_REPLY = re.compile(r"(?i)\s*(?:\[[^\]]*\]\s*)?(?:(?:re|odp|aw|sv|antw)\s*:\s*)+(.*)")
_HTML_HISTORY = (
    "blockquote.gmail_quote, .gmail_quote > blockquote, blockquote[type=cite], .yahoo_quoted"
)
# The plain copy of a mail has lost these.
_ONLY_IN_HTML = re.compile(
    r"(?i)line-through|<(?:s|strike|del|sup|table)\b|(?:face=|family:)\W*(?:symbol|wingd)"
)


def read(file: File, job: ImportJob) -> Iterator[Record | File]:
    data = file.read(LARGEST_DOCUMENT)
    if data[:2] in (b"\xff\xfe", b"\xfe\xff") or data.startswith(b"\xef\xbb\xbf"):
        data = decode(data).encode()
    yield from _mail(data.lstrip(), file, job)


def read_page(file: File, job: ImportJob) -> Iterator[Record]:
    """MHTML. Its sender and date are those of the saving, not of the page."""
    saved = email.message_from_bytes(file.read(LARGEST_DOCUMENT).lstrip(), policy=policy.default)
    pages = [_text(part) for part in saved.walk() if part.get_content_type() == "text/html"]
    if not pages:
        raise Unreadable("it holds no web page")
    sheets = (_text(part) for part in saved.walk() if part.get_content_type() == "text/css")
    yield html.record_of("".join([*pages, *(f"<style>{css}</style>" for css in sheets)]), file, job)


def read_box(file: File, job: ImportJob) -> Iterator[Record | File]:
    for line, data in _split(file, job):
        try:
            if data is None:
                raise Unreadable(f"it is larger than {LARGEST_DOCUMENT // 1_000_000} MB")
            yield from _mail(data, file, job)
        except Empty:
            job.leave_out("mails with no words of their own")
        except Exception as error:
            # Sparing the whole mailbox would keep an older reading of each other mail in it.
            where = f"{file.source}, the mail at line {line}"
            job.skip(where, f"{file.origin}/{line}", Unreadable.of(error))


def _split(file: File, job: ImportJob) -> Iterator[tuple[int, bytes | None]]:
    """One mail in memory at a time. None for one that is too large."""
    held, start = bytearray(), 0
    with file.open() as stream:
        for number, line in enumerate(iter(lambda: stream.readline(1_000_000), b""), 1):
            if not start and b"\r" in line.strip():
                raise Unreadable("its lines end with CR alone; save it with LF or CRLF")
            if _SEPARATOR.match(line.removeprefix(b"\xef\xbb\xbf")):
                if start:
                    yield start, bytes(held) if len(held) <= LARGEST_DOCUMENT else None
                    job.progress(job.done + stream.tell(), job.total)
                held, start = bytearray(), number
            elif not start and line.strip():
                raise Unreadable('it is not a mailbox, whose first line starts with "From "')
            elif len(held) <= LARGEST_DOCUMENT:
                held += line[1:] if re.match(rb">+From ", line) else line
    if not start:
        raise Empty
    yield start, bytes(held) if len(held) <= LARGEST_DOCUMENT else None


def _mail(data: bytes, file: File, job: ImportJob) -> Iterator[Record | File]:
    mail = email.message_from_bytes(data, policy=policy.default)
    if not ("from" in mail or "subject" in mail):
        raise Unreadable("it is not a mail: it has no sender or subject") if data else Empty
    yield from records_of(mail, file, job)


def records_of(mail: EmailMessage, file: File, job: ImportJob) -> Iterator[Record | File]:
    if _UNWANTED.search(_header(mail, "x-gmail-labels")):
        job.leave_out("mails labelled spam, trash or draft")
        return
    subject, sender = _header(mail, "subject"), _header(mail, "from")
    text = _own_words(mail, subject, file, job)
    # With its words, so that a mail which borrows another's id cannot replace it.
    known_by = repr((_header(mail, "message-id") or _date(mail), sender, text.split()))
    key = hashlib.sha256(known_by.encode()).hexdigest()
    text = _ACTION_LINK.sub(REDACTED, text)
    attached = list(_attachments(mail, file, key))
    if text.strip() or not attached:
        name, address = parseaddr(sender)
        yield replace(
            file.record([(text, {"subject": subject} if subject else None, 0)]),
            origin=f"mail:{key}",
            found_in=file.origin,
            title=subject or file.title,
            author=name or address or None,
            dated_at=_date(mail),
            outside="mail",
        )
    yield from attached


def _header(mail: EmailMessage, name: str) -> str:
    """Senders put any bytes in a header, and some break its parser."""
    written = next((value for key, value in mail.raw_items() if key.lower() == name), "")
    with suppress(Unreadable, UnicodeError):
        written = (
            written if written.isascii() else decode(written.encode("ascii", "surrogateescape"))
        )
    with suppress(Exception):
        written = str(policy.default.header_fetch_parse(name, written))
    return metadata.one_line(storable(written))


def _date(mail: EmailMessage) -> datetime | None:
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(_header(mail, "date"))
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    return None


def _own_words(mail: EmailMessage, subject: str, file: File, job: ImportJob) -> str:
    """What is forwarded stays: it is why the mail was sent, and is held nowhere else."""
    reply = _REPLY.match(subject)
    answers = reply or ("in-reply-to" in mail and not _FORWARD.match(subject))
    texts = []
    for body in _bodies(mail):
        text = _text(body)
        if body.get_content_subtype() == "html":
            page = html.parse(text)
            for first in page.select(".gmail_quote > blockquote:first-of-type") if answers else ():
                for attribution in list(first.previous_siblings):
                    attribution.extract()
            for quoted in reversed(page.select(_HTML_HISTORY)) if answers else ():
                for edge in quoted.select("br, p, div, li"):
                    edge.insert_before(QUOTED)
                said = filter(str.strip, quoted.get_text().split(QUOTED))
                last = " ".join(["", *said][-1].split())
                # A quote within a quote is no question to this sender.
                last = "" if quoted.parent and quoted.parent.css.closest(_HTML_HISTORY) else last
                quoted.replace_with(page.new_tag("p", string=QUOTED + last))
            text = html.as_markdown(page, file, job)
        elif str(body.get_param("format")).lower() == "flowed":
            joint = "" if str(body.get_param("delsp")).lower() == "yes" else " "
            text = re.sub(r"(?m)^(?!>|-- $)(.*) \n(?![>\n])", rf"\1{joint}", text)
        texts.append(text)
    text = "\n\n".join(texts)
    own = without_history(text, reply[1] if reply else "") if answers else text
    job.leave_out(
        "earlier mails under replies, with any answer typed into them", own.split() != text.split()
    )
    return own


def _bodies(part: Any) -> list[MIMEPart]:
    """A picture in the middle of a mail cuts its text in two."""
    if part.get_content_maintype() != "multipart":
        is_text = part.get_content_type() in ("text/plain", "text/html")
        return [part] if is_text and not (part.get_filename() or part.is_attachment()) else []
    found = [_bodies(inner) for inner in part.iter_parts()]
    if part.get_content_subtype() != "alternative":
        return [body for bodies in found for body in bodies]
    texts = [(text, bodies) for bodies in found if (text := "".join(map(_text, bodies)).strip())]
    return max(texts, key=lambda pair: bool(_ONLY_IN_HTML.search(pair[0])), default=("", []))[1]


def _text(part: MIMEPart) -> str:
    data = part.get_payload(decode=True)
    if not isinstance(data, bytes):
        return ""
    declared = part.get_content_charset("utf-8").replace("iso-8859-1", "cp1252")
    # Senders mislabel UTF-8, and bytes of another kind are hardly ever valid as it.
    for encoding in [declared] if data.isascii() else ["utf-8-sig", declared]:
        with suppress(LookupError, UnicodeError):
            return storable(data.decode(encoding))
    return decode(data)


def _attachments(mail: EmailMessage, file: File, key: str) -> Iterator[File]:
    inside: set[int] = set()
    for number, part in enumerate(mail.walk()):
        name, data, kind = (
            part.get_filename(),
            part.get_payload(decode=True),
            part.get_content_type(),
        )
        if id(part) in inside:
            continue
        if kind == "message/rfc822":
            inside.update(map(id, part.walk()))
            name, data = f"{(name or 'attached').removesuffix('.eml')}.eml", _enclosed(part)
        # A picture within the text is mostly a logo, and a signature file says nothing.
        logo = kind.startswith("image/") and ("content-id" in part or not part.is_attachment())
        if (
            (name or part.is_attachment())
            and isinstance(data, bytes)
            and not (logo or "signature" in kind)
        ):
            name = name or "attached" + (mimetypes.guess_extension(kind) or "")
            name = metadata.one_line(storable(name)).replace("/", "-")
            origin = f"{file.origin}/{key[:16]}-{number}"
            yield File.of(data, origin, f"{file.source}/{name}", file.depth + 1)


def _enclosed(part: Any) -> bytes:
    data: bytes = part.get_payload(0).as_bytes(policy=policy.default.clone(refold_source="none"))
    # Against the standard, some programs encode an attached mail.
    encoded = str(part.get("content-transfer-encoding")).lower() == "base64"
    return base64.b64decode(data) if encoded else data
