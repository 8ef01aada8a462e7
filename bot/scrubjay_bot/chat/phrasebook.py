"""What someone means by their own words, going by the nearest example in `phrasings.toml`.

Each frame of a message is compared with the examples that have the same blanks: by spelling, and
by meaning.
"""

import re
import threading
import tomllib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING

from scrubjay_bot.chat.frames import FUNCTION_WORDS, Frame, example_frame, frames_of
from scrubjay_bot.chat.gateway import Mention
from scrubjay_bot.models import ModelError, Models
from scrubjay_bot.text.courtesies import strip_courtesies
from scrubjay_bot.text.follow_ups import asks
from scrubjay_bot.text.times import is_when
from scrubjay_bot.translations import languages, listed, locale

if TYPE_CHECKING:
    from scrubjay_bot.models.networks import Floats

QUESTION = "question"
"""The examples of what is no request, though it sounds like one."""
_ASIDE = "aside"
_POLITE = "polite"

# Chosen on tests/bot/chat/phrasings/tuning.tsv. Free text says nothing of the rest of a message,
# so the few words around it have to be closer.
_CLOSE = 0.72
_CLOSE_AROUND_TEXT = 0.86
# A longer message is diluted by its other words. Less will do, if no question is nearly as close.
_CLOSE_WHEN_WORDY = 0.62
_WORDY = 5
_CLEAR_OF_QUESTIONS = 0.08
# To the model, a language's name is close to any talk of that country.
_CLOSER = {"language": 0.92}
_PER_DOUBTFUL_WORD = 0.03
_MISSPELT = 0.88
_MOST_POLITE = 3
_LONGEST_POLITE = 400


@dataclass(frozen=True)
class Request:
    intent: str
    language: str | None = None
    """Of the example, if the words were just those."""
    whens: tuple[str, ...] = ()
    people: tuple[str, ...] = ()
    """Accounts, as `channels` are ids."""
    channels: tuple[str, ...] = ()
    zone: str | None = None
    text: str = ""
    example_language: str = "en"


@dataclass(frozen=True)
class _Example:
    intent: str
    language: str
    frame: Frame
    asks: bool


@cache
def english_examples() -> dict[str, list[str]]:
    return tomllib.loads(files(__package__).joinpath("phrasings.toml").read_text(encoding="utf-8"))


def _phrases(language: str, intent: str) -> Sequence[str]:
    return (
        english_examples()[intent] if language == "en" else listed(language, f"phrasings: {intent}")
    )


@cache
def _examples() -> dict[tuple[str, ...], list[_Example]]:
    """By their blanks."""
    found = defaultdict(list)
    for language in languages():
        for intent in (intent for intent in english_examples() if intent != _POLITE):
            for phrase in _phrases(language, intent):
                # As a message is, though not where that would take a brace for punctuation.
                words = phrase if "{" in phrase else strip_courtesies(phrase)[0] or phrase
                frame = example_frame(words)
                found[frame.blanks].append(_Example(intent, language, frame, "?" in phrase))
    return dict(found)


@cache
def _polite() -> list[re.Pattern[str]]:
    """Each gives the request that stands inside it."""
    phrases = (phrase for language in languages() for phrase in _phrases(language, _POLITE))
    sides = (phrase.rstrip("?").partition("{text}")[::2] for phrase in phrases)
    words = ([r"\W+".join(map(re.escape, side.split())) for side in pair] for pair in sides)
    return [
        re.compile(rf"{before}\b\W*(.+?)\??" if before else rf"(.+?)[\s,]+{after}\W*", re.I | re.S)
        for before, after in words
    ]


def _wordings(text: str) -> Iterator[str]:
    """The message, and then what is left each time that its politeness is peeled off."""
    yield text
    for _ in range(_MOST_POLITE if len(text) < _LONGEST_POLITE else 0):
        if not (inner := [m[1] for pattern in _polite() if (m := pattern.fullmatch(text))]):
            return
        yield (text := min(inner, key=len))


@cache
def _tails() -> set[int]:
    """How many words may follow free text."""
    frames = (e.frame for blanks, group in _examples().items() if "{text}" in blanks for e in group)
    return {[t.word for t in reversed(frame.tokens)].index("{text}") for frame in frames}


@cache
def _frame_words() -> frozenset[str]:
    frames = (e.frame for blanks, group in _examples().items() if "{when}" in blanks for e in group)
    return FUNCTION_WORDS | {token.word for frame in frames for token in frame.tokens}


@dataclass(frozen=True)
class Phrasebook:
    models: Models
    _vectors: dict[tuple[str, ...], "Floats"] = field(default_factory=dict)
    _loading: threading.Lock = field(default_factory=threading.Lock)

    def warm_up(self) -> None:
        is_when("monday")
        with suppress(ModelError):
            for blanks in _examples():
                self._vectors_of(blanks)

    def understand(
        self, text: str, mentions: Sequence[Mention] = (), *, overheard: bool = False
    ) -> Request | None:
        """None for a question to the memory, which is whatever is like no example."""
        text = strip_courtesies(text)[0] or text.strip()
        best, best_rank, nearest_question = None, (0.0, 0, 0, 0), 0.0
        frames = {
            frame: asks(wording)
            for wording in _wordings(text)
            for frame in frames_of(wording, mentions, _tails(), _frame_words())
            if _worth_comparing(frame)
        }
        for (frame, asking), cosines in zip(frames.items(), self._cosines([*frames]), strict=True):
            free = "{text}" in frame.blanks
            for example, cosine in zip(_examples()[frame.blanks], cosines, strict=True):
                likeness = _likeness(frame, example.frame, cosine)
                if example.intent == QUESTION and not free:
                    nearest_question = max(nearest_question, likeness)
                if likeness < _least_likeness(frame, example):
                    continue
                # A question that merely holds a request's words stays a question.
                unlike = asking and not example.asks and (free or likeness < 1)
                if (unlike and example.intent != QUESTION) or (
                    example.intent == _ASIDE and not overheard
                ):
                    continue
                # A word that the example does not have there may be the text's first.
                if free and frame.before_text != example.frame.before_text:
                    likeness -= _PER_DOUBTFUL_WORD * len(frame.tokens)
                # "Dokumenty" is both Polish and Czech.
                theirs = example.language == locale().language
                if (rank := (likeness, not free, len(frame.tokens), theirs)) > best_rank:
                    best, best_rank = (frame, example), rank
        if best is None or best[1].intent == QUESTION:
            return None
        if best_rank[0] < min(_CLOSE, nearest_question + _CLEAR_OF_QUESTIONS):
            return None
        frame, example = best
        request = Request(
            example.intent,
            whens=frame.values("{when}"),
            people=frame.values("{person}"),
            channels=frame.values("{channel}"),
            zone=next(iter(frame.values("{zone}")), None),
            text="".join(frame.values("{text}")),
            example_language=example.language,
        )
        return replace(request, language=example.language) if best_rank[0] == 1 else request

    def _cosines(self, frames: Sequence[Frame]) -> list[Sequence[float]]:
        """Without the models, only spelling counts."""
        try:
            vectors = self.models.embed_passages([frame.sentence for frame in frames])
            pairs = zip(frames, vectors, strict=True)
            return [(self._vectors_of(frame.blanks) @ vector).tolist() for frame, vector in pairs]
        except ModelError:
            return [[0.0] * len(_examples()[frame.blanks]) for frame in frames]

    def _vectors_of(self, blanks: tuple[str, ...]) -> "Floats":
        with self._loading:
            if blanks not in self._vectors:
                sentences = [example.frame.sentence for example in _examples()[blanks]]
                self._vectors[blanks] = self.models.embed_fixed(sentences)
        return self._vectors[blanks]


@cache
def _words_around_text() -> frozenset[str]:
    frames = (e.frame for blanks, group in _examples().items() if "{text}" in blanks for e in group)
    return frozenset(word for frame in frames for word in frame.spelling.split())


def _worth_comparing(frame: Frame) -> bool:
    """Most cuts of an ordinary question are spared the model, by their unfamiliar words."""
    if "{text}" in frame.blanks and len(set(frame.spelling.split()) - _words_around_text()) > 1:
        return False
    # Dates look alike to the model, so a bare "Friday" or "on the 5th" would pass for leave.
    if frame.is_bare_date:
        return any(frame.spelling == e.frame.spelling for e in _examples().get(frame.blanks, ()))
    return frame.blanks in _examples()


def _least_likeness(frame: Frame, example: _Example) -> float:
    if example.intent in _CLOSER:
        return _CLOSER[example.intent]
    if "{text}" in frame.blanks:
        return _CLOSE_AROUND_TEXT
    # To the English embedder, any two sentences in another language are somewhat alike.
    wordy = len(frame.tokens) >= _WORDY and example.language == "en"
    return _CLOSE_WHEN_WORDY if wordy else _CLOSE


def _likeness(frame: Frame, example: Frame, cosine: float) -> float:
    """One only for the very same words."""
    ours, theirs = frame.spelling, example.spelling
    if ours == theirs:
        return 1.0
    # The vectors hardly tell where a blank stands.
    if any(at(ours, "{text}") != at(theirs, "{text}") for at in (str.startswith, str.endswith)):
        return 0.0
    # Most pairs differ too much in length to be worth aligning.
    ours, theirs = frame.letters, example.letters
    near = abs(len(ours) - len(theirs)) <= 2 and len(set(ours) ^ set(theirs)) <= 2
    ratio = SequenceMatcher(None, ours, theirs).ratio() if near else 0
    return min(max(cosine, ratio if ratio >= _MISSPELT else 0), 0.999)
