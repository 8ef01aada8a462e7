"""How the bot is doing, and how far it has been set up."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from scrubjay_storage.database import Transaction, from_json


@dataclass(frozen=True)
class Unanswered:
    id: str
    """Of the latest of these questions."""
    text: str
    times: int


@dataclass(frozen=True)
class WeekReport:
    until: datetime
    questions: int
    answered: int
    thumbs_up: int
    thumbs_down: int
    decided: int
    time_to_decide: timedelta | None
    """The median, like the next."""
    time_to_resolve: timedelta | None
    blockers: int
    resolved: int
    unanswered: tuple[Unanswered, ...]


@dataclass(frozen=True)
class SetupSteps:
    documents: bool
    invited: bool
    approvers: bool
    agent: bool
    drill: bool


def count_question(tx: Transaction, key: str, answered: bool) -> None:
    tx.call("count_question", key, answered)


def give_thumb(tx: Transaction, key: str, up: bool) -> None:
    tx.call("give_thumb", key, up)


def last_week(tx: Transaction) -> WeekReport:
    return from_json(WeekReport, tx.call("my_report"))


def send_weekly(tx: Transaction) -> None:
    tx.call("send_weekly_reports")


def unanswered(tx: Transaction, most: int) -> list[Unanswered]:
    return tx.rows(
        Unanswered,
        """
        select (array_agg(id order by held_at desc))[1] as id, count(*) as times,
               (array_agg(fields ->> 'text' order by held_at desc))[1] as text
        from held_texts where kind = 'question' and shared_in is not null
        group by gist, shared_in order by times desc, max(held_at) desc limit %(most)s
        """,
        most=most,
    )


def groups(tx: Transaction, most: int) -> list[tuple[str, str]]:
    """The gist and first wording of the latest groups of unanswered questions."""
    query = """select gist, (array_agg(fields ->> 'text' order by held_at))[1] from held_texts
               where kind = 'question' and shared_in is not null
               group by gist order by max(held_at) desc limit %s"""
    return tx.execute(query, [most]).fetchall()


def shared_question(tx: Transaction, id_: str) -> tuple[str, str] | None:
    """Its words and its scope."""
    query = """select fields ->> 'text', name from held_texts as h
               join scopes on scopes.id = shared_in where h.id = %s"""
    return tx.execute(query, [id_]).fetchone()


def answer_unanswered(tx: Transaction, id_: str, words: str, memory: str) -> None:
    tx.call("answer_unanswered", id_, words, memory)


def setup_steps(tx: Transaction) -> SetupSteps:
    return from_json(SetupSteps, tx.call("setup_steps"))


def start_drill(tx: Transaction) -> None:
    tx.call("start_team_drill")
