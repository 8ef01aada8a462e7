"""Converts models to int8 ONNX. A process of its own, so that no service ever holds PyTorch.

python -m scrubjay_bot.models.export CACHE ROLE NAME [ROLE NAME ...]
"""

import hashlib
import json
import logging
import shutil
import sys
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

import onnx
import torch
from sentence_transformers import CrossEncoder, SentenceTransformer
from transformers import AutoModelForQuestionAnswering, AutoModelForSeq2SeqLM, AutoTokenizer

from scrubjay_bot.models.quantise import quantise
from scrubjay_bot.models.store import (
    GRAPH,
    MANIFEST,
    OPTIONS,
    TOKENIZER,
    ModelManifest,
    ModelRole,
    folder_of,
)

_EAGER: dict[str, Any] = {"attn_implementation": "eager", "dtype": torch.float32}


class _OneText(torch.nn.Module):  # type: ignore[misc]
    """The model for a single unpadded sequence, with one output."""

    def __init__(self, role: ModelRole, model: Any, segments: bool) -> None:
        super().__init__()
        self.role, self.model, self.segments = role, model, segments

    def forward(self, ids: torch.Tensor, types: torch.Tensor) -> Any:
        if self.role is ModelRole.EXAMINER:
            return self.model(ids)
        inputs = {"input_ids": ids}
        if self.segments:
            inputs["token_type_ids"] = types
        if self.role is ModelRole.EMBEDDER:
            return self.model(inputs)["sentence_embedding"]
        output = self.model(**inputs)
        if self.role is ModelRole.RERANKER:
            return output.logits
        return torch.stack([output.start_logits, output.end_logits], dim=1)


class _Options(torch.nn.Module):  # type: ignore[misc]
    """The logits that an instruction-tuned model gives these tokens as the first of its reply."""

    def __init__(self, model: Any, tokens: list[int]) -> None:
        super().__init__()
        self.model = model
        head = torch.nn.Linear(model.lm_head.in_features, len(tokens), bias=False)
        head.weight.data = model.lm_head.weight.data[tokens]
        model.lm_head = head

    def forward(self, ids: torch.Tensor) -> Any:
        start = torch.tensor([[self.model.config.decoder_start_token_id]])
        return self.model(input_ids=ids, decoder_input_ids=start, use_cache=False).logits[:, 0]


def _fetch(role: ModelRole, name: str) -> tuple[Any, Any, dict[str, str]]:
    if role is ModelRole.EMBEDDER:
        embedder = SentenceTransformer(name, device="cpu", model_kwargs=dict(_EAGER))
        prompts = {use: prompt for use, prompt in embedder.prompts.items() if prompt}
        return embedder, embedder.tokenizer, prompts
    if role is ModelRole.RERANKER:
        reranker = CrossEncoder(name, device="cpu", model_kwargs=dict(_EAGER))
        return reranker.model, reranker.tokenizer, {}
    if role is ModelRole.EXAMINER:
        tokenizer = AutoTokenizer.from_pretrained(name)
        firsts = [tokenizer(option, add_special_tokens=False).input_ids[0] for option in OPTIONS]
        examiner = AutoModelForSeq2SeqLM.from_pretrained(name, **_EAGER)
        return _Options(examiner, firsts), tokenizer, {}
    reader = AutoModelForQuestionAnswering.from_pretrained(name, **_EAGER)
    return reader, AutoTokenizer.from_pretrained(name), {}


def _shorten_last_layer(network: _OneText, sample: tuple[torch.Tensor, ...]) -> None:
    """A reranker scores from its first token, so the last layer need finish no other."""
    mixers = [m for name, m in network.named_modules() if name.endswith(".attention.output")]
    if network.role is not ModelRole.RERANKER or not mixers:
        return
    whole = network(*sample)
    hook = mixers[-1].register_forward_pre_hook(lambda _, given: tuple(t[:, :1] for t in given))
    with suppress(RuntimeError):
        if torch.allclose(network(*sample), whole, atol=1e-4):
            return
    # This one reads the other tokens after all.
    hook.remove()


def _vocabulary(description: str) -> str:
    """A hash of all that decides how ordinary text is tokenised."""
    parts = json.loads(description)
    parts["added_tokens"] = [token for token in parts["added_tokens"] if not token["special"]]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def export(role: ModelRole, name: str, folder: Path) -> None:
    model, tokenizer, prompts = _fetch(role, name)
    backend = tokenizer.backend_tokenizer
    backend.no_padding()
    backend.no_truncation()
    description = backend.to_str()
    (folder / TOKENIZER).write_text(description, encoding="utf-8")

    sample = backend.encode("Where are the keys?", "The keys are in the top drawer.")
    given = (torch.tensor([sample.ids]), torch.tensor([sample.type_ids]))
    network = _OneText(role, model, segments=any(sample.type_ids)).eval()
    _shorten_last_layer(network, given)
    wide = folder / "wide"
    wide.mkdir()
    torch.onnx.export(
        network,
        given,
        str(wide / GRAPH),
        input_names=["ids", "types"],
        dynamic_axes={"ids": {1: "tokens"}, "types": {1: "tokens"}},
        opset_version=17,
        dynamo=False,
    )
    del model, network
    narrow = quantise(onnx.load(wide / GRAPH))
    shutil.rmtree(wide)
    # Weights in a file of their own are mapped, so processes share the large word tables.
    onnx.save(narrow, folder / GRAPH, save_as_external_data=True, location="weights")
    (folder / "weights").chmod((folder / GRAPH).stat().st_mode)

    manifest = ModelManifest(
        vocabulary=_vocabulary(description),
        query_prompt=prompts.get("query", ""),
        passage_prompt=prompts.get("document") or prompts.get("passage", ""),
    )
    (folder / MANIFEST).write_text(json.dumps(vars(manifest)), encoding="utf-8")


def _publish(role: ModelRole, name: str, folder: Path) -> None:
    draft = Path(f"{folder}.draft")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    try:
        export(role, name, draft)
        shutil.rmtree(folder, ignore_errors=True)
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def main(cache: str, *wanted: str) -> None:
    # The tracer warns about much that an operator can do nothing about.
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    models = list(zip(map(ModelRole, wanted[::2]), wanted[1::2], strict=True))
    for number, (role, name) in enumerate(models, 1):
        print(f"Preparing model {number} of {len(models)}: {name}", file=sys.stderr)
        try:
            _publish(role, name, folder_of(Path(cache), role, name))
        except Exception as error:  # One bad model must not hold up the rest.
            print(f"Could not prepare {name}: {error}", file=sys.stderr)


if __name__ == "__main__":
    main(*sys.argv[1:])
