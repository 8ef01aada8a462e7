"""Reads any supported file, choosing the reader by its name and its content."""

import importlib
import logging
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from scrubjay_bot.importers import child_process
from scrubjay_bot.importers.errors import Empty, Unreadable
from scrubjay_bot.importers.formats import discord_export, notion_export, slack_export, zip
from scrubjay_bot.importers.job import File, ImportJob
from scrubjay_bot.importers.loader import Loader, Summary
from scrubjay_bot.importers.metadata import one_line
from scrubjay_storage.database import Actor
from scrubjay_storage.errors import Invalid
from scrubjay_storage.records import Record

log = logging.getLogger(__name__)

LARGEST_UPLOAD = 50_000_000
# Raise it when the readers improve, and every sync reads its files again.
READING = 3

_FormatReader = Callable[[File, ImportJob], Iterator[Record | File]]

# Named rather than imported, since each converter takes a while to load.
_READERS = {
    "markdown.read": ".md .markdown .mdx .txt .text",
    "pdf.read": ".pdf",
    "documents.read": ".docx .docm .odt .rtf .pptx .pptm .ppsx .odp .ods",
    "html.read": ".html .htm .xhtml",
    "mail.read_page": ".mht .mhtml",
    "markup.read": ".rst .adoc .asciidoc",
    "subtitles.read": ".vtt .srt",
    "ocr.read": ".png .jpg .jpeg .tif .tiff .bmp .webp",
    "csv.read": ".csv .tsv",
    "excel.read": ".xlsx .xlsm .xls",
    "mail.read": ".eml",
    "outlook.read": ".msg",
    "mail.read_box": ".mbox .mbx",
    "discord_export.read": ".json",
}
_BY_SUFFIX = {suffix: name for name, suffixes in _READERS.items() for suffix in suffixes.split()}
# Confluence's "Word" export is a .doc in name only.
SUFFIXES = frozenset({*_BY_SUFFIX, ".zip", ".doc"})
_SAVE_AS = {".doc .pages": ".docx", ".numbers .xlsb": ".xlsx", ".ppt .key": ".pptx"}


def read(data: bytes, origin: str, source: str, job: ImportJob | None = None) -> Iterator[Record]:
    """Raises `Unreadable`. Each record has `origin`, or one under it, and so goes when it does.

    What an archive holds but cannot give is told to `job`, or else to the log.
    """
    for record in _read_bytes(data, origin, source, job or ImportJob(_log_skip)):
        if said := record.said:
            parent = said.parent and f"{origin}/{said.parent}"
            said = replace(said, conversation=f"{origin}/{said.conversation}", parent=parent)
        inside = f"{record.origin}/".startswith(f"{origin}/")
        yield record if inside else replace(record, origin=f"{origin}/{record.origin}", said=said)


def _read_bytes(data: bytes, origin: str, source: str, job: ImportJob) -> Iterator[Record]:
    """Plain text needs no converter, and so is spared the start of a process."""
    plain = _BY_SUFFIX.get(_suffix(File.of(data, origin, source))) == "markdown.read"
    convert = partial(_convert, data, origin, source)
    return convert(job) if plain else child_process.run(convert, job)


def _convert(data: bytes, origin: str, source: str, job: ImportJob) -> Iterator[Record]:
    try:
        yield from _read(File.of(data, origin, source), job)
    except Exception as error:
        raise Unreadable.of(error) from None


def upload_name(name: str) -> str:
    return "/".join(part for part in re.split(r"[/\\]", one_line(name)) if part.strip(". "))


def upload(
    uploader: Actor, scope: str | None, name: str, data: bytes, outside: str | None = None
) -> Summary:
    """For a person or an agent, by default into the private scope. It replaces their earlier
    upload of the same name. Raises `Invalid` with the cause if nothing in it can be read."""
    loader = Loader(uploader, scope)
    if not (name := upload_name(name)):
        raise Invalid("The file has no name.")
    try:
        if len(data) > LARGEST_UPLOAD:
            raise Unreadable(f"it is larger than {LARGEST_UPLOAD // 1_000_000} MB")
        found = _read_bytes(data, name, name, loader.job())
        summary = loader.load(replace(r, outside=r.outside or outside) for r in found)
    except Unreadable as error:
        if not loader.summary.stored:
            raise Invalid(f"I could not read {name}: {error}.") from None
        loader.skip(name, name, error.midway())
        return loader.summary
    if not summary.stored:
        raise Invalid(" ".join([f"Nothing in {name} was imported.", *summary.lines()[:-1][:10]]))
    return loader.remove_others(name + "/")


def read_all(files: Sequence[File], job: ImportJob) -> Iterator[Record]:
    """One bad file never stops the rest."""
    exports, rest = slack_export.exports(files)
    job.total += sum(file.size for file in files)
    for export in exports:
        yield from slack_export.read(export, job)
    for file in notion_export.without_repeats(rest):
        record = None
        try:
            for record in _read(file, job):
                yield record
        except Exception as error:
            cause = Unreadable.of(error)
            job.skip(file.source, file.origin, cause.midway() if record else cause)
        job.advance(file.size)


def _read(file: File, job: ImportJob) -> Iterator[Record]:
    suffix = _suffix(file)
    if suffix == ".zip":
        with zip.members(file, job) as members:
            if not members:
                raise Unreadable("it is an archive with nothing in it")
            yield from read_all(members, job)
    elif suffix == ".json" or not job.channels:
        if discord_export.private_leftover(file):
            raise Unreadable("it belongs to a direct message; export that as JSON to bring it in")
        for found in _reader(suffix, file)(file, job):
            if isinstance(found, Record):
                yield notion_export.as_page(found, file)
            elif found.depth > zip.DEEPEST:
                job.skip(found.source, found.origin, Unreadable("it is attached too deeply"))
            else:
                yield from (replace(r, outside="mail") for r in read_all([found], job))


def _suffix(file: File) -> str:
    """What the file is, where its name is missing or misleads."""
    suffix = file.path.suffix.lower()
    if suffix not in SUFFIXES and suffix and not re.search(r"[ \d]", suffix):
        return suffix
    with file.open() as stream:
        head = stream.read(2000)
    if head.startswith(b"%PDF-"):
        return ".pdf"
    if suffix in (".doc", ".docx") and head.startswith(b"{\\rtf"):
        return ".rtf"
    if suffix in (".doc", ".xls") and re.search(rb"(?im)^MIME-Version:", head):
        return ".mhtml"
    if suffix == ".doc":
        return {b"PK": ".docx"}.get(head[:2], ".html" if b"<html" in head.lower() else suffix)
    if suffix == ".xls" and head and not head.startswith((b"PK", b"\xd0\xcf")):
        # Web applications give a page or a CSV this name, and Excel opens it all the same.
        return ".html" if re.search(rb"(?i)<(?:html|table)", head) else ".csv"
    if suffix not in SUFFIXES and re.match(rb"From \S+ .*\d\d:\d\d.*\n[\w-]+:", head):
        return ".mbox"
    return suffix


def _reader(suffix: str, file: File) -> _FormatReader:
    if suffix not in _BY_SUFFIX:
        better = next((to for given, to in _SAVE_AS.items() if suffix in given.split()), None)
        if better:
            raise Unreadable(f"{suffix} files are not read; save it as {better}")
        if suffix:
            raise Unreadable(f"{suffix} files are not read")
        raise Unreadable("its name does not say what it is")
    if not file.size:
        raise Empty
    module, function = _BY_SUFFIX[suffix].split(".")
    reader: _FormatReader = getattr(
        importlib.import_module(f"{__package__}.formats.{module}"), function
    )
    return reader


def _log_skip(source: str, origin: str, cause: Unreadable) -> None:
    log.warning("Skipped %s: %s", source, cause)
