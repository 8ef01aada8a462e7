"""Files as their own programs write them."""

import io
import json
import zipfile
from unittest.mock import patch

from scrubjay_bot.importers import child_process, files
from scrubjay_bot.importers.job import ImportJob


def read(name, data):
    """The records, and what was said of the rest."""
    skipped = {}
    job = ImportJob(lambda source, origin, cause: skipped.update({source: str(cause)}))
    data = data.encode() if isinstance(data, str) else data
    # In this process, since one for each file would add minutes to the tests.
    with patch.object(child_process, "run", lambda convert, job: convert(job)):
        return list(files.read(data, name, name, job)), {**skipped, **job.left_out}


def parts(name, data):
    [record], _ = read(name, data)
    return [(part.place, record.text[part.start : part.end]) for part in record.parts]


def saved(document):
    document.save(stream := io.BytesIO())
    return stream.getvalue()


def zipped(members):
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            is_raw = isinstance(content, str | bytes)
            archive.writestr(name, content if is_raw else json.dumps(content))
    return stream.getvalue()


def text_of(name, data):
    [record], _ = read(name, data)
    return record.text
