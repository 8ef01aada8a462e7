"""Tells what a person typed in a turn from what they pasted into it."""

import re
from collections.abc import Iterator

from scrubjay_bot.answer import LONGEST_QUOTE

# Few people type more than this at once. A longer turn is a document, a log or a stock prompt.
_LONGEST_TURN = 20_000
_LONGEST_PROSE = 1200
_MOST_LINES = 12

_LINE = re.compile(r"[^\r\n]+")
_FENCE = re.compile(r"```|~~~|\"\"\"")
_TAG = re.compile(r"<([a-z][\w-]{0,40})(?: [^<>]{0,200})?>")
_STOCK_PROMPT = re.compile(
    r"\s*+(?:you(?: are|['’]re) (?:an?|my|our) |act as |your (?:task|job|role) is |#{1,4} |---"
    r"|this session is being continued|caveat:|jesteś \w+em\b|jsi (?:zkušen|expert|asistent))",
    re.IGNORECASE,
)
# Whatever follows one of these is somebody else's.
_MAIL = re.compile(
    r"(?:from|subject|sent|od|temat|předmět):|-{2,}+ ?(?:forwarded|original)|begin forwarded"
    r"|(?:dear|szanown[ay]|vážen[ýá]) |(?:hi|hello) (?!claude)\w+,$",
    re.IGNORECASE,
)
_HANDS_OVER = re.compile(
    r"\b(?:wrote|writes|says?|said|replied|sent|reads|here['’]?s|here is|e-?mail|message|reply"
    r"|translate|summari[sz]e|proofread|rewrite|rephrase|reword|shorten|polish|review|paste[d]?"
    r"|text|draft|output|error|logs?|example|transcript|copy|caption|headline|tweet|post"
    r"|napisał\w*|pisze|przetłumacz|streść|popraw|napsal\w*|píše|přelož|shrň|oprav)\b"
    r"[^:.!?]{0,60}:(?=\s|$)",
    re.IGNORECASE,
)
_MACHINE = re.compile(
    r"^(?:[>$#|+@{}\[<]|//|/\*|--|/\w|\d{4}-\d\d-\d\d[ T]\d|\d\d:\d\d:\d\d|at \S+ \(|File \")"
    r"|^(?i:error|warning|warn|fatal|hint|info|debug)\b ?[:\[]|^npm (?:WARN|ERR)"
    r"|\b(?:ERROR|WARN(?:ING)?|INFO|DEBUG|FATAL|FAILED|TODO)\b|(?:Error|Exception|Warning):"
    r"|[{};]$| [=:!+]?= | // |=>|\t"
)
_BULLET = re.compile(r"(?:[-*•]|\d{1,2}[.)]) +")
# People type without capitals, so any full stop before a space may end a sentence.
_STOP = re.compile(r"(?<![.!?])[.!?]++(?= )")
_ABBREVIATION = re.compile(
    r"(?:\b(?:e\.g|i\.e|etc|vs|approx|incl|excl|mr|mrs|ms|dr|inc|np|tzn|tj|ul|godz|např|tzv|cca)"
    r"|\b[^\W\d]|\b\d\d?)$",
    re.IGNORECASE,
)


def own_sentences(turn: str) -> Iterator[tuple[int, int]]:
    """Offsets of the sentences that seem typed, and are short enough to quote."""
    if len(turn) > _LONGEST_TURN or _STOCK_PROMPT.match(turn):
        return
    lines = list(_prose(turn))
    if len(lines) > _MOST_LINES or sum(end - start for start, end in lines) > _LONGEST_PROSE:
        return
    for line in lines:
        for start, end in _sentences(turn, *line):
            if 0 < end - start <= LONGEST_QUOTE:
                yield start, end


def _prose(turn: str) -> Iterator[tuple[int, int]]:
    closing = ""
    for found in _LINE.finditer(turn):
        line = found[0].strip()
        start = found.end() - len(found[0].lstrip())
        if closing:
            closing = "" if closing in line else closing
        elif fence := _FENCE.match(line):
            closing = "" if fence[0] in line[fence.end() :] else fence[0]
        elif tag := _TAG.match(line):
            closing = "" if f"</{tag[1]}>" in line else f"</{tag[1]}>"
        elif _MAIL.match(line):
            return
        elif line and start - found.start() < 4 and not _MACHINE.search(line):
            bullet = _BULLET.match(line)
            handover = _HANDS_OVER.search(line)
            yield (
                start + (bullet.end() if bullet else 0),
                start + (handover.start() if handover else len(line)),
            )
            if handover:
                return


def _sentences(turn: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    for stop in _STOP.finditer(turn, start, end):
        before = _ABBREVIATION.search(turn, max(start, stop.start() - 7), stop.start())
        # "1. ledna" is a date, while "net 30. Fix it" is two sentences.
        ends_on_number = (
            before and before[0].isdigit() and turn[stop.end() + 1 : stop.end() + 2].isupper()
        )
        if stop[0] != "." or not before or ends_on_number:
            yield start, stop.end()
            start = end - len(turn[stop.end() : end].lstrip())
    yield start, end
