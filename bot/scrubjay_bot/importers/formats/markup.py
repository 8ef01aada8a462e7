"""reStructuredText and AsciiDoc, through pandoc."""

import re
from collections.abc import Iterator
from pathlib import Path

import pypandoc

from scrubjay_bot.importers.child_process import output_of
from scrubjay_bot.importers.formats import html
from scrubjay_bot.importers.job import File, ImportJob
from scrubjay_storage.records import Record

# The one that came with the package, since an older one on the path reads no AsciiDoc.
_PANDOC = str(Path(pypandoc.__file__).with_name("files") / "pandoc")
_OPTIONS = (
    "+RTS -M2g -RTS --sandbox --standalone --to html --wrap none --metadata document-css=false"
)
_INCLUDE = re.compile(r"(?m)^(?:include::.*\]|[ \t]*\.\. (?:literal)?include::.*)$")
_COMMENT = re.compile(r"(?ms)^/{4,}$.*?^/{4,}$")
_DATED = re.compile(r"(?m)^(= .+\n\w.*\n)(?=[^\Wv][^,\n]*$)")
_CHANGE = re.compile(r"(?m)^([ \t]*\.\. )(deprecated|version\w+)::")
_CONDITION = re.compile(r"(ifn?def|ifeval|endif)::([^\[]*)\[(.*)\]")


def read(file: File, job: ImportJob) -> Iterator[Record]:
    text, included = _INCLUDE.subn("", job.text(file))
    job.leave_out(f"other files that {file.source} includes", included)
    if file.path.suffix.lower() == ".rst":
        # pandoc does not know Sphinx's notices, and would drop their names.
        options, text = ["--from", "rst"], _CHANGE.sub(r"\1admonition:: \2", text)
    else:
        # pandoc prints a block of comment, and loses a header whose date has no version.
        text = _DATED.sub(r"\1v1, ", _COMMENT.sub("", text))
        numbered = re.search("(?m)^:(?:sectnums|numbered):", text)
        options, text = ["--from", "asciidoc", *["-N"] * bool(numbered)], "\n".join(_shown(text))
    options += ["--variable", f"pagetitle={file.title}"]
    page = output_of(_PANDOC, *_OPTIONS.split(), *options, given=text.encode())
    yield html.record_of(page, file, job)


def _shown(asciidoc: str) -> Iterator[str]:
    """pandoc takes a condition for text. One that computes is taken to hold."""
    defined, holding = set(re.findall(r"(?m)^:([\w-]+):", asciidoc)), list[bool]()
    for line in asciidoc.split("\n"):
        kind, names, inline = found.groups() if (found := _CONDITION.fullmatch(line)) else ("",) * 3
        holds = kind == "ifeval" or defined.isdisjoint(re.split("[,+]", names)) == (
            kind == "ifndef"
        )
        if kind == "endif":
            del holding[-1:]
        elif kind == "ifeval" or (kind and not inline):
            holding.append(holds and all(holding[-1:]))
        elif all(holding[-1:]) and (holds or not kind):
            yield inline or line
