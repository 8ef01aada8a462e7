"""A reply without the earlier mails that it quotes. What is in doubt stays."""

import re
from itertools import groupby

from mailparser_reply import EmailMessage
from mailparser_reply.constants import MAIL_LANGUAGES

# What mail programs write above a quoted mail, in each language that the library knows.
_HEADER = EmailMessage(
    text="", languages=[name for name in MAIL_LANGUAGES if len(name) == 2]
).HEADER_REGEX
_DAY_AND_TIME = re.compile(r"\b(?:19|20)\d\d\b.{0,12}\b\d\d?:\d\d\b.*:$|< ?\S+@\S+>[\w ()]{0,20}:$")
_RULE = re.compile(r"[-_ ]{3,}|-{2,}[\w ]+-{2,}")
_FIELD = re.compile(r"\*?\w[\w -]{0,15}:")
# The library's patterns are slow on long lines.
_LONGEST_HEADER = 250
QUOTED = "^^Q^"
"""Starts a line that the mail's HTML declares a quote."""


def without_history(text: str, subject: str) -> str:
    """With no subject, only what is marked as a quote goes.

    People type ">" too, so it marks history only once a mail program has introduced some.
    """
    lines, kept, quote, introduced = text.split("\n"), list[str](), list[str](), False
    for at, line in enumerate(lines):
        start = line.lstrip()
        if start.startswith((">", QUOTED)) and not quote:
            introduced |= _drop_attribution(kept)
        if start.startswith(QUOTED) or (introduced and start.startswith(">")):
            quote.append(start.replace(QUOTED, "> "))
        elif subject and _opens_history(kept, lines[at : at + 6], subject):
            while kept and (not kept[-1].strip() or _RULE.fullmatch(kept[-1].strip())):
                kept.pop()
            break
        elif start or not quote:
            if quote:
                kept += ["", *(_question(quote) if line.strip("-_ ") else [])]
            kept.append(line.replace(QUOTED, "> "))
            quote = []
    return re.sub(r"\n{3,}", "\n\n", "\n".join(kept))


def _question(quote: list[str]) -> list[str]:
    """Its last paragraph, if that asks something: a "Yes." under it means nothing alone."""
    runs = groupby(quote, lambda line: bool(re.match(r">\s*[^\s>]", line)))
    last = [[], *(list(lines) for worded, lines in runs if worded)][-1]
    return last if "?" in "".join(last) else []


def _is_attribution(line: str) -> bool:
    line = line.strip()
    if len(line) > _LONGEST_HEADER or not line.endswith(":") or _FIELD.match(line):
        return False
    return bool(_HEADER.fullmatch(line) or _DAY_AND_TIME.search(line))


def _drop_attribution(kept: list[str]) -> bool:
    """It may be wrapped over two lines."""
    end = len(kept)
    while end and not kept[end - 1].strip():
        end -= 1
    for start in (end - 1, end - 2):
        if start >= 0 and _is_attribution(" ".join(kept[start:end])):
            del kept[start:]
            return True
    return False


def _opens_history(above: list[str], lines: list[str], subject: str) -> bool:
    """Outlook marks no line of the history: all that follows its header is quoted.

    An itinerary has "From:" and "Date:" too, but no address, and not this mail's subject.
    """
    first, *rest = (line.strip()[:_LONGEST_HEADER] for line in lines)
    if _is_attribution(first) and _HEADER.fullmatch(first):
        return not next(filter(None, rest), ">").startswith((">", QUOTED)) and "@" in first
    fields = list(filter(_FIELD.match, rest))
    if not (_FIELD.match(first) and _HEADER.match("\n".join([first, *fields]))):
        return first.startswith("-") and bool(_HEADER.fullmatch(first))
    ruled = any(_RULE.fullmatch(line.strip()) for line in above[-2:])
    about = any(field.partition(":")[2].strip("* ").endswith(subject) for field in fields)
    return (
        bool(fields)
        and bool(_HEADER.match(f"{first}\n{first}"))
        and (ruled or about or "@" in first)
    )
