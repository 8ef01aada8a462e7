"""How the bot is doing, for an admin."""

from collections.abc import Sequence

from scrubjay_bot.cards.card import Block, Button, Card, Heading, Note, Quote, Text
from scrubjay_bot.cards.format import rows, shortened
from scrubjay_bot.translations import day, duration, say
from scrubjay_storage.reports import Unanswered, WeekReport


def report_card(report: WeekReport) -> Card:
    title = say("How I did in the week to {day}", day=day(report.until))
    asked = say("Questions: {count}.", count=report.questions)
    if report.questions:
        share = round(100 * report.answered / report.questions)
        asked += " " + say("Answered: {count} ({share}%).", count=report.answered, share=share)
    decided = say("Proposals decided: {count}.", count=report.decided)
    if report.time_to_decide is not None:
        decided += " " + say("Usual wait: {time}.", time=duration(report.time_to_decide))
    stuck = say("Blockers: {count}.", count=report.blockers)
    if report.time_to_resolve is not None:
        took = duration(report.time_to_resolve)
        stuck += " " + say(
            "Resolved: {count}. Usual time: {time}.", count=report.resolved, time=took
        )
    lines = [asked, f"👍 {report.thumbs_up}  👎 {report.thumbs_down}", decided, stuck]
    blocks: list[Block] = [Heading(title), Text("\n".join(lines))]
    if report.unanswered:
        blocks += [Text(say("Most asked, and unanswered") + ":"), *_listed(report.unanswered)]
    return Card(title, tuple(blocks))


def unanswered_card(questions: Sequence[Unanswered]) -> Card:
    title = say("Most asked, and unanswered")
    return Card(
        title, (Heading(title), *(_listed(questions) if questions else [Quote(say("None."))]))
    )


def _listed(questions: Sequence[Unanswered]) -> list[Block]:
    listed = list(enumerate(questions, 1))
    lines = (f"{n}. {q.times}× {shortened(q.text, 300)}" for n, q in listed)
    buttons = [
        Button(say("Answer {number}", number=n), f"answer:{q.id}", prompt=say("Your answer"))
        for n, q in listed
    ]
    note = Note(say("Your answer goes to those who asked, and is proposed for the memory."))
    return [Quote("\n".join(lines)), note, *rows(buttons)]
