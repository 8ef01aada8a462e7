"""Word documents, as they read with every tracked change accepted."""

import io
from collections.abc import Iterator

import mammoth

from scrubjay_bot.importers.formats import markdown, office
from scrubjay_bot.importers.formats.html import as_markdown, parse
from scrubjay_bot.importers.job import LARGEST_DOCUMENT, File, ImportJob
from scrubjay_storage.records import Record


def read(file: File, job: ImportJob) -> Iterator[Record]:
    data = file.read(LARGEST_DOCUMENT)
    archive = office.package(data, "Word")
    html = mammoth.convert_to_html(
        io.BytesIO(data),
        style_map="p[style-name='Title'] => h1:fresh",
        convert_image=lambda image: [],
        include_embedded_style_map=False,
    ).value
    record = file.record([(as_markdown(parse(html)), None, 0)])
    yield office.with_properties(markdown.with_own_details(record), archive)
