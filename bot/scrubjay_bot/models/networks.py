"""Runs converted models.

Each text runs alone on one thread, and texts run side by side. Nothing is spent on padding, and
since int8 scales are chosen per run, a score never depends on which other texts came with it.
"""

from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import onnxruntime  # type: ignore[import-untyped]
from numpy.typing import NDArray
from tokenizers import Encoding, Tokenizer

from scrubjay_bot.models.errors import ModelError
from scrubjay_bot.models.results import Entailment, Span
from scrubjay_bot.models.store import GRAPH, OPTIONS

Floats = NDArray[np.float32]
_Texts = tuple[str, str | None]

MOST_TOKENS = 320
_LONGEST_SPAN = 40


@dataclass(frozen=True)
class Network:
    name: str
    session: onnxruntime.InferenceSession
    tokenizer: Tokenizer
    threads: Executor

    def embed(self, texts: Sequence[str]) -> Floats:
        vectors = np.stack([output for _, output in self._run([(text, None) for text in texts])])
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return vectors

    def rerank(self, question: str, texts: Sequence[str]) -> list[float]:
        return [float(output[0]) for _, output in self._run([(question, t) for t in texts])]

    def read(self, question: str, texts: Sequence[str], starts: Sequence[int]) -> list[Span]:
        runs = self._run([(question, text) for text in texts])
        return [_best_span(*run, start) for run, start in zip(runs, starts, strict=True)]

    def examine(self, texts: Sequence[str], statements: Sequence[str]) -> list[Entailment]:
        # The wording is the one that Flan models were tuned on.
        asked = "\n- ".join(["Does the premise entail the hypothesis?\nOPTIONS:", *OPTIONS])
        prompts = [
            (f"Premise: {text}\n\nHypothesis: {statement}\n\n{asked}", None)
            for text, statement in zip(texts, statements, strict=True)
        ]
        return [Entailment(*map(float, logits)) for _, logits in self._run(prompts)]

    def states(self, inputs: Sequence[_Texts]) -> list[Floats]:
        """The output of each tapped layer, averaged over the tokens, end to end."""
        return [state for _, state in self._run(inputs, tapped=True)]

    def _run(
        self, inputs: Sequence[_Texts], *, tapped: bool = False
    ) -> list[tuple[Encoding, Floats]]:
        # Longest first, so that the threads finish together.
        order = sorted(dict.fromkeys(inputs), key=lambda texts: -len(texts[-1] or texts[0]))
        try:
            runs = self.threads.map(lambda texts: self._run_one(texts, tapped), order)
            done = dict(zip(order, runs, strict=True))
        except Exception as error:  # Neither library has a base class for its errors.
            raise ModelError(f"{self.name} failed: {error}") from error
        return [done[texts] for texts in inputs]

    def _run_one(self, texts: _Texts, tapped: bool) -> tuple[Encoding, Floats]:
        encoding = self.tokenizer.encode(*texts)
        given = {"ids": encoding.ids, "types": encoding.type_ids}
        feed = {i.name: np.array([given[i.name]], np.int64) for i in self.session.get_inputs()}
        output, *layers = self.session.run(None, feed)
        if tapped:
            return encoding, np.hstack([layer[0].mean(axis=0) for layer in layers])
        return encoding, output[0]


def open_session(
    folder: Path, *, shared: bool = False, taps: tuple[str, ...] = ()
) -> onnxruntime.InferenceSession:
    """A layer whose weights' name ends in one of `taps` becomes a further output."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    # A plan is kept for each input length, and nearly every input has a new one.
    options.enable_mem_pattern = False
    # Packed weights run a little faster, but each process then holds a copy of its own.
    options.add_session_config_entry("session.disable_prepacking", str(int(shared)))
    options.add_session_config_entry(
        "session.model_external_initializers_file_folder_path", str(folder)
    )
    model = onnx.load(folder / GRAPH, load_external_data=False)
    for node in model.graph.node:
        if any(name.endswith(taps) for name in node.input):
            model.graph.output.add(name=node.output[0])
    providers = ["CPUExecutionProvider"]
    return onnxruntime.InferenceSession(model.SerializeToString(), options, providers)


def open_tokenizer(file: Path) -> Tokenizer:
    tokenizer: Tokenizer = Tokenizer.from_file(str(file))
    tokenizer.enable_truncation(MOST_TOKENS)
    # A "</s>" in someone's message is text, not a separator.
    tokenizer.encode_special_tokens = True
    return tokenizer


def _best_span(encoding: Encoding, logits: Floats, earliest: int) -> Span:
    offsets = encoding.offsets
    tokens = [
        index
        for index, sequence in enumerate(encoding.sequence_ids)
        if sequence == 1 and offsets[index][1] > earliest
    ]
    if not tokens:
        return Span(earliest, earliest, -20.0)
    scores = logits[0, tokens][:, None] + logits[1, tokens][None, :]
    allowed = np.tril(np.triu(np.ones(scores.shape, bool)), _LONGEST_SPAN)
    first, last = np.unravel_index(np.where(allowed, scores, -np.inf).argmax(), scores.shape)
    no_answer = logits[0, 0] + logits[1, 0]
    start, end = offsets[tokens[first]][0], offsets[tokens[last]][1]
    return Span(start, end, float(scores[first, last] - no_answer))
