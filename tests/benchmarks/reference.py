"""A plain PyTorch pipeline with Scrubjay's models: library defaults, and an index in memory."""

import numpy as np
import torch
from sentence_transformers import CrossEncoder, SentenceTransformer
from transformers import AutoModelForQuestionAnswering, AutoModelForSeq2SeqLM, AutoTokenizer

from scrubjay_bot.answering.signals import EXAMINED, READ, RERANKED, RERANKED_OTHERWISE
from scrubjay_bot.text.language import detect

_BATCH = {"padding": True, "truncation": True, "return_tensors": "pt"}


class Reference:
    def __init__(self, settings, contexts, vectors):
        self._contexts, self._vectors = contexts, vectors
        self._embedders = [
            SentenceTransformer(name, device="cpu")
            for name in (settings.english_embedder, settings.embedder)
        ]
        self._reranker = CrossEncoder(settings.reranker, device="cpu")
        self._english_reranker = CrossEncoder(settings.english_reranker, device="cpu")
        self._verifier = CrossEncoder(settings.verifier, device="cpu")
        self._tokenizer = AutoTokenizer.from_pretrained(settings.reader)
        self._reader = AutoModelForQuestionAnswering.from_pretrained(settings.reader)
        self._prompter = AutoTokenizer.from_pretrained(settings.examiner)
        self._examiner = AutoModelForSeq2SeqLM.from_pretrained(settings.examiner)

    def embed(self, texts):
        return np.hstack([e.encode(texts, normalize_embeddings=True) for e in self._embedders])

    def answer(self, question):
        """Each model gets as many passages as in Scrubjay, whole and in one batch."""
        english = detect(question) == "en"
        nearest = np.argsort(-np.einsum("ij,j", self._vectors, self.embed([question])[0]))
        nearest = nearest[: RERANKED if english else RERANKED_OTHERWISE]
        pairs = [(question, self._contexts[index]) for index in nearest]
        scores = (self._english_reranker if english else self._reranker).predict(pairs)
        best = [pairs[index] for index in np.argsort(-scores)[:READ]]
        if english:
            self._verifier.predict(best)
            prompts = [f"Premise: {text} Hypothesis: {question}" for _, text in best[:EXAMINED]]
            with torch.inference_mode():
                self._reader(**self._tokenizer(best, **_BATCH))
                self._examiner.generate(**self._prompter(prompts, **_BATCH), max_new_tokens=1)
        return best
