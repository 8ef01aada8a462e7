import json
import random

import pytest
from typer.testing import CliRunner

from scrubjay_bot.actions.questions import Answerer
from scrubjay_bot.answering.scorer import Scorer
from scrubjay_bot.cli import app
from scrubjay_bot.evaluation import fit
from scrubjay_bot.evaluation.cases import Case
from scrubjay_bot.settings import Settings, SetupError
from scrubjay_storage.errors import Invalid
from scrubjay_storage.schema import Login

ANSWERABLE = {"question": "What does a hotel cost?", "evidence": [{"quote": "140 EUR"}]}
NEAR_MISS = {"question": "What does a taxi cost?", "answerable": False}


def observations():
    """The verifier tells the right passage, and the similarity is noise."""
    chance = random.Random(1)

    def passage(right):
        verifier = chance.gauss(0 if right else -2, 0.5)
        return {"english": 1, "verifier": verifier, "similarity": chance.gauss(0, 1)}

    for rights in [[False, True], [False, False]] * 100:
        case = Case(**(ANSWERABLE if any(rights) else NEAR_MISS))
        yield fit.Observation(case, [passage(right) for right in rights], rights)


def test_the_signal_that_tells_gets_the_weight_and_unseen_ones_keep_theirs():
    shipped = Scorer.load()
    fitted = fit.fit(list(observations()), shipped)
    assert fitted.weights["verifier"] > 2
    assert abs(fitted.weights["similarity"]) < 0.5
    assert (fitted.weights["across"], fitted.related) == (
        shipped.weights["across"],
        shipped.related,
    )
    right, wrong = (fitted.probabilities([{"english": 1, "verifier": v}])[0] for v in (0, -2))
    assert wrong < fitted.sure < right


def test_a_set_whose_evidence_was_never_found_is_refused():
    with pytest.raises(Invalid, match="Import the documents first"):
        fit.fit([fit.Observation(Case(**ANSWERABLE), [{"english": 1}], [False])], Scorer.load())


def test_the_command_prints_weights_that_the_setting_takes(team, models, tmp_path, monkeypatch):
    def run(*cases):
        (tmp_path / "questions.jsonl").write_text("\n".join(map(json.dumps, cases)))
        env = {"SCRUBJAY_DATABASE_URL": team.logins.url(Login.OPERATOR)}
        arguments = ["eval", str(tmp_path), "--fit", "--as", "ada"]
        return CliRunner().invoke(app, arguments, env=env, catch_exceptions=False).stdout

    team.add("ada")
    team.write("system", "travel.md", "Hotels may cost up to 140 EUR a night.")
    team.index(models)
    with monkeypatch.context() as patch:
        patch.setattr(Answerer, "of", lambda _: Answerer(models))
        with pytest.raises(Invalid, match="at least 20 answerable"):
            run(ANSWERABLE, NEAR_MISS)
        patch.setattr(fit, "FEWEST_OF_EACH", 1)
        (file := tmp_path / "weights.json").write_text(run(ANSWERABLE, NEAR_MISS))
    own = Answerer.of(Settings(_env_file=None, weights=file)).scorer
    assert own.model_dump() == json.loads(file.read_text()) != Scorer.load().model_dump()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "cannot read"),
        ("weights", "does not hold weights"),
        ('{"weights": {"luck": 1}, "sure": 0.5, "related": 0}', "does not hold weights"),
    ],
)
def test_a_faulty_file_of_weights_is_named(tmp_path, text, cause):
    if text:
        (tmp_path / "weights.json").write_text(text)
    with pytest.raises(SetupError, match=f"SCRUBJAY_WEIGHTS: .*{cause}"):
        Scorer.load(tmp_path / "weights.json")
