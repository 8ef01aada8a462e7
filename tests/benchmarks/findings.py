"""Precision and recall of the durable statements found in turns, on model-labelled turns."""

from pathlib import Path

from scrubjay_bot.wording.findings import findings_in
from tests.benchmarks.timing import Report

TURNS = Path(__file__).parents[1] / "bot" / "wording" / "turns"


def labelled(part):
    """(label, turn). The label "none" marks a turn with nothing worth proposing."""
    lines = (TURNS / f"{part}.tsv").read_text(encoding="utf-8").splitlines()
    return [line.replace("\\n", "\n").split("\t", 1) for line in lines]


def counts(part):
    """Turns rightly proposed, proposed, durable, and in all."""
    judged = [(label != "none", bool(findings_in(turn))) for label, turn in labelled(part)]
    proposed, lasting = sum(found for _, found in judged), sum(lasts for lasts, _ in judged)
    return judged.count((True, True)), proposed, lasting, len(judged)


def main():
    with Report() as report:
        for part in ("tuning", "held_out"):
            right, proposed, lasting, turns = counts(part)
            detail = f"{right} of {proposed} proposed, among {turns} turns"
            report.figure(f"{part}: precision", right / proposed, detail, least=0.85)
            report.figure(f"{part}: recall", right / lasting, f"{right} of {lasting}", least=0.6)
    return bool(report)
