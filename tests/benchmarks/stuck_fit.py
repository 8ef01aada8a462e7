"""Fits the classifiers that find stuck notes: `python -m tests.benchmarks.stuck_fit`."""

import random
from importlib.resources import files

import numpy as np
from scipy.cluster.hierarchy import fclusterdata
from scipy.optimize import minimize
from scipy.special import expit

from scrubjay_bot.models import Models
from scrubjay_bot.settings import Settings
from scrubjay_bot.wording.stuck_classifiers import WEIGHTS, Classifier, Classifiers, features
from tests.benchmarks.written_down import examples

FOLDS = 8
PADDED_ONE_IN = 4
SHRINKAGE = 0.1
SCREEN_KEEPS = 0.99
# Half the goal, since a threshold set at the goal itself misses it on every other new set.
FALSE_ALARMS = 0.025


def regress(rows, stuck):
    """Logistic regression. Gives the weights and the bias for rows as they come."""
    mean, scale = rows.mean(0), (rows.std(0) + 1e-6) * rows.shape[1] ** 0.5
    scaled = (rows - mean) / scale

    def loss(fitted):
        weights = fitted[1:]
        odds = scaled @ weights + fitted[0]
        errors = expit(odds) - stuck
        cost = (np.logaddexp(0, odds) - stuck * odds).sum() + SHRINKAGE * weights @ weights / 2
        return cost, np.append(errors.sum(), errors @ scaled + SHRINKAGE * weights)

    fitted = minimize(loss, np.zeros(rows.shape[1] + 1), jac=True, method="L-BFGS-B").x
    weights = fitted[1:] / scale
    return weights, fitted[0] - mean @ weights


def cross_validated(rows, stuck, folds):
    odds = np.zeros(len(rows))
    for fold in range(FOLDS):
        weights, bias = regress(rows[folds != fold], stuck[folds != fold])
        odds[folds == fold] = rows[folds == fold] @ weights + bias
    return odds


def padded(language, note):
    """As it might stand in a longer report."""
    chance = random.Random(note)
    parts = chance.sample([e[2] for e in examples("padding") if e[0] == language], 5)
    parts = parts[: chance.randint(2, 5)]
    parts.insert(chance.randint(0, len(parts)), note)
    return " ".join(parts)


def lessons(models):
    """Each note's language, label, text and fold."""
    notes = examples("tuning")
    # Translations and near copies share a fold, or each would give away the other's label.
    meanings = np.hsplit(models.embed_passages([note for *_, note in notes]), 2)[1]
    folds = fclusterdata(meanings, 0.3, "distance", "cosine", method="average") % FOLDS
    for number, ((language, stuck, note), fold) in enumerate(zip(notes, folds, strict=True)):
        yield language, stuck, note, fold
        if number % PADDED_ONE_IN == 0:
            yield language, stuck, padded(language, note), fold


def fit(models):
    languages, stuck, notes, folds = map(np.array, zip(*lessons(models), strict=True))
    english, every = languages == "en", np.ones(len(notes), bool)
    classifiers = []
    for read in (["examiner"], ["embedder", "reranker"], ["embedder"], ["reranker"]):
        english_only = "examiner" in read
        taught = english if english_only else every
        rows, labels = features(models, read, notes[taught].tolist()).astype(float), stuck[taught]
        odds = cross_validated(rows, labels, folds[taught])
        threshold = np.quantile(odds[~labels], 1 - FALSE_ALARMS)
        floor = np.quantile(odds[labels], 1 - SCREEN_KEEPS) - threshold
        print(
            f"{' and '.join(read)}, cross-validated: {np.mean(odds[labels] > threshold):.2f} of "
            f"the stuck, {np.mean(odds[~labels] > threshold):.3f} of the others"
        )
        weights, bias = regress(rows, labels)
        classifiers.append(
            Classifier(
                fitted_on={model: models.name_of(model) for model in read},
                english_only=english_only,
                floor=round(floor, 4) if len(read) == 1 and not english_only else None,
                bias=round(bias - threshold, 4),
                weights=[float(f"{weight:.4g}") for weight in weights],
            )
        )
    files("scrubjay_bot.wording").joinpath(WEIGHTS).write_bytes(
        Classifiers.dump_json(classifiers) + b"\n"
    )


if __name__ == "__main__":
    fit(Models(Settings()))
