"""Precision and recall of duplicate and contradiction hints, on model-labelled pairs."""

from pathlib import Path

from scrubjay_bot.hints.relations import relate
from scrubjay_bot.models import ModelError, Models
from scrubjay_bot.settings import Settings
from tests.benchmarks.timing import Report

PAIRS = Path(__file__).parents[1] / "bot" / "hints"
LEAST_RECALL = {"duplicate": 0.55, "contradiction": 0.7}


class ModelsDown:
    def embed_passages(self, texts):
        raise ModelError("The embedder is down.")


def pairs(part):
    """(label, approved statement, proposed statement)"""
    lines = (PAIRS / f"{part}.tsv").read_text(encoding="utf-8").splitlines()
    return [tuple(line.split("\t")) for line in lines]


def counts(part, models):
    """For each relation: hints that were right, hints given, and pairs with that label."""
    found = [(label, relate(new, [old], models)[0]) for label, old, new in pairs(part)]
    return {
        relation: (
            found.count((relation, relation)),
            sum(hint == relation for _, hint in found),
            sum(label == relation for label, _ in found),
        )
        for relation in LEAST_RECALL
    }


def main():
    with Report() as report:
        for name, models in (("embedder", Models(Settings())), ("words alone", ModelsDown())):
            for part in ("tuning", "held_out"):
                for relation, (right, given, labelled) in counts(part, models).items():
                    of, least = f"{name}, {part}, {relation}", LEAST_RECALL[relation]
                    precision = right / max(given, 1)
                    report.figure(f"{of}: precision", precision, f"{right} of {given}", least=0.9)
                    report.figure(
                        f"{of}: recall", right / labelled, f"{right} of {labelled}", least=least
                    )
    return report
