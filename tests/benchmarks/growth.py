"""How answer time grows from 10,000 to 100,000 passages, for someone who reads them all."""

from functools import partial

from scrubjay_bot.actions.questions import Answerer
from scrubjay_bot.answer import Question, Status
from tests.benchmarks.databases import LARGE, SMALL, models, teams
from tests.benchmarks.question_set import question_set
from tests.benchmarks.timing import Report, interleaved, p50


def main():
    with teams() as opened, Report() as report:
        measure(opened, report)
    return report


def measure(opened, report):
    answerer, questions = Answerer(models()), question_set().questions
    statuses = {size: {} for size in opened}

    def ask(size, reader, text):
        statuses[size][text] = answerer.ask(reader, Question(text)).status
        assert statuses[size][text] is not Status.DEGRADED

    sides = {size: partial(ask, size, team.person("all")) for size, team in opened.items()}
    answerer.warm_up()
    interleaved(sides, questions[:3])
    seconds = interleaved(sides, questions)
    answered = {
        size: [q for q in questions if of[q] is Status.ANSWERED] for size, of in statuses.items()
    }
    counts = ", ".join(f"{len(found)} at {size:,}" for size, found in answered.items())
    print(f"Answered, of {len(questions)}: {counts}")
    # A question that is declined quickly must not pass for speed.
    both = interleaved(sides, [q for q in answered[SMALL] if q in answered[LARGE]] * 2)
    for name, of in ("all questions", seconds), ("those answered at both sizes", both):
        small, large = p50(of[SMALL]), p50(of[LARGE])
        detail = f"{small:.3f} s to {large:.3f} s"
        report.figure(f"growth of p50, {name}", large / small, detail, most=1.3)
