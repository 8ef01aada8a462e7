"""Converted models in the cache. A model's folder is either complete or absent."""

import hashlib
import json
import re
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path

from filelock import FileLock

from scrubjay_bot.models.errors import ModelError

GRAPH = "model.onnx"
TOKENIZER = "tokenizer.json"
MANIFEST = "manifest.json"
OPTIONS = ("yes", "it is not possible to tell", "no")
"""What the examiner may reply when asked whether a statement follows from a text."""

# Raise it when `export` writes something different, so that old conversions are not used.
_FORMAT = 3
_NOTICE = """\
Fetching {} of the models from Hugging Face, and converting them into {}.
The seven default ones are 5.2 GB to download. Only the first start does this."""


class ModelRole(StrEnum):
    EMBEDDER = "embedder"
    RERANKER = "reranker"
    READER = "reader"
    EXAMINER = "examiner"


@dataclass(frozen=True)
class ModelManifest:
    vocabulary: str
    """Equal for models that can share a tokenizer."""
    query_prompt: str
    passage_prompt: str


def read_manifest(folder: Path) -> ModelManifest:
    return ModelManifest(**json.loads((folder / MANIFEST).read_text(encoding="utf-8")))


def folder_of(cache: Path, role: ModelRole, name: str) -> Path:
    digest = hashlib.sha256(f"{_FORMAT} {role} {name}".encode()).hexdigest()[:10]
    label = re.sub(r"[^\w.-]", "-", Path(name).name)[:60]
    return cache / "models" / f"{label}-{digest}"


def missing(cache: Path, models: Sequence[tuple[ModelRole, str]]) -> list[tuple[ModelRole, str]]:
    return [m for m in dict.fromkeys(models) if not (folder_of(cache, *m) / MANIFEST).exists()]


def fetch(cache: Path, models: Sequence[tuple[ModelRole, str]]) -> None:
    """Download and convert those that the cache lacks."""
    if not missing(cache, models):
        return
    try:
        (cache / "models").mkdir(parents=True, exist_ok=True)
        with FileLock(cache / "models" / "lock"):
            if wanted := [part for model in missing(cache, models) for part in model]:
                print(_NOTICE.format(len(wanted) // 2, cache), file=sys.stderr)
                command = [sys.executable, "-P", "-m", "scrubjay_bot.models.export", str(cache)]
                # Standard output may be a command's result, so progress goes to standard error.
                subprocess.run([*command, *wanted], stdin=subprocess.DEVNULL, stdout=2, check=False)
    except OSError as error:
        raise ModelError(f"Could not store models in {cache}: {error}") from error
    if failed := missing(cache, models):
        raise ModelError(f"Could not download or convert {', '.join(name for _, name in failed)}.")
