"""Outlook's `.msg`, read as the mail that it holds."""

from collections.abc import Iterator
from email.message import EmailMessage
from email.utils import format_datetime

from oxmsg import Message

from scrubjay_bot.importers.errors import Unreadable
from scrubjay_bot.importers.formats import mail, office
from scrubjay_bot.importers.job import LARGEST_DOCUMENT, File, ImportJob
from scrubjay_bot.importers.metadata import one_line
from scrubjay_storage.records import Record

_MESSAGE_ID, _CONTENT_ID = 0x1035, 0x3712


def read(file: File, job: ImportJob) -> Iterator[Record | File]:
    data = file.read(LARGEST_DOCUMENT)
    if not data.startswith(office.OLD_FORMAT):
        raise Unreadable("it is not a file that Outlook could open")
    saved, message = Message.load(data), EmailMessage()
    if saved.body is None and saved.html_body is None:
        job.leave_out(f"bodies that {file.source} keeps only as rich text; save it as .eml")
    message.set_content(saved.body or "")
    if saved.html_body:
        message.add_alternative(saved.html_body, subtype="html")
    for name, value in {
        "From": saved.sender,
        "Subject": saved.subject,
        "Message-ID": saved.properties.str_prop_value(_MESSAGE_ID),
        "Date": saved.sent_date and format_datetime(saved.sent_date),
    }.items():
        message.set_raw(name, one_line(value or ""))
    for attached in saved.attachments:
        if not attached.attached_by_value:
            job.leave_out(f"Outlook items attached to {file.source}; save each as a file")
        elif not (
            attached.properties.str_prop_value(_CONTENT_ID)
            and "image/" in (attached.mime_type or "")
        ):
            name = one_line(attached.file_name or "attached")
            message.add_attachment(
                attached.file_bytes or b"", "application", "octet-stream", filename=name
            )
    yield from mail.records_of(message, file, job)
