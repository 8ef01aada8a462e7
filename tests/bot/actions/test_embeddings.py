from scrubjay_bot.actions import embeddings
from scrubjay_bot.actions.questions import Answerer
from scrubjay_bot.answer import Question, Status
from scrubjay_bot.models import Models
from scrubjay_bot.settings import Settings

QUESTION = Question("When is the office closed?")


def broken_models(tmp_path):
    (cache := tmp_path / "cache").write_text("a file where the folder should be")
    return Models(Settings(_env_file=None, cache=cache))


def test_a_passage_that_fails_to_embed_is_reported_found_by_keyword_and_retried(
    team, models, tmp_path
):
    ada = team.add("ada", admin=True)
    team.write("system", "office.md", "The office is closed on Sundays.")
    broken = broken_models(tmp_path)
    embeddings.index_batch(team.worker, broken)

    [trouble] = team.sql("select summary, status from blockers")
    assert "could not be indexed" in trouble.summary
    degraded = Answerer(broken).ask(ada, QUESTION)
    assert (degraded.status, len(degraded.citations)) == (Status.DEGRADED, 1)

    team.sql("update passages set embed_at = now()")
    team.index(models)
    assert team.sql("select status from blockers") == [("resolved",)]
    assert Answerer(models).ask(ada, QUESTION).status is Status.ANSWERED


def test_a_backlog_reads_as_indexing_only_to_those_who_may_read_it(team, models):
    ada, bob = team.add("ada", grants={"team/a": "reader"}), team.add("bob")
    for number in range(150):
        team.write("team/a", f"{number}.md", f"Shelf {number} holds archive boxes.")
    hamster = Question("What should I feed a hamster?")

    waiting = Answerer(models).ask(ada, hamster)
    assert waiting.status is Status.INDEXING and waiting.waiting > 0
    assert Answerer(models).ask(bob, hamster).status is Status.UNKNOWN


def test_a_changed_record_keeps_the_vectors_of_passages_that_read_the_same(team, models):
    text = "# One\n\nThe first section stays.\n\n# Two\n\nThe second section {}.\n"
    team.write("system", "a.md", text.format("is old"))
    team.index(models)

    assert team.write("system", "a.md", text.format("is new")) == "changed"
    assert team.sql("select text, embedded_by <> '' from passages order by id") == [
        ("The first section stays.", True),
        ("The second section is new.", False),
    ]
