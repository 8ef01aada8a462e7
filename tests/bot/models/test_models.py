import os
import subprocess
import sys
import threading

import numpy as np
import pytest

from scrubjay_bot import models as package
from scrubjay_bot.models import ModelError, Models
from scrubjay_bot.settings import Settings

NOTES = ["The spare key is with the florist.", "Invoices are due in thirty days."]


def test_importing_the_pipeline_loads_no_heavy_library():
    code = "import sys, scrubjay_bot.answering; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    )
    assert not {"torch", "transformers", "onnxruntime", "tokenizers"} & set(loaded.stdout.split())


def test_passage_vectors_have_length_one(models):
    vectors = models.embed_passages([*NOTES, "", "word " * 5000])
    assert vectors.dtype == np.float32
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1, atol=1e-4)
    assert models.embed_passages([]).shape == (0, vectors.shape[1])


def test_a_vector_does_not_depend_on_its_batch(models):
    assert np.array_equal(models.embed_passages(NOTES)[0], models.embed_passages(NOTES[:1])[0])


@pytest.mark.parametrize("question", ["Where is the key?", "Gdzie jest klucz?", "Kde je klíč?"])
def test_a_question_is_nearest_to_its_answer_in_any_language(models, question):
    assert (models.embed_passages(NOTES) @ models.embed_question(question)).argmax() == 0
    right, wrong = models.rerank(question, NOTES, english=False)
    assert right > wrong


def test_the_verifier_tells_an_answer_from_its_topic(models):
    texts = ["The party starts at seven.", "The party was organised by the design team."]
    answer, topic = models.verify("What time does the party start?", texts)
    assert answer > 3 and topic < -3


def test_the_reader_finds_the_words_or_says_there_are_none(models):
    found, absent = models.read("Who has the spare key?", NOTES, [0, 0])
    assert "florist" in NOTES[0][found.start : found.end]
    assert found.margin > 0 > absent.margin


def test_preparing_again_starts_nothing(models, monkeypatch):
    models.prepare()
    monkeypatch.setattr(subprocess, "run", None)
    models.prepare()


def test_a_failed_load_is_tried_again_later_and_not_at_once(models, tmp_path, monkeypatch):
    models.prepare()
    cache = tmp_path / "cache"
    cache.write_text("a file where the folder should be")
    mending = Models(Settings(_env_file=None, cache=cache))

    def works_at(seconds):
        monkeypatch.setattr(package, "monotonic", lambda: seconds)
        for thread in threading.enumerate():
            if thread.name == "retry":
                thread.join()
        try:
            return bool(mending.rerank("Key?", NOTES, english=True))
        except ModelError as error:
            assert "MiniLM" in str(error)
            return False

    assert not works_at(0)
    cache.unlink()
    cache.symlink_to(Settings(_env_file=None).cache)
    later = package.RETRY_SECONDS
    assert [works_at(seconds) for seconds in (1, 2, later, later)] == [False, False, False, True]


def test_the_runtime_makes_no_device_id_to_report_usage_under(tmp_path):
    code = "import scrubjay_bot.models.networks"
    given = {name: value for name, value in os.environ.items() if not name.startswith("ORT_")}
    home = {"HOME": str(tmp_path), "XDG_CACHE_HOME": str(tmp_path)}
    subprocess.run([sys.executable, "-c", code], env=given | home, check=True)
    assert not list(tmp_path.iterdir())


@pytest.mark.deployment
def test_a_folder_that_holds_no_model_is_named(tmp_path):
    (empty := tmp_path / "no-model").mkdir()
    with pytest.raises(ModelError, match="no-model"):
        Models(Settings(_env_file=None, embedder=str(empty))).embed_passages(NOTES)
