import pytest

from scrubjay_bot.models import ModelError, Models
from scrubjay_bot.models.networks import Network
from scrubjay_bot.runtime.doctor import diagnose
from scrubjay_bot.settings import Settings
from scrubjay_bot.wording.stuck import MOST_JUDGED, MOST_SCREENED, stuck_sentences
from scrubjay_bot.wording.stuck_classifiers import shortfall

LOST = "I lost access to the ledger."
INDIRECT = "The vendor wants a fingerprint now, and I have no way to fetch the stock file."


@pytest.fixture
def runs(monkeypatch):
    """The name of the model, for each text that one really reads."""
    names, states = [], Network.states

    def counted(network, inputs):
        names.extend([network.name.rpartition("/")[2]] * len(inputs))
        return states(network, inputs)

    monkeypatch.setattr(Network, "states", counted)
    return names


def test_a_trouble_counts_until_the_note_takes_it_back(models):
    notes = [f"Pulled 12 invoices. {LOST}", f"{LOST} It was restored, and the run finished."]
    assert stuck_sentences(notes, models) == [LOST, None]


def test_the_sentence_is_given_as_written(models):
    note = "Pobrano 12 faktur. Straciłem dostęp do API v2.1 banku! Reszty nie pobiorę."
    assert stuck_sentences([note], models) == ["Straciłem dostęp do API v2.1 banku!"]


def test_an_ordinary_note_spares_the_examiner(models, runs):
    assert stuck_sentences(["The staff party is in December.", " \n", "42"], models) == [None] * 3
    assert runs == [models.name_of("embedder")]


def test_a_run_with_no_work_is_not_stuck(models):
    assert stuck_sentences(["Nothing to do.", "No invoices were due."], models) == [None] * 2


def test_the_work_is_bounded(models, runs):
    note = " ".join(f"Nie mam dostępu do konta {number}." for number in range(500))
    assert stuck_sentences([note], models) != [None]
    assert 1 <= runs.count(models.name_of("reranker")) <= MOST_JUDGED
    assert len(runs) <= MOST_SCREENED + 2 * MOST_JUDGED


def test_earlier_notes_do_not_crowd_out_the_last(models):
    earlier = [f"Nie mogę kontynuować, nie mam dostępu do konta {number}." for number in range(5)]
    assert stuck_sentences([*earlier, INDIRECT], models)[-1] == INDIRECT


def test_polish_and_czech_count_by_meaning_or_by_a_plain_phrase(models):
    notes = [
        "Strona żąda kodu z czyjegoś telefonu, a ja go nie dostanę.",
        "Utknąłem.",
        "Vše je hotovo.",
    ]
    assert stuck_sentences(notes, models) == [*notes[:2], None]


def test_plain_words_are_found_in_the_middle_of_a_long_note(models):
    filler, stuck = "Invoice saved.\n" * 400, "I cannot continue without the bank's key."
    assert stuck_sentences([f"{filler}{stuck}\n{filler}"], models) == [stuck]


@pytest.mark.parametrize(
    ("broken", "found"), [({"examiner"}, [LOST, INDIRECT]), ({"embedder"}, [LOST, None])]
)
def test_what_is_left_judges_when_a_model_fails(models, monkeypatch, caplog, broken, found):
    states = models.states

    def failing(model, inputs):
        if model in broken:
            raise ModelError("out of memory")
        return states(model, inputs)

    monkeypatch.setattr(models, "states", failing)
    assert stuck_sentences([LOST, INDIRECT], models) == found
    assert "out of memory" in caplog.text


@pytest.mark.parametrize(
    ("others", "found", "said"),
    [
        (["examiner"], [LOST, INDIRECT], "More"),
        (["embedder"], [LOST, INDIRECT], "More"),
        (["embedder", "reranker"], [LOST, None], "Most"),
    ],
)
def test_weights_are_not_used_on_another_model(models, runs, monkeypatch, others, found, said):
    name_of = models.name_of
    monkeypatch.setattr(models, "name_of", lambda m: "another" if m in others else name_of(m))
    assert stuck_sentences([LOST, INDIRECT], models) == found
    assert not set(runs) & set(map(name_of, others))

    lost = shortfall(models)
    assert lost.text.startswith(said)
    assert all(f"SCRUBJAY_{model.upper()}" in lost.fix for model in others)


def test_nothing_is_lost_by_another_reader_or_a_copy_in_a_folder():
    chosen = Settings(_env_file=None, reader="another", examiner="/srv/models/flan-t5-large/")
    assert shortfall(Models(chosen)) is None


def test_the_doctor_says_what_another_model_costs(team):
    found = diagnose(Settings(_env_file=None, examiner="another"), team.logins)
    [note] = [finding for finding in found if finding.level == "note"]
    assert "will be missed" in note.text and "Unset SCRUBJAY_EXAMINER" in note.fix


def test_a_note_never_waits_for_a_download(tmp_path, caplog):
    models = Models(Settings(_env_file=None, cache=tmp_path))
    assert stuck_sentences([LOST], models) == [LOST]
    assert "has not been downloaded" in caplog.text and not list(tmp_path.iterdir())


def test_plain_phrases_need_no_model():
    notes = ["word " * 4000 + "\nI am stuck.", "Nemuzu se pripojit.", "If I am stuck, I say so."]
    assert stuck_sentences(notes, None) == ["I am stuck.", "Nemuzu se pripojit.", None]
