"""A scope as Markdown files. The same content always gives the same bytes."""

import hashlib
import re
import unicodedata
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from itertools import groupby

from scrubjay_storage.exports import Exported, Version

_DEEPEST = 6
_RESERVED = re.compile(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
_WAITING = {"pending": "Waiting for a decision", "outdated": "Revised before any decision"}


def front_page(scopes: Iterable[str]) -> str:
    listed = "".join(f"- [{_inline(scope)}]({folder(scope)}/README.md)\n" for scope in scopes)
    return (
        "# Team memory\n\n"
        "Scrubjay writes this folder. Changes made here are overwritten, and never read back.\n\n"
        f"{listed}"
    )


def folder(scope: str) -> str:
    """Two scopes never share one, whatever their names lose on the way."""
    plain = "/".join(map(_file_name, scope.split("/")))
    return plain if plain == scope else f"{plain}-{_tag(scope)}"


def scope_files(
    scope: str, memories: Iterable[list[Version]], records: Iterable[Exported]
) -> Iterator[tuple[str, str]]:
    """Each file's path and text."""
    home, used = folder(scope), []
    for versions in memories:
        yield f"{home}/memories/{versions[0].id}.md", _memory(versions)
        used += [version for version in versions if version.in_use]
    for path, group in groupby(records, _path):
        found = list(group)
        text = _document(found[0]) if found[0].kind == "document" else _talk(found)
        yield f"{home}/records/{path}", text
    yield f"{home}/README.md", _summary(scope, used)


def _path(record: Exported) -> str:
    """A file for a document, and for each month of a channel or a conversation. The id or the tag
    tells apart names that repeat, or that differ only in case."""
    path = "/".join([_file_name(part) for part in record.source.split("/")][-_DEEPEST:])
    if record.kind == "document":
        return f"{path.removesuffix('.md')}-{record.id}.md"
    month = f"{record.dated_at.astimezone(UTC):%Y-%m}" if record.dated_at else "undated"
    return f"{path}-{_tag(record.source)}/{month}.md"


def _tag(name: str) -> str:
    return hashlib.sha256(name.encode()).hexdigest()[:8]


def _summary(scope: str, used: list[Version]) -> str:
    parts, kind = [f"# {_inline(scope)}"], None
    parts.append(
        "Approved memory in use. `memories/` has every version and decision, "
        "and `records/` what was said or written."
    )
    for version in sorted(used, key=lambda v: (v.kind, v.decided_at, v.id)):
        if version.kind != kind:
            parts.append(f"## {(kind := version.kind).capitalize()}")
        approved = _by("Approved", version.decided_by, version.decided_at)
        parts += [_quoted(version.text), f"{approved} · [history](memories/{version.id}.md)"]
    return "\n\n".join(parts) + "\n"


def _memory(versions: list[Version]) -> str:
    parts = [f"# Memory {versions[0].id}"]
    for version in versions:
        standing = "in use" if version.in_use else "not in use"
        parts += [f"## Version {version.number}: {version.kind}, {standing}", _quoted(version.text)]
        parts.append("\n".join(f"- {fact}" for fact in _history(version)))
        if version.excerpt:
            parts += ["It came from:", _quoted(version.excerpt)]
    return "\n\n".join(parts) + "\n"


def _history(v: Version) -> Iterator[str]:
    yield _by("Proposed", v.proposed_by, v.proposed_at, v.reason)
    yield _WAITING.get(v.status) or _by(
        v.status.capitalize(), v.decided_by, v.decided_at, v.rejected_because
    )
    if v.verified_by:
        yield _by("Verified", v.verified_by, v.verified_at, v.verified_how)
    if v.ended_as:
        yield _by(v.ended_as.capitalize(), None, v.ended_at)
    if v.valid_until:
        yield f"{'Expired' if v.expired else 'Expires'} on {_moment(v.valid_until)}"
    yield from _provenance(v.outside, v.url)
    yield f"SHA-256: `{v.sha256}`"


def _document(record: Exported) -> str:
    listed = "".join(
        f"- {fact}\n" for fact in (f"Source: {_inline(record.source)}", *_about(record))
    )
    return f"# {_inline(record.title)}\n\n{listed}\n---\n\n{record.text.rstrip()}\n"


def _talk(said: list[Exported]) -> str:
    parts = (f"{' · '.join(_about(record))}\n\n{_quoted(record.text)}" for record in said)
    return "\n\n".join([f"# {_inline(said[0].source)}", *parts]) + "\n"


def _about(record: Exported) -> Iterator[str]:
    if record.author or record.dated_at:
        yield _by("Written", record.author, record.dated_at)
    yield _by("Approved", record.approved_by, None) if record.approved_by else "Unreviewed"
    yield from _provenance(record.outside, record.url)


def _provenance(outside: str | None, url: str | None) -> Iterator[str]:
    if outside:
        yield f"From outside the team: {_inline(outside)}"
    if url:
        yield "Link: <" + re.sub(r"[\s<>]", lambda c: f"%{ord(c[0]):02X}", url) + ">"


def _by(verb: str, who: str | None, when: datetime | None, why: str | None = None) -> str:
    return (
        verb
        + (f" by {_inline(who)}" if who else "")
        + (f" on {_moment(when)}" if when else "")
        + (f": {_inline(why)}" if why else "")
    )


def _moment(at: datetime) -> str:
    return f"{at.astimezone(UTC):%Y-%m-%d %H:%M} UTC"


def _inline(text: str) -> str:
    return re.sub(r"[\\`*<\[]", r"\\\g<0>", " ".join(text.split()))


def _quoted(text: str) -> str:
    """So that no text can pass for a decision on itself, or hide the one that follows."""
    lines = re.sub(r"[\\<\[]", r"\\\g<0>", text).splitlines()
    return "\n".join(f"> {line}".rstrip() for line in lines)


def _file_name(text: str) -> str:
    """One that git accepts and any system can check out."""
    name = re.sub(r"[^\w.-]+", "-", unicodedata.normalize("NFC", text))
    name = name.encode()[:60].decode(errors="ignore").strip(".-") or "untitled"
    return f"_{name}" if _RESERVED.fullmatch(name) else name
