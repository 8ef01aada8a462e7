"""What the built-in reader measures about each passage. Dearer models see fewer passages."""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from scrubjay_bot.answering.candidate import Candidate
from scrubjay_bot.answering.scorer import Scorer, Signals, Verdict
from scrubjay_bot.answering.search import Gathered
from scrubjay_bot.answering.subjects import is_of_someone_else, names_missing
from scrubjay_bot.models import Entailment, Models
from scrubjay_bot.text.sentences import sentences
from scrubjay_bot.text.statements import asks, is_polar, statement
from scrubjay_bot.text.terms import search_terms, terms

# Only English has models beyond the reranker, so other languages spend all their time there.
RERANKED, RERANKED_OTHERWISE, READ, EXAMINED = 20, 44, 8, 2
_LUCK = 0.5
# What a person has vouched for is judged as if among no more passages than this.
_VOUCHED = 2000
_SNIPPET = 230
_UNEXAMINED, _BORNE_OUT = -6.0, 6.0
# Two texts in Polish, or in Czech, seem this much closer whatever they are about.
_SAME_LANGUAGE = 10
_MATCHES = {"similarity", "keywords", "multilingual reranker"}
_SHRUG = "I don't know, no idea"
# A plain "no" comes to the first cosine with it, and "not sure" to the second.
_SHRUGLESS, _SHRUGGING = 0.5, 0.8


@dataclass(eq=False)
class Measured:
    candidate: Candidate
    english: bool
    """The question and the passage both are."""
    relevance: float = 0.0
    """A reranker's log-odds."""
    likeness: list[float] = field(default_factory=list)
    """Each sentence's cosine with the question."""
    signals: Signals = field(default_factory=dict)
    snippet: str = ""
    """Its likeliest sentences, which is all that the dearer models read."""
    phrase: str = ""
    """The words that the span reader takes for the answer."""

    @cached_property
    def sentences(self) -> list[str]:
        items = self.candidate.words.split(" • ")
        found = (item[a:b].strip("• ") for item in items for a, b in sentences(item, 0, len(item)))
        return list(filter(None, found)) or [self.candidate.words]

    @property
    def sure_phrase(self) -> str:
        return self.phrase if self.signals.get("span reader") == 0 else ""

    @property
    def closeness(self) -> float:
        """To the question's topic, whether or not it answers. Only the cheap models are needed."""
        candidate = self.candidate
        if not self.english:
            shared = 1 - self.signals["across"]
            return self.relevance + 20 * candidate.promise - _SAME_LANGUAGE * shared
        told = zip(self.likeness, self.sentences, strict=True)
        likeness = max((cosine for cosine, said in told if not asks(said)), default=0.0)
        return self.relevance + 10 * (candidate.similarity + likeness)


def measure(
    gathered: Gathered, models: Models, scorer: Scorer, *, in_full: bool = False
) -> list[Measured]:
    """The passages that are in the running, with their signals. Fitting needs them `in_full`."""
    query = gathered.query
    first = gathered.candidates[: RERANKED if query.english else RERANKED_OTHERWISE]
    every = [Measured(c, query.english and c.language == "en") for c in first]
    english, others = [m for m in every if m.english], [m for m in every if not m.english]
    for batch in filter(None, (english, others)):
        _rerank(gathered, batch, models)
    if english:
        _liken(gathered, english, models)
    english = _best(gathered, english, READ, lambda m: m.closeness)
    others = _best(gathered, others, READ, lambda m: scorer.score(m.signals))
    running = english + others
    _discount_empty_words(running, models)

    def could_matter(batch: Sequence[Measured]) -> bool:
        """Whether anything would be shown if the models still to come gave these full marks."""
        if in_full:
            return True
        hoped = [
            m.signals | {"examiner": _BORNE_OUT / 2} if m in batch else m.signals for m in running
        ]
        at_best = Verdict([sum(scorer.probabilities(hoped))], closeness(gathered, running))
        return at_best.topic >= scorer.related

    if english and could_matter(english):
        _read(gathered, english, models)
        likeliest = _best(gathered, english, EXAMINED, lambda m: scorer.score(m.signals))
        if could_matter(likeliest):
            _examine(gathered, likeliest, models)
    return running


def closeness(gathered: Gathered, every: Sequence[Measured]) -> float:
    """Of the memory to the question's topic, beyond what its size would give by luck."""

    def of(measured: Measured) -> float:
        crowd = min(gathered.passages, _VOUCHED if measured.signals["standing"] else math.inf)
        # The English models make little of a code or a made-up word.
        words = 3 * measured.english * measured.candidate.keywords
        return measured.closeness + words - _LUCK * math.log10(max(crowd, 1)) ** 2

    return max(map(of, every))


def _best(
    gathered: Gathered, batch: Sequence[Measured], most: int, worth: Callable[[Measured], float]
) -> list[Measured]:
    """Always with the best local one, however much better the general rule is worded."""
    ranked = sorted(batch, key=worth, reverse=True)
    local = [m for m in ranked if gathered.is_local(m.candidate)][:1]
    return list(dict.fromkeys([*local, *ranked]))[:most]


def _rerank(gathered: Gathered, batch: Sequence[Measured], models: Models) -> None:
    query, texts = gathered.query, [m.candidate.text for m in batch]
    scores = models.rerank(query.text, texts, english=batch[0].english)
    scored = list(zip(batch, scores, strict=True))
    local = [relevance for measured, relevance in scored if gathered.is_local(measured.candidate)]
    for measured, relevance in scored:
        candidate, passage = measured.candidate, measured.candidate.passage
        measured.relevance = relevance
        measured.signals = {
            "names missing": names_missing(query, candidate),
            "similarity": 10 * candidate.similarity,
            "standing": float(passage.standing != "unreviewed" or passage.official),
            "behind": (max(local if gathered.is_local(candidate) else scores) - relevance) / 3,
            "message": float(bool(passage.speaker)),
        }
        if measured.english:
            measured.signals |= {"english": 1.0, "story": float(bool(query.ending))}
        else:
            measured.signals |= {
                "not english": 1.0,
                "across": float(candidate.language != query.language or query.language == "en"),
                "multilingual reranker": relevance / 3,
                "keywords": 3 * candidate.keywords,
            }


def _liken(gathered: Gathered, batch: Sequence[Measured], models: Models) -> None:
    said = [sentence for measured in batch for sentence in measured.sentences]
    cosines = iter(models.liken(gathered.query.nameless, said, english=True))
    for measured in batch:
        measured.likeness = [next(cosines) for _ in measured.sentences]


def _discount_empty_words(batch: Sequence[Measured], models: Models) -> None:
    """A message that asks the same, or replies "no idea", matches best and tells nothing."""
    empty = {m: _share_asked(m) ** 2 for m in batch if m.candidate.passage.speaker}
    if replies := [m for m in empty if m.candidate.context.lead]:
        openings = [re.split(r"[,.;!] ", m.candidate.words)[0] for m in replies]
        cosines = models.liken(_SHRUG, openings, english=False)
        for measured, cosine in zip(replies, cosines, strict=True):
            shrug = min((cosine - _SHRUGLESS) / (_SHRUGGING - _SHRUGLESS), 1)
            empty[measured] = max(empty[measured], shrug)
    for measured, share in empty.items():
        for name in measured.signals.keys() & _MATCHES:
            measured.signals[name] -= share * max(measured.signals[name], 0)


def _read(gathered: Gathered, batch: Sequence[Measured], models: Models) -> None:
    question = gathered.query.text.removesuffix("?") + "?"
    snippets = [_snippet(gathered, measured) for measured in batch]
    verdicts = models.verify(question, snippets)
    spans = models.read(question, snippets, [len(m.candidate.opening) for m in batch])
    for measured, snippet, verdict, span in zip(batch, snippets, verdicts, spans, strict=True):
        measured.snippet, measured.phrase = snippet, snippet[span.start : span.end]
        measured.signals |= {
            # Past even odds, a wider margin is no likelier to be right.
            "verifier": min(verdict, 0) / 3,
            "span reader": min(span.margin, 0) / 3,
            "examiner": _UNEXAMINED / 2,
        }
        said = snippet.removeprefix(measured.candidate.opening)
        if is_of_someone_else(gathered.query, measured.candidate, said):
            measured.signals["names missing"] = 1.0


def _examine(gathered: Gathered, batch: Sequence[Measured], models: Models) -> None:
    """The span reader accepts any words of the right type. This asks whether they are true."""
    question = gathered.query.text
    claims = [statement(question, measured.phrase) for measured in batch]
    found = models.examine([measured.snippet for measured in batch], claims)
    for measured, entailment in zip(batch, found, strict=True):
        odds = _settles(entailment, is_polar(question))
        measured.signals["examiner"] = min(max(odds, _UNEXAMINED), _BORNE_OUT) / 2


def _settles(found: Entailment, polar: bool) -> float:
    """Log-odds. A denial answers a question of yes or no."""
    if polar:
        return math.log(math.exp(found.follows - found.open) + math.exp(found.denied - found.open))
    return -math.log(math.exp(found.open - found.follows) + math.exp(found.denied - found.follows))


def _snippet(gathered: Gathered, measured: Measured) -> str:
    candidate, said = measured.candidate, measured.sentences
    sought, whole = search_terms(gathered.query.text, "en"), sum(gathered.rarity.values()) or 1

    def worth(index: int) -> float:
        held = set(terms(said[index], "en"))
        shared = sum(rarity for word, rarity in gathered.rarity.items() if sought[word] & held)
        return measured.likeness[index] + 0.3 * shared / whole

    best, *rest = sorted(range(len(said)), key=worth, reverse=True)
    kept = [best]
    while rest and sum(len(said[index]) for index in [*kept, rest[0]]) <= _SNIPPET:
        kept.append(rest.pop(0))
    label = candidate.context.body.removesuffix(candidate.words)
    return candidate.opening + label + " ".join(said[index] for index in sorted(kept))


def _share_asked(measured: Measured) -> float:
    asked = sum(len(said) for said in measured.sentences if asks(said))
    return asked / max(sum(map(len, measured.sentences)), 1)
