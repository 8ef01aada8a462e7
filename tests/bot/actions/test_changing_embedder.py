import threading
from types import SimpleNamespace

import pytest

from scrubjay_bot.actions import embeddings
from scrubjay_bot.actions.questions import Answerer
from scrubjay_bot.answer import Question, Status
from scrubjay_bot.models import Models
from scrubjay_bot.settings import Settings
from scrubjay_workers.app import Jobs
from scrubjay_workers.scheduler import Scheduler

USUAL = Settings(_env_file=None)


def wakes_the_indexer(team, settings):
    woken, before = [], set(threading.enumerate())
    app = SimpleNamespace(send_task=lambda name, **_: woken.append(name))
    scheduler = Scheduler(settings, app, Jobs(settings, team.worker))
    scheduler.lead()
    for thread in set(threading.enumerate()) - before:
        if "_logged" in thread.name:
            thread.join()
    return "index" in woken


@pytest.mark.deployment
@pytest.mark.parametrize(
    "change", [{"embedder": USUAL.english_embedder}, {"english_embedder": USUAL.embedder}]
)
def test_answers_go_on_while_another_embedder_takes_over(team, models, monkeypatch, change):
    ada = team.add("ada")
    team.write("system", "office.md", "The office is closed on Sundays.")
    for number in range(29):
        team.write("system", f"{number}.md", f"Shelf {number} holds archive boxes.")
    team.index(models)
    assert not wakes_the_indexer(team, USUAL)

    settings = Settings(_env_file=None, **change)
    changed = Models(settings)
    monkeypatch.setattr(embeddings, "_BATCH", 15)

    def ask(question):
        return Answerer(changed).ask(ada, Question(question))

    for _ in range(2):
        assert wakes_the_indexer(team, settings)
        assert ask("When is the office closed?").citations[0].source == "office.md"
        assert ask("What should I feed a hamster?").status is Status.INDEXING
        assert embeddings.index_batch(team.worker, changed) == 15

    assert not wakes_the_indexer(team, settings)
    assert team.sql("select distinct model from embeddings") == [(changed.embedder_name,)]
    assert ask("When is the office closed?").citations[0].source == "office.md"
    assert ask("What should I feed a hamster?").status is Status.UNKNOWN
