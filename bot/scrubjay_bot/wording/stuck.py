"""Finds the sentence in which an agent's note says that it is stuck.

A quick screen picks sentences, and a dearer classifier judges the likeliest in their surroundings.
"""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass

from scrubjay_bot.models import ModelError, Models
from scrubjay_bot.text.language import detect, is_english
from scrubjay_bot.text.sentences import sentences
from scrubjay_bot.wording.stuck_classifiers import usable
from scrubjay_bot.wording.stuck_phrases import says_so_plainly

log = logging.getLogger(__name__)

# These two bound the work for all the notes of one call.
MOST_SCREENED = 60
MOST_JUDGED = 3
_LONGEST_EXCERPT = 450
_LINE = re.compile(r"\S(?:[^\n]*\S)?")
_PIECE = re.compile(r"\S.{0,299}(?<=\S)(?!\S)|\S{1,300}")
_LETTER = re.compile(r"[^\W\d_]")

_Span = tuple[int, int]


@dataclass(frozen=True)
class _Suspect:
    note: int
    margin: float
    sentence: _Span
    excerpt: _Span


def stuck_sentences(notes: Sequence[str], models: Models | None) -> list[str | None]:
    """For each note, oldest first, the sentence that says that its writer is stuck, if any."""
    plain = [_plainly_stuck(note) for note in notes]
    if not (models and notes):
        return plain
    try:
        meant = _by_meaning(notes, models)
    except ModelError as error:
        log.warning("Only plain phrases can show that a note is stuck: %s", error)
        return plain
    # Outside English the classifiers miss half of the plainest notes. In it they know better.
    return [p if p and not _in_english(p) else m for p, m in zip(plain, meant, strict=True)]


def _plainly_stuck(note: str) -> str | None:
    return next(filter(says_so_plainly, (note[a:b] for a, b in sentence_spans(note))), None)


def _in_english(text: str) -> bool:
    return detect(text) == "en" and is_english(text)


def _by_meaning(notes: Sequence[str], models: Models) -> list[str | None]:
    found: list[str | None] = [None] * len(notes)
    for suspect in _worth_judging(_screen(notes, models), last=len(notes) - 1):
        note = notes[suspect.note]
        if found[suspect.note] is None and _is_stuck(note[slice(*suspect.excerpt)], models):
            found[suspect.note] = note[slice(*suspect.sentence)]
    return found


def sentence_spans(note: str) -> list[_Span]:
    return [
        piece.span()
        for line in _LINE.finditer(note)
        for sentence in sentences(note, *line.span())
        for piece in _PIECE.finditer(note, *sentence)
        if _LETTER.search(piece[0])
    ]


def _screen(notes: Sequence[str], models: Models) -> list[_Suspect]:
    """Likeliest first."""
    screens = [(c, c.floor) for c in usable(models) if c.floor is not None]
    if not screens:
        raise ModelError("No classifier was fitted on the embedder or the reranker in use.")
    screen, floor = screens[0]
    suspects = []
    for number, note in enumerate(notes):
        spans = sentence_spans(note)
        chosen = _sample(note, spans, max(1, MOST_SCREENED // len(notes)))
        margins = screen.margins(models, [note[slice(*spans[i])] for i in chosen])
        suspects += [
            _Suspect(number, margin, spans[index], _surroundings(spans, index))
            for index, margin in zip(chosen, margins, strict=True)
            if margin > floor
        ]
    return sorted(suspects, key=lambda suspect: -suspect.margin)


def _sample(note: str, spans: Sequence[_Span], most: int) -> list[int]:
    """Of too many sentences: the plainly stuck, then the two ends, where outcomes are told."""
    count = len(spans)
    if count <= most:
        return list(range(count))
    plain = [says_so_plainly(note[start:end]) for start, end in spans]
    return sorted(range(count), key=lambda i: (not plain[i], min(2 * i + 1, count - 1 - i)))[:most]


def _surroundings(spans: Sequence[_Span], index: int) -> _Span:
    """More of what follows than of what leads up, since that may take the sentence back."""
    start, end = spans[index]
    before, after = list(spans[:index]), list(reversed(spans[index + 1 :]))
    while True:
        grown = start, end
        for _ in range(2):
            if after and after[-1][1] - start <= _LONGEST_EXCERPT:
                end = after.pop()[1]
        if before and end - before[-1][0] <= _LONGEST_EXCERPT:
            start = before.pop()[0]
        if grown == (start, end):
            return grown


def _worth_judging(suspects: Sequence[_Suspect], last: int) -> list[_Suspect]:
    # The newest note says how the run ended, so the earlier ones must not crowd it out.
    chosen = [suspect for suspect in suspects if suspect.note == last][:1]
    for suspect in suspects:
        covered = any(
            s.note == suspect.note and s.excerpt[0] <= suspect.sentence[0] < s.excerpt[1]
            for s in chosen
        )
        if not covered and len(chosen) < MOST_JUDGED:
            chosen.append(suspect)
    return chosen


def _is_stuck(excerpt: str, models: Models) -> bool:
    """By the best classifier that works."""
    english = _in_english(excerpt)
    *better, last = [c for c in usable(models) if english or not c.english_only]
    for classifier in better:
        try:
            return classifier.margins(models, [excerpt])[0] > 0
        except ModelError as error:
            log.warning("A weaker classifier judges whether a note is stuck: %s", error)
    return last.margins(models, [excerpt])[0] > 0
