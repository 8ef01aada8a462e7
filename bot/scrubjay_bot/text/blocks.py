"""The blocks of a Markdown or plain text, with their offsets.

One pass over the lines, with no nesting: a full parser gives no offsets and can be made slow.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum, auto
from itertools import groupby

_FRONT_MATTER = re.compile(r"---[ \t]*\n(?=[\w#\"'-])(?:.*\n){0,200}?(?:---|\.\.\.)[ \t]*(?:\n|$)")
_LINE = re.compile(r"\S(?:.*\S)?")
_HEADING = re.compile(r"(#{1,6})[ \t]+")
_ITEM = re.compile(r"(?:[-*+•]|\d{1,3}[.)])[ \t]")
_RULE = re.compile(r"[-=*_ ]{3,}+$|[-|: ]{3,}+$|\[[^\]]{1,100}\]: \S++$")
_LABEL = re.compile(
    r"(?:\[[^\]\n]{1,30}\] )?(?:\*\*)?@?([^\W\d_][\w.'’-]{0,30}(?: [^\W\d_][\w.'’-]{0,30}){0,2})"
    r"(?: \([^)\n]{1,30}\))?(?:\*\*)?:(?:\*\*)? +(?=\S)"
)
_NOT_NAMES = frozenset(
    re.findall(
        r"\w+",
        "q a question answer note example warning tip todo status owner date decision action"
        " pytanie odpowiedź uwaga otázka odpověď poznámka",
    )
)


class Kind(Enum):
    HEADING = auto()
    PROSE = auto()
    ITEM = auto()
    ROW = auto()
    CODE = auto()
    TURN = auto()


@dataclass(slots=True)
class Block:
    kind: Kind
    start: int
    end: int
    level: int = 0
    speaker: str | None = None
    names_columns: bool = False
    """A row with a table's rule under it."""


def blocks(text: str) -> Iterator[Block]:
    front = _FRONT_MATTER.match(text)
    begin = front.end() if front and ":" in front[0] else 0
    speakers = _speakers(text, begin)
    current: Block | None = None
    previous_end = begin
    for block in _lines(text, begin, speakers):
        adjacent = current is not None and text.count("\n", previous_end, block.start) == 1
        previous_end = block.end
        if current and adjacent and block.kind is Kind.PROSE and current.kind in _CONTINUED:
            current.end = block.end
        elif block.level < 0:
            if (
                current
                and adjacent
                and current.kind is Kind.PROSE
                and _is_short_line(text, current)
            ):
                current.kind, current.level = Kind.HEADING, -block.level
        elif block.names_columns:
            if current and adjacent and current.kind is Kind.ROW:
                current.names_columns = True
        else:
            if current:
                yield current
            current = block
    if current:
        yield current


_CONTINUED = (Kind.PROSE, Kind.ITEM, Kind.TURN)


def without_label(turn: str) -> str:
    label = _LABEL.match(turn)
    return turn[label.end() :] if label else turn


def _is_short_line(text: str, block: Block) -> bool:
    return block.end - block.start < 100 and "\n" not in text[block.start : block.end]


def _lines(text: str, begin: int, speakers: set[str]) -> Iterator[Block]:
    """A block for each line with content. A heading's underline has a negative level, and a
    table's rule `names_columns`."""
    fence, comment_end, last_comment_end = "", 0, text.rfind("-->")
    for match in _LINE.finditer(text, begin):
        start, end = match.span()
        if not fence and comment_end <= start < last_comment_end and match[0].startswith("<!--"):
            comment_end = text.find("-->", start) + 3
        if end <= comment_end:
            continue
        line = text[max(start, comment_end) : end].lstrip()
        start = end - len(line)
        if fence:
            if line.startswith(fence):
                fence = ""
            else:
                yield Block(Kind.CODE, start, end)
        elif line.startswith(("```", "~~~")) and line[:3] not in line.lstrip("`~"):
            fence = line[:3]
        elif heading := _HEADING.match(line):
            yield Block(Kind.HEADING, start + heading.end(), end, len(heading[1]))
        elif _RULE.match(line):
            if set(line) in ({"="}, {"-"}):
                yield Block(Kind.HEADING, start, end, -1 if line[0] == "=" else -2)
            elif "|" in line and "-" in line:
                yield Block(Kind.ROW, start, end, names_columns=True)
        elif (label := _LABEL.match(line)) and label[1] in speakers:
            yield Block(Kind.TURN, start, end, speaker=label[1])
        elif line.startswith("|"):
            yield Block(Kind.ROW, start, end)
        else:
            yield Block(Kind.ITEM if _ITEM.match(line) else Kind.PROSE, start, end)


def _speakers(text: str, begin: int) -> set[str]:
    """Who speaks, if this is a conversation: most lines are labelled and someone speaks again."""
    labels, lines = [], 0
    for line in _LINE.finditer(text, begin):
        lines += not line[0].startswith("#")
        if label := _LABEL.match(line[0]):
            labels.append(label[1])
    names = [label for label in labels if label.lower() not in _NOT_NAMES]
    turns = Counter(name for name, _ in groupby(names))
    talk = 2 * len(names) > max(lines * 0.8, len(labels)) and max(turns.values()) > 1
    return set(names) if talk else set()
