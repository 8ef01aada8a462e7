"""The built-in reader on each labelled set, with weights that were fitted without that set.

With `BENCH_TEXT`, the handbook is also asked amid 100,000 passages. All of it takes over an hour.
"""

from dataclasses import asdict

from scrubjay_bot.actions.questions import Answerer
from scrubjay_bot.answer import Question
from scrubjay_bot.evaluation import fit, scores
from scrubjay_bot.evaluation.cases import Reply
from tests.benchmarks.databases import LARGE, models, real_filler, team_for_sets, teams
from tests.benchmarks.labelled_sets import HELD_OUT, labelled_sets
from tests.benchmarks.timing import Report

_AMID = "handbook amid 100,000"
_SILENT, _NEAR_MISS, _ABSENT = "off-topic silent", "near-miss declined", "off-topic declined"
_TARGETS = {
    "handbook": {"right": 0.72, "shown": 0.85, "wrong": 0.07, _NEAR_MISS: 0.78, _SILENT: 0.96},
    "handbook, not en": {"shown": 0.65, "wrong": 0.12},
    "team": {"right": 0.68, "shown": 0.85, "wrong": 0.07, _NEAR_MISS: 0.7},
    "team, follow-up": {"first": 0.5},
    "team, changed": {"first": 0.8},
    "rules": {"right": 0.85, "shown": 0.93, "wrong": 0.1},
    "manuals": {"right": 0.62, "shown": 0.72, "wrong": 0.25, _SILENT: 0.92},
    "chat": {"right": 0.82, _NEAR_MISS: 0.55},
    "polish, not en": {"right": 0.88, _ABSENT: 0.92},
    _AMID: {"right": 0.6, "shown": 0.75, "wrong": 0.1, _SILENT: 0.9},
}


def main():
    sets = labelled_sets()
    with Report() as report:
        with team_for_sets() as team:
            readers = {name: each.reader(team, models()) for name, each in sets.items()}
            scorers = fitted_without(sets, readers, models())
            for name, scorer in scorers.items():
                score(name, sets[name], Answerer(models(), scorer=scorer), readers[name], report)
        if real_filler() and "handbook" in sets:
            with teams() as opened:
                answerer = Answerer(models(), scorer=scorers["handbook"])
                score(_AMID, sets["handbook"], answerer, opened[LARGE].person("all"), report)
    return report


def fitted_without(sets, readers, models):
    """For each set, the scorer that the others give, if any others may be fitted on."""
    builtin = Answerer(models).builtin
    seen = {
        name: [fit.observe(case, readers[name], builtin) for case in each.cases()]
        for name, each in sets.items()
        if name != HELD_OUT
    }
    others = {name: [o for other in seen if other != name for o in seen[other]] for name in sets}
    return {name: fit.fit(given, builtin.scorer) for name, given in others.items() if given}


def score(name, labelled, answerer, reader, report):
    cases = labelled.cases()
    replies = {
        case.id: Reply.model_validate(
            asdict(answerer.ask(reader, Question(case.question, tuple(case.earlier))))
        )
        for case in cases
    }
    english = [case for case in cases if case.lang == "en"]
    groups = {name: english, f"{name}, not en": [case for case in cases if case.lang != "en"]}
    for kind in "follow-up", "changed":
        groups[f"{name}, {kind}"] = [case for case in english if case.kind == kind]
    # The filler is in no set's files.
    documents = {} if name == _AMID else labelled.documents()
    for title, group in groups.items():
        alike = [case.model_copy(update={"lang": ""}) for case in group]
        for figure, (part, whole) in scores.score(alike, replies, documents).counts.items():
            figure = figure.strip()
            target = {"verbatim": 1, **_TARGETS.get(title, {})}.get(figure)
            bound = {"most" if figure == "wrong" else "least": target}
            report.figure(f"{title}: {figure}", part / whole, f"{part} of {whole}", **bound)
