"""Links that open a file at a line, as GitHub and GitLab write them."""

from pathlib import PurePosixPath

# Without it Markdown is shown rendered, and has no lines.
_PLAIN = "?plain=1"
_LINED = {".md", ".markdown", ".mdx", ".txt", ".text", ".rst", ".adoc", ".csv", ".tsv"}


def with_lines(url: str | None) -> str | None:
    """The link to store for a file, which `at_line` can then complete."""
    if url and "/blob/" in url and PurePosixPath(url).suffix.lower() in _LINED:
        return url + _PLAIN
    return url


def at_line(url: str | None, line: int) -> str | None:
    return f"{url}#L{line}" if line and url and url.endswith(_PLAIN) else url
