"""The local models, each loaded when first used."""

import hashlib
import os
import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import PurePath
from time import monotonic
from typing import TYPE_CHECKING, Literal

from scrubjay_bot.models import store
from scrubjay_bot.models.errors import ModelError
from scrubjay_bot.models.results import Entailment, Span
from scrubjay_bot.models.store import ModelRole
from scrubjay_bot.settings import Settings

if TYPE_CHECKING:
    from tokenizers import Tokenizer

    from scrubjay_bot.models.networks import Floats, Network

__all__ = ["Entailment", "ModelError", "Models", "Span", "Tapped"]

RETRY_SECONDS = 30.0
_MOST_THREADS = 8

_Key = tuple[ModelRole, str]
Tapped = Literal["embedder", "reranker", "examiner"]

# The layers that `states` reads. What a text means shows better there than in a model's verdict.
_TAPS: dict[str, tuple[str, ...]] = {
    "embedder": ("layer.8.output.LayerNorm.weight", "layer.11.output.LayerNorm.weight"),
    "reranker": ("layer.8.output.LayerNorm.weight", "layer.10.output.LayerNorm.weight"),
    "examiner": ("encoder.final_layer_norm.weight", "decoder.final_layer_norm.weight"),
}

# Unless it finds this when imported, ONNX Runtime reports usage to its maker.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")


class Models:
    def __init__(self, settings: Settings) -> None:
        self.embedder_name = f"{settings.english_embedder}+{settings.embedder}"
        self._cache = settings.cache
        self._embedders = (
            (ModelRole.EMBEDDER, settings.english_embedder),
            (ModelRole.EMBEDDER, settings.embedder),
        )
        self._reranker = (ModelRole.RERANKER, settings.reranker)
        self._english_reranker = (ModelRole.RERANKER, settings.english_reranker)
        self._verifier = (ModelRole.RERANKER, settings.verifier)
        self._reader = (ModelRole.READER, settings.reader)
        self._examiner = (ModelRole.EXAMINER, settings.examiner)
        rerankers = (self._reranker, self._english_reranker)
        self._all = (*self._embedders, *rerankers, self._verifier, self._reader, self._examiner)
        self._tapped: dict[Tapped, _Key] = {
            "embedder": self._embedders[1],
            "reranker": self._reranker,
            "examiner": self._examiner,
        }
        self._threads = ThreadPoolExecutor(min(_cores(), _MOST_THREADS), "model")
        self._lock = threading.Lock()
        self._networks: dict[_Key, Network] = {}
        self._manifests: dict[_Key, store.ModelManifest] = {}
        self._tokenizers: dict[str, Tokenizer] = {}
        self._failures: dict[_Key, tuple[float, str]] = {}

    def prepare(self) -> None:
        """Download and convert what the cache lacks."""
        store.fetch(self._cache, self._all)

    def missing(self) -> list[str]:
        return [name for _, name in store.missing(self._cache, self._all)]

    def load(self) -> None:
        for key in self._all:
            self._network(key)

    def embed_passages(self, contexts: Sequence[str]) -> "Floats":
        """The English and the multilingual embedder's vectors, end to end and of length one."""
        import numpy as np

        halves = self._embed(contexts or [""], asking=False)
        return (np.hstack(halves) * np.float32(0.5**0.5))[: len(contexts)]

    def embed_fixed(self, texts: Sequence[str]) -> "Floats":
        """For texts that come with Scrubjay. Their vectors are kept beside the models."""
        import numpy as np

        named = hashlib.sha256(repr((self.embedder_name, [*texts])).encode()).hexdigest()
        file = self._cache / "vectors" / f"{named[:32]}.npy"
        with suppress(OSError, ValueError, EOFError):
            kept: Floats = np.load(file)
            return kept
        vectors = self.embed_passages(texts)
        # The cache may be read-only, and a half-written file does not load.
        with suppress(OSError):
            file.parent.mkdir(exist_ok=True)
            np.save(file, vectors)
        return vectors

    def embed_question(self, question: str) -> "Floats":
        return self.probes(question, [0.5]).ravel()

    def probes(self, question: str, english_shares: Sequence[float]) -> "Floats":
        """A vector for each share. Its product with a passage's is the two cosines, so weighted."""
        import numpy as np

        english, multilingual = self._embed([question], asking=True)
        shares = np.array(english_shares, np.float32)[:, None]
        return np.hstack([english * shares, multilingual * (1 - shares)]) * np.float32(2**0.5)

    def rerank(self, question: str, texts: Sequence[str], *, english: bool) -> list[float]:
        """Log-odds that each text is relevant. `english` picks the model that reads only that."""
        key = self._english_reranker if english else self._reranker
        return self._network(key).rerank(question, texts)

    def read(self, question: str, texts: Sequence[str], starts: Sequence[int]) -> list[Span]:
        """The likeliest answer in each English text, no earlier than its offset in `starts`."""
        return self._network(self._reader).read(question, texts, starts)

    def verify(self, question: str, texts: Sequence[str]) -> list[float]:
        """Log-odds that each English text holds the answer, rather than just the topic."""
        return self._network(self._verifier).rerank(question, texts)

    def examine(self, texts: Sequence[str], statements: Sequence[str]) -> list[Entailment]:
        """Whether each English text bears out its statement."""
        return self._network(self._examiner).examine(texts, statements)

    def liken(self, text: str, others: Sequence[str], *, english: bool) -> list[float]:
        """The cosine of each with the text, by the English or the multilingual embedder alone."""
        vectors = self._network(self._embedders[not english]).embed([text, *others])
        return [float(cosine) for cosine in vectors[1:] @ vectors[0]]

    def name_of(self, model: Tapped) -> str:
        """Without its publisher or path, so that a copy in a local folder is known."""
        return PurePath(self._tapped[model][1]).name

    def states(self, model: Tapped, inputs: Sequence[tuple[str, str | None]]) -> "list[Floats]":
        """The model's inner state on each text or pair. It never waits for a download."""
        key = self._tapped[model]
        if key not in self._networks and store.missing(self._cache, [key]):
            raise ModelError(f"The {model} {key[1]} has not been downloaded.")
        return self._network(key).states(inputs)

    def is_common_word(self, word: str) -> bool:
        """Whether English has it in lower case, going by the span reader's list of words."""
        tokenizer = self._network(self._reader).tokenizer
        pieces = tokenizer.encode(f" {word}", add_special_tokens=False).tokens
        return len(pieces) == 1 and pieces[0].endswith(word)

    def _embed(self, texts: Sequence[str], *, asking: bool) -> "list[Floats]":
        halves = []
        for key in self._embedders:
            network = self._network(key)
            manifest = self._manifests[key]
            prompt = manifest.query_prompt if asking else manifest.passage_prompt
            halves.append(network.embed([prompt + text for text in texts]))
        return halves

    def _network(self, key: _Key) -> "Network":
        if key not in self._networks and key not in self._failures:
            self._attempt(key, first=True)
        if network := self._networks.get(key):
            return network
        retry_at, cause = self._failures[key]
        if monotonic() >= retry_at:
            # In the background: a download that hangs must not hold up a degraded answer.
            self._failures[key] = (float("inf"), cause)
            threading.Thread(target=self._attempt, args=[key], name="retry", daemon=True).start()
        raise ModelError(cause)

    def _attempt(self, key: _Key, *, first: bool = False) -> None:
        with self._lock:
            if key in self._networks or (first and key in self._failures):
                return
            try:
                self._networks[key] = self._open(key)
            except Exception as error:  # The runtimes have no base class for their errors.
                cause = f"Could not load the {key[0]} {key[1]}: {error}"
                self._failures[key] = (monotonic() + RETRY_SECONDS, cause)

    def _open(self, key: _Key) -> "Network":
        from scrubjay_bot.models import networks

        store.fetch(self._cache, [key])
        folder = store.folder_of(self._cache, *key)
        manifest = self._manifests[key] = store.read_manifest(folder)
        # A multilingual tokenizer takes more memory than its model.
        if manifest.vocabulary not in self._tokenizers:
            tokenizer = networks.open_tokenizer(folder / store.TOKENIZER)
            self._tokenizers[manifest.vocabulary] = tokenizer
        tokenizer = self._tokenizers[manifest.vocabulary]
        taps = _TAPS[key[0]] if key in self._tapped.values() else ()
        session = networks.open_session(folder, shared=key[0] is ModelRole.EXAMINER, taps=taps)
        return networks.Network(key[1], session, tokenizer, self._threads)


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
