"""Which of several passages that answer leads: the channel's own, the later, or the approved."""

import re
from collections.abc import Sequence

from scrubjay_bot.answering.reading import Choice
from scrubjay_bot.answering.scorer import Scorer
from scrubjay_bot.answering.search import Gathered
from scrubjay_bot.answering.signals import Measured
from scrubjay_bot.text.terms import terms

_NEARLY_AS_LIKELY = 0.75
_NUMBER = re.compile(r"(?<!\w)\d+(?:[.,:]\d+)*")


def in_order(
    ranked: Sequence[Measured], cited: int, scorer: Scorer, gathered: Gathered
) -> tuple[list[Choice], bool]:
    """What is quoted, and whether the first two disagree with no date to settle it.

    `ranked` has the likeliest first, and the first `cited` are likely enough to be quoted.
    """
    best = ranked[0]
    alone = {m: scorer.probabilities([m.signals])[0] for m in ranked}
    named = [m for m in ranked if m.signals["names missing"] <= best.signals["names missing"]]
    # Only what would have been the answer by itself may overrule another. What is local gets the
    # benefit of the doubt, as the question was asked there and does not repeat where.
    rivals = [m for m in named if m is best or alone[m] >= scorer.sure]
    local = [m for m in named if gathered.is_local(m.candidate) and alone[m] >= scorer.sure / 2]
    rivals = [m for m in local if m in rivals] or local[:1] or rivals
    close = [m for m in rivals if alone[m] >= _NEARLY_AS_LIKELY * alone[rivals[0]]]
    lead = next((m for m in close if _is_vouched_for(m) and m in ranked[:cited]), close[0])
    changes = [m for m in close if _changes(m, lead)]
    lead = max(changes, key=lambda m: m.candidate.passage.date, default=lead)

    older = [m for m in rivals if _changes(lead, m)]
    # Two names or things may both be true. Two numbers seldom are.
    counted = [m for m in close if m not in older and _numbers(lead) and _numbers(m)]
    torn = [m for m in counted if _differ(lead, m)][:1]
    quoted = dict.fromkeys([lead, *older[:1], *torn, *ranked[:cited]])
    choices = [
        Choice(m.candidate, m.sure_phrase, superseded=m in older, likeliest=m.phrase)
        for m in quoted
    ]
    return choices, bool(torn) and not older


def _is_vouched_for(measured: Measured) -> bool:
    return measured.signals["standing"] > 0


def _changes(later: Measured, earlier: Measured) -> bool:
    new, old = later.candidate.passage, earlier.candidate.passage
    # The day of import says nothing of which is newer. Nor can outsiders or agents change a thing.
    if new.date_is_import or old.date_is_import or new.outside or new.kind == "conversation":
        return False
    return new.date > old.date and _differ(later, earlier)


def _differ(one: Measured, other: Measured) -> bool:
    """Two sources give an answer each, and neither answer holds the other."""
    a, b = one.candidate.passage, other.candidate.passage
    if (a.record_id, a.memory_id) == (b.record_id, b.memory_id):
        return False
    mine, theirs = _numbers(one), _numbers(other)
    if not (mine and theirs):
        mine, theirs = set(terms(one.phrase, "en")), set(terms(other.phrase, "en"))
    return bool(mine - theirs and theirs - mine)


def _numbers(measured: Measured) -> set[str]:
    return {re.sub(r"[.,:]00$|,(?=\d{3})", "", n) for n in _NUMBER.findall(measured.phrase)}
