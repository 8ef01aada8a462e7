"""From labelled questions and their replies to figures and misses."""

import statistics
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from scrubjay_bot.answer import LONGEST_QUOTE, MOST_CITATIONS, MOST_NEAREST, Status
from scrubjay_bot.evaluation.cases import Case, Cited, Evidence, Reply

_SHORT_EVIDENCE = 25
_SHARE_QUOTED = 0.6


@dataclass(frozen=True)
class Miss:
    case: Case
    cause: str
    cited: Cited | None


@dataclass(frozen=True)
class Score:
    figures: dict[str, float]
    counts: dict[str, tuple[int, int]]
    """For each figure that is a share, how many of how many."""
    misses: list[Miss]


def score(
    cases: Sequence[Case], replies: Mapping[str, Reply], documents: Mapping[str, str]
) -> Score:
    """Without documents there is no `verbatim` figure."""
    marks: dict[str, list[bool]] = defaultdict(list)
    misses = []
    for case in cases:
        reply = replies[case.id]
        answered = reply.status is Status.ANSWERED
        cited = reply.citations[:MOST_CITATIONS] if answered else []
        nearest = reply.nearest[:MOST_NEAREST] if reply.status is Status.UNKNOWN else []
        if case.answerable:
            found = [has_evidence(case, citation) for citation in (*cited, *nearest)]
            good = answered and any(found)
            marks[f"{case.lang} right"].append(good)
            marks[f"{case.lang} first"].append(good and found[0])
            marks[f"{case.lang} shown"].append(any(found))
            marks[f"{case.lang} wrong"].append(answered and not good)
            cause = "wrong" if answered else f"not answered ({reply.status})"
        else:
            good = reply.status is Status.UNKNOWN
            marks[f"{case.lang} {case.kind} declined"].append(good)
            if case.kind == "off-topic":
                marks["off-topic silent"].append(not (cited or nearest or reply.pages))
            cause = f"not declined ({reply.status})"
        if not good:
            misses.append(Miss(case, cause, next(iter(cited), None)))
        # An approved memory is in no file, and a message or a sheet's row on no line of one.
        from_lines = (c for c in (*cited, *nearest) if not (c.channel or c.row))
        for citation in (c for c in from_lines if documents and c.source != "memory"):
            marks["verbatim"].append(exact := _verbatim(citation, documents))
            if not exact:
                misses.append(Miss(case, "not verbatim", citation))

    counts = {name: (sum(values), len(values)) for name, values in sorted(marks.items())}
    figures = {name: round(part / whole, 3) for name, (part, whole) in counts.items()}
    if seconds := sorted(s for case in cases if (s := replies[case.id].seconds) is not None):
        figures["p50 s"] = round(statistics.median(seconds), 3)
        figures["p95 s"] = round(seconds[int(0.95 * (len(seconds) - 1))], 3)
    return Score(figures, counts, misses)


def has_evidence(case: Case, citation: Cited) -> bool:
    return any(_holds(citation, evidence) for evidence in case.evidence)


def doubtful_labels(cases: Sequence[Case], documents: Mapping[str, str]) -> Iterator[str]:
    """A mistyped label would otherwise look like a wrong answer."""
    texts = {path: _squeeze(text) for path, text in documents.items()}
    for case in cases if documents else ():
        # Evidence with no path may be a chat message's, and a memory is in no file.
        for evidence in (e for e in case.evidence if e.path not in ("", "memory")):
            named = [t for path, t in texts.items() if f"docs/{path}".endswith(evidence.path)]
            if not named:
                yield f"{case.id}: there is no {evidence.path} in docs/"
            elif not any(_squeeze(evidence.quote) in text for text in named):
                yield f"{case.id}: its quote is not in {evidence.path}"


def _squeeze(text: str) -> str:
    return " ".join(text.split())


def _holds(citation: Cited, evidence: Evidence) -> bool:
    """Whether the citation names the evidence's file and quotes most of it (all, if short)."""
    if not citation.source.endswith(evidence.path):
        return False
    quote, wanted = _squeeze(citation.quote)[:LONGEST_QUOTE], _squeeze(evidence.quote)
    if len(wanted) <= _SHORT_EVIDENCE:
        return wanted in quote
    shared = SequenceMatcher(None, quote, wanted, autojunk=False).find_longest_match()
    return shared.size >= _SHARE_QUOTED * len(wanted)


def _verbatim(citation: Cited, documents: Mapping[str, str]) -> bool:
    """Whether the quote stands in the cited file, starting on the cited line."""
    quote = _squeeze(citation.quote)
    for path, text in documents.items():
        if quote and citation.line and citation.source.endswith(path):
            rest = text.split("\n")[citation.line - 1 :]
            if rest and 0 <= _squeeze("\n".join(rest)).find(quote) < len(_squeeze(rest[0])):
                return True
    return False
