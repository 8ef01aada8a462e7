"""Labelled question sets, each imported into a scope of its own.

Two come with the project. `BENCH_SETS` names a folder of others, as `scrubjay eval` reads them.
"""

import os
from dataclasses import dataclass
from pathlib import Path

from scrubjay_bot.evaluation import question_set
from scrubjay_bot.evaluation.cases import Case
from scrubjay_bot.importers.folder import import_path

_OWN = Path(__file__).with_name("sets")
_BESIDE = Path(__file__).parents[3] / "shared" / "eval"
# Nothing is fitted on it, and nobody reads its misses.
HELD_OUT = "clinic"


@dataclass(frozen=True)
class LabelledSet:
    name: str
    folder: Path

    @property
    def scope(self):
        return f"project/{self.name}"

    def cases(self):
        return question_set.read_lines(self.folder / "questions.jsonl", Case)

    def documents(self):
        return question_set.read_documents(self.folder / "docs")

    def reader(self, team, models):
        """A person who reads this set and nothing else."""
        if not team.sql("select 1 from people where name = %s", self.name):
            team.add(self.name, grants={self.scope: "reader"})
            for part in filter(Path.is_dir, (self.folder / "docs", self.folder / "slack")):
                import_path(team.importer, part, self.scope)
            team.index(models)
            team.sql("vacuum analyze")
        return team.person(self.name)


def labelled_sets():
    folders = (_OWN, Path(os.environ.get("BENCH_SETS", _BESIDE)))
    files = (file for folder in folders for file in sorted(folder.glob("*/questions.jsonl")))
    return {file.parent.name: LabelledSet(file.parent.name, file.parent) for file in files}
