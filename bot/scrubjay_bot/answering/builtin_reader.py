"""The default reader: one probability from small local models, and two thresholds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from scrubjay_bot.answer import MOST_CITATIONS, MOST_NEAREST
from scrubjay_bot.answering.precedence import in_order
from scrubjay_bot.answering.reading import Choice, Reading
from scrubjay_bot.answering.scorer import Scorer, Verdict
from scrubjay_bot.answering.search import Gathered
from scrubjay_bot.answering.signals import Measured, closeness, measure
from scrubjay_bot.models import Models


@dataclass(frozen=True)
class BuiltinReader:
    models: Models
    scorer: Scorer

    def read(self, gathered: Gathered) -> Reading:
        if gathered.query.wants_digest:
            return _digest(gathered)
        scorer = self.scorer
        ranked = measure(gathered, self.models, scorer)
        ranked.sort(key=lambda measured: -scorer.score(measured.signals))
        if not ranked:
            return Reading(reasons=["Nothing was found to read."])
        chances = scorer.probabilities([measured.signals for measured in ranked])
        verdict = Verdict(chances, closeness(gathered, ranked))
        reasons = [
            f"On topic: {verdict.topic:.1f}, where {scorer.related:.1f} is needed to show any.",
            f"Probability that the answer is in the top {verdict.cited}: "
            f"{verdict.probability:.2f}, where {scorer.sure:.2f} is needed to answer.",
            *_reasons(ranked, chances, scorer),
        ]
        by_passage = {m.candidate.passage.id: p for m, p in zip(ranked, chances, strict=True)}
        if verdict.topic < scorer.related:
            return Reading(reasons=reasons)
        if verdict.probability < scorer.sure:
            related = [Choice(m.candidate, m.sure_phrase) for m in ranked[: MOST_NEAREST + 1]]
            return Reading((), related, False, by_passage, reasons)
        answers, disagree = in_order(ranked, verdict.cited, scorer, gathered)
        return Reading(answers[:MOST_CITATIONS], (), disagree, by_passage, reasons)


def _digest(gathered: Gathered) -> Reading:
    """ "What happened last week?" has no answer to find: anything told in that week is one."""
    told = [c for c in gathered.candidates if not c.passage.date_is_import and "?" not in c.words]
    told.sort(key=lambda candidate: candidate.passage.standing == "unreviewed")
    reason = "It asks for a period's news, so what was told then is quoted, approved memory first."
    return Reading([Choice(candidate) for candidate in told], reasons=[reason])


def _reasons(ranked: Sequence[Measured], chances: Sequence[float], scorer: Scorer) -> Iterator[str]:
    for measured, chance in zip(ranked, chances, strict=True):
        parts = ((name, scorer.weights[name] * value) for name, value in measured.signals.items())
        found = f' "{measured.phrase}"' if measured.phrase else ""
        yield f"{chance:5.2f}  {measured.candidate.place}{found}"
        yield "       " + ", ".join(f"{name} {part:+.1f}" for name, part in parts if round(part, 1))
