"""Answer time and indexing rate, against a plain PyTorch pipeline, at 10,000 passages."""

from scrubjay_bot.actions.embeddings import index_batch
from scrubjay_bot.actions.questions import Answerer
from scrubjay_bot.answer import Question, Status
from scrubjay_bot.settings import Settings
from tests.benchmarks.databases import SMALL, models, stored_vectors, teams
from tests.benchmarks.question_set import question_set
from tests.benchmarks.reference import Reference
from tests.benchmarks.timing import Report, interleaved, p50, p95

_BATCH, _BATCHES = 128, 8


def main():
    with teams() as opened, Report() as report:
        team = opened[SMALL]
        contexts = dict(team.sql("select id, context from passages order by id"))
        ids, _, vectors = stored_vectors(team)
        reference = Reference(Settings(_env_file=None), [contexts[id] for id in ids], vectors)
        _answering(team, reference, report)
        _indexing(team, reference, contexts, report)
    return report


def _answering(team, reference, report):
    answerer, reader, questions = Answerer(models()), team.person("all"), question_set().questions

    def ask(text):
        assert answerer.ask(reader, Question(text)).status is not Status.DEGRADED

    sides = {"ours": ask, "plain": reference.answer}
    answerer.warm_up()
    interleaved(sides, questions[:3])
    seconds = interleaved(sides, questions)
    ours, plain = seconds["ours"], seconds["plain"]
    print(f"{len(questions)} questions of the {question_set().name} set")
    report.figure("answer p50, s", p50(ours), f"PyTorch: {p50(plain):.3f}", most=1.2)
    report.figure("answer p95, s", p95(ours), f"PyTorch: {p95(plain):.3f}", most=2.5)
    report.figure("answer p50 against PyTorch", p50(ours) / p50(plain), most=0.5)


def _indexing(team, reference, contexts, report):
    """The real documents come first by id. Only Scrubjay also stores what it embeds."""
    ids = list(contexts)
    batches = [ids[start : start + _BATCH] for start in range(0, _BATCH * _BATCHES, _BATCH)]
    team.sql("update passages set embedded_by = '' where id <= %s", batches[-1][-1])
    team.sql("delete from embeddings where passage_id <= %s", batches[-1][-1])
    team.sql("vacuum embeddings")

    def index(batch):
        assert index_batch(team.worker, models()) == len(batch)

    sides = {
        "ours": index,
        "embedding": lambda batch: models().embed_passages([contexts[id] for id in batch]),
        "plain": lambda batch: reference.embed([contexts[id] for id in batch]),
    }
    rates = {name: _BATCH * _BATCHES / sum(s) for name, s in interleaved(sides, batches).items()}
    for name, side, least in ("indexing", "ours", 2), ("embedding alone", "embedding", None):
        detail = f"{rates[side]:.0f} passages a second against {rates['plain']:.0f}"
        report.figure(f"{name} against PyTorch", rates[side] / rates["plain"], detail, least=least)
