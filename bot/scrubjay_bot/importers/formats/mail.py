"""Mail, from `.eml` and mbox files: each message's own words, and its attachments."""

import email
import hashlib
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from email import policy
from email.message import EmailMessage, MIMEPart
from email.utils import parseaddr, parsedate_to_datetime

from scrubjay_bot.client import REDACTED
from scrubjay_bot.importers import metadata
from scrubjay_bot.importers.charsets import decode, storable
from scrubjay_bot.importers.errors import Empty, Unreadable
from scrubjay_bot.importers.formats import html
from scrubjay_bot.importers.job import LARGEST_DOCUMENT, File, ImportJob
from scrubjay_storage.records import Record

_SEPARATOR = re.compile(rb"From \S* .{0,30}\d\d:\d\d|From \S*\s*$")
# The link in a blocker's email acts as its recipient, so no agent may find it in the memory.
_ACTION_LINK = re.compile(r"(?<=/blockers/)[0-9a-f]{48}\b")
_FORWARD = re.compile(r"\s*(?:\[[^\]]*\]\s*)?(?:fwd?|pd|wg|tr)\s*:", re.IGNORECASE)
_UNWANTED = re.compile(r"(?:^|,)\s*(?:Spam|Trash|Drafts?)\s*(?:,|$)")
_WROTE = re.compile(
    r"^(?:On|W dniu|Dnia|Dne|Am|Le|El|\w{2,6}\.?,? \d)\b.{0,200}(?:\n.{0,200})?"
    r"\b(?:wrote|napisał|pisze|napsal|píše|schrieb|a écrit|escribió|odesílatel).{0,100}:[ \t]*$",
    re.MULTILINE,
)
# Outlook marks no line of the history: all that follows its header is quoted.
_HISTORY = re.compile(
    r"^[ \t]*-{2,} ?(?:Original Message|Wiadomość oryginalna|Oryginalna wiadomość|Původní \S+"
    r"|Ursprüngliche Nachricht) ?-{2,}"
    r"|^(?:[_-]{3,}\s{1,5})?\*?(?:From|Od|Von|De) ?:.{1,300}\n{1,2}"
    r"\*?(?:Sent|Date|Wysłan[oe]|Data|Odesláno|Datum|Gesendet|Envoyé) ?:",
    re.MULTILINE | re.IGNORECASE,
)
_HTML_HISTORY = ".gmail_quote, .yahoo_quoted, .moz-cite-prefix, blockquote[type=cite]"


def read(file: File, job: ImportJob) -> Iterator[Record | File]:
    data = file.read(LARGEST_DOCUMENT)
    if data[:2] in (b"\xff\xfe", b"\xfe\xff") or data.startswith(b"\xef\xbb\xbf"):
        data = decode(data).encode()
    yield from _mail(data.lstrip(), file, job)


def read_box(file: File, job: ImportJob) -> Iterator[Record | File]:
    for line, data in _split(file, job):
        try:
            if data is None:
                raise Unreadable(f"it is larger than {LARGEST_DOCUMENT // 1_000_000} MB")
            yield from _mail(data, file, job)
        except Empty:
            job.left_out["mails with no words of their own"] += 1
        except Exception as error:
            job.skip(f"{file.source}, the mail at line {line}", file.origin, Unreadable.of(error))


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
    if _UNWANTED.search(_header(mail, "x-gmail-labels")):
        job.left_out["mails labelled spam, trash or draft"] += 1
        return
    subject, sender = _header(mail, "subject"), _header(mail, "from")
    text = _own_words(mail, forwarded=bool(_FORWARD.match(subject)))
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
    with suppress(Unreadable):
        written = decode(written.encode("ascii", "surrogateescape"))
    with suppress(Exception):
        written = str(policy.default.header_fetch_parse(name, written))
    return metadata.one_line(storable(written))


def _date(mail: EmailMessage) -> datetime | None:
    with suppress(ValueError, OverflowError):
        moment = parsedate_to_datetime(_header(mail, "date"))
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    return None


def _own_words(mail: EmailMessage, *, forwarded: bool) -> str:
    """What is forwarded stays: it is why the mail was sent, and is held nowhere else."""
    body = mail.get_body(("plain", "html"))
    if body is not None and not _text(body).strip():
        body = mail.get_body(("html",))
    if body is None:
        return ""
    text = _text(body)
    if body.get_content_subtype() == "html":
        page = html.parse(text)
        for quoted in () if forwarded else page.select(_HTML_HISTORY):
            quoted.extract()
        text = html.as_markdown(page)
    elif str(body.get_param("format")).lower() == "flowed":
        joint = "" if str(body.get_param("delsp")).lower() == "yes" else " "
        text = re.sub(r"(?<!\n--) \n(?![>\n])", joint, text)
    if forwarded:
        return text
    text = _HISTORY.split(text, maxsplit=1)[0]
    if (wrote := _WROTE.search(text)) and not text[wrote.end() :].lstrip().startswith(">"):
        text = text[: wrote.start()]
    lines = _WROTE.sub("", text).split("\n")
    own = "\n".join("" if line.lstrip().startswith(">") else line for line in lines)
    return re.sub(r"\n{3,}", "\n\n", own)


def _text(part: MIMEPart) -> str:
    data = part.get_payload(decode=True)
    if not isinstance(data, bytes):
        return ""
    with suppress(LookupError, UnicodeDecodeError):
        charset = part.get_content_charset("utf-8").replace("iso-8859-1", "cp1252")
        return storable(data.decode(charset))
    return decode(data)


def _attachments(mail: EmailMessage, file: File, key: str) -> Iterator[File]:
    for number, part in enumerate(mail.walk()):
        name, data = part.get_filename(), part.get_payload(decode=True)
        # Pictures are mostly logos in signatures, and a signature file says nothing.
        decoration = (
            part.get_content_maintype() == "image" or "signature" in part.get_content_type()
        )
        if part is not mail and part.get_content_type() == "message/rfc822":
            continue
        if name and isinstance(data, bytes) and not decoration:
            name = metadata.one_line(storable(name)).replace("/", "-")
            origin = f"{file.origin}/{key[:16]}-{number}"
            yield File.of(data, origin, f"{file.source}/{name}", file.depth + 1)
