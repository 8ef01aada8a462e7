"""How often a blocker's card shows the procedure that fits, and how often another."""

import tempfile
from collections import Counter
from pathlib import Path

from scrubjay_bot.actions import advice, blockers
from scrubjay_bot.models import Models
from scrubjay_bot.settings import Settings
from tests.support.escalation import Escalation
from tests.support.servers import server
from tests.support.team import Team


def rows(name):
    lines = (Path(__file__).parent / "procedures" / f"{name}.tsv").read_text("utf-8").splitlines()
    return [line.replace("\\n", "\n").split("\t") for line in lines if not line.startswith("#")]


def main():
    models = Models(Settings(_env_file=None))
    with (
        tempfile.TemporaryDirectory() as folder,
        server(Path(folder)) as postgres,
        postgres.customer() as logins,
        Team(logins) as team,
    ):
        logins.migrate()
        measure(Escalation(team), models)


def measure(run, models):
    names = {text: name for name, text in rows("approved")}
    for text in names:
        run.team.remember(run.people["root"], "system", text, "procedure")
    run.team.index(models)
    for part in ("tuning", "held_out"):
        tally = Counter()
        for number, (fitting, summary, detail) in enumerate(rows(part)):
            blocker = run.report(summary, detail=detail, key=f"{part} {number}")
            advice.advise_batch(run.team.worker, models)
            shown = blockers.story(run.people["ada"], blocker).advice
            outcome = (
                "nothing" if not shown else "it" if names[shown.text] == fitting else "another"
            )
            tally[f"{'one' if fitting else 'none'} fits, {outcome} shown"] += 1
        print(part, dict(sorted(tally.items())))
