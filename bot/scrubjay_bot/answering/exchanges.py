"""Which turns are quoted together with one that answers."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from scrubjay_bot.answer import LONGEST_QUOTE
from scrubjay_bot.answering.candidate import Candidate
from scrubjay_bot.text.blocks import without_label
from scrubjay_storage.search import Surroundings

_MOST_BEFORE = 2
_SAME_SPEAKER = 0.15

_Turn = tuple[int, int, int]


def extent(turn: Candidate, around: Surroundings, chances: Mapping[int, float]) -> tuple[int, int]:
    """Whole turns, as offsets into `around.text`: the run that holds most of what answers."""
    text, own = around.text, turn.passage.id
    spans = [(id, start - around.start, end - around.start) for id, start, end in around.spans]
    weights = {id: chance / (chances.get(own) or 1) for id, chance in chances.items()}

    def worth(run: Sequence[_Turn]) -> float:
        # People finish a thought in their next turn, or began it in their last.
        continued = sum(_is_by(turn, text[start:end]) for id, start, end in run if id != own)
        return sum(weights.get(id, 0) for id, *_ in run) + _SAME_SPEAKER * continued

    runs = list(_runs(text, spans, [id for id, *_ in spans].index(own)))
    # A reply makes little sense without the question it answers.
    best = max((runs[1:] if turn.context.lead else []) or runs, key=lambda r: (worth(r), len(r)))
    return best[0][1], best[-1][2]


def _runs(text: str, spans: Sequence[_Turn], own: int) -> Iterator[Sequence[_Turn]]:
    """The longest quotes that hold the turn, each starting one turn earlier than the last."""

    def is_quotable(first: int, last: int) -> bool:
        run = spans[first : last + 1]
        short = run[-1][2] <= min(run[0][1] + LONGEST_QUOTE, len(text))
        return short and not any(text[one[2] : next[1]].strip() for one, next in pairwise(run))

    for first in reversed(range(max(own - _MOST_BEFORE, 0), own + 1)):
        if first < own and not is_quotable(first, own):
            return
        last = own
        while last + 1 < len(spans) and is_quotable(first, last + 1):
            last += 1
        yield spans[first : last + 1]


def _is_by(turn: Candidate, said: str) -> bool:
    label = said.removesuffix(without_label(said))
    return (turn.passage.speaker or "") in label
