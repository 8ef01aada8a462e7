"""Fits the built-in reader's weights and thresholds to labelled questions."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize  # type: ignore[import-untyped]

from scrubjay_bot.answer import Question
from scrubjay_bot.answering import gather_for, quotes
from scrubjay_bot.answering.builtin_reader import BuiltinReader
from scrubjay_bot.answering.query import understand
from scrubjay_bot.answering.scorer import Scorer, Signals, Verdict
from scrubjay_bot.answering.signals import closeness, measure
from scrubjay_bot.evaluation.cases import Case, Cited
from scrubjay_bot.evaluation.scores import has_evidence
from scrubjay_storage.database import Actor
from scrubjay_storage.errors import Invalid

FEWEST_OF_EACH = 20
_SHRINKAGE = 0.3
# Against 1 for a right answer. Labels are incomplete, so some that count as misleading are fair.
_COST_OF_MISLEADING = 0.8
_OFF_TOPIC_SILENT = 0.93
_THRESHOLDS = np.linspace(0.02, 0.98, 97)
_SOFTNESS = 0.05

_Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Observation:
    case: Case
    passages: list[Signals]
    right: list[bool]
    """Whether each would be quoted with the evidence."""
    closeness: float = 0.0


def require_enough(cases: Sequence[Case]) -> None:
    answerable = sum(case.answerable for case in cases)
    if min(answerable, len(cases) - answerable) < FEWEST_OF_EACH:
        raise Invalid(
            f"Fitting needs at least {FEWEST_OF_EACH} answerable and {FEWEST_OF_EACH} unanswerable "
            f"questions. This set has {answerable} and {len(cases) - answerable}."
        )


def observe(case: Case, actor: Actor, builtin: BuiltinReader) -> Observation:
    query = understand(Question(case.question, tuple(case.earlier)))
    if query.small_talk:
        return Observation(case, [], [])
    gathered = gather_for(query, actor, builtin)
    measured = measure(gathered, builtin.models, builtin.scorer, in_full=True)
    cited = (quotes.whole(m.candidate.passage) for m in measured)
    right = [has_evidence(case, Cited(quote=c.quote, source=c.source)) for c in cited]
    signals = [m.signals for m in measured]
    return Observation(case, signals, right, closeness(gathered, measured) if measured else 0.0)


def fit(observations: Sequence[Observation], current: Scorer) -> Scorer:
    """What the questions say nothing about, such as another language, stays as in `current`."""
    observations = [seen for seen in observations if seen.passages]
    if not any(any(seen.right) for seen in observations):
        raise Invalid("Search found none of the evidence. Import the documents first, with --wait.")
    weights = current.weights | _weights(observations)
    scorer = Scorer(weights=weights, sure=current.sure, related=current.related)
    verdicts = [Verdict(scorer.probabilities(o.passages), o.closeness) for o in observations]
    judged = list(zip(verdicts, observations, strict=True))
    off_topic = [verdict.topic for verdict, seen in judged if seen.case.kind == "off-topic"]
    related = current.related
    if len(off_topic) >= FEWEST_OF_EACH:
        related = float(np.quantile(off_topic, _OFF_TOPIC_SILENT))
    chances = np.array([verdict.probability for verdict in verdicts])
    gains = np.array(
        [_gain(verdict, seen) * (verdict.topic >= related) for verdict, seen in judged]
    )
    # Softened, or the threshold would sit right beside whichever question happened to be there.
    answered = 1 / (1 + np.exp((_THRESHOLDS[:, None] - chances) / _SOFTNESS))
    sure = float(_THRESHOLDS[(answered @ gains).argmax()])
    return Scorer(weights=weights, sure=round(sure, 3), related=round(related, 3))


def _gain(verdict: Verdict, seen: Observation) -> float:
    """Of answering."""
    cited = sorted(zip(verdict.chances, seen.right, strict=True), reverse=True)[: verdict.cited]
    return 1.0 if any(right for _, right in cited) else -_COST_OF_MISLEADING


def _weights(observations: Sequence[Observation]) -> dict[str, float]:
    """A multinomial logit."""
    given = [signals for seen in observations for signals in seen.passages]
    names = list(dict.fromkeys(name for signals in given for name, x in signals.items() if x))
    rows = np.array([[signals.get(name, 0) for name in names] for signals in given])
    right = np.array([each for seen in observations for each in seen.right])
    asked = np.repeat(range(len(observations)), [len(seen.right) for seen in observations])
    none_right = np.bincount(asked, right) == 0

    def loss(weights: _Floats) -> tuple[float, _Floats]:
        odds = np.exp(np.clip(rows @ weights, -50, 50))
        whole = 1 + np.bincount(asked, odds)
        wanted = none_right + np.bincount(asked, odds * right)
        slope = (odds / whole[asked] - odds * right / wanted[asked]) @ rows
        penalty = _SHRINKAGE * weights @ weights
        return np.log(whole / wanted).sum() + penalty, slope + 2 * _SHRINKAGE * weights

    best = minimize(loss, np.zeros(len(names)), jac=True, method="L-BFGS-B").x
    return {name: round(float(weight), 3) for name, weight in zip(names, best, strict=True)}
