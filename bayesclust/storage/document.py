"""The saved format: one versioned JSON document. docs/format.md defines it.

The keys below are the format, whatever the fields behind them come to be called. Every released
version must keep loading: to change a key, raise VERSION, add a step to migrations.py, and add
files of the new version to tests/released/saved.
"""

import hashlib
import json
import os
from collections.abc import Callable, Iterable
from importlib import metadata
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from bayesclust.data.labels import as_labels, check_item_count
from bayesclust.data.parsed import Parsed
from bayesclust.data.responses.base import Responses
from bayesclust.data.responses.matrix import Matrix
from bayesclust.data.responses.ratings import Ratings
from bayesclust.data.responses.sortings import Sortings
from bayesclust.data.responses.triplets import Triplets
from bayesclust.data.scale import UnitScale
from bayesclust.data.similarity import Similarity, assemble
from bayesclust.errors import InputError, Note, Notice, Remark
from bayesclust.reading.read import about_file, check_file_size
from bayesclust.storage.migrations import Content, migrate

FORMAT = "bayesclust-fit"
VERSION = 10
MAX_BYTES = 2_000_000_000

SCALE_KEYS = "low", "high", "dissimilarity", "origin"
RULE_KEYS = "rho", "asymmetry", "kinds", "free"
SETTINGS_KEYS = (
    "model",
    "likelihood",
    "sigma",
    "rho",
    "asymmetry",
    "criterion",
    "structure_cost",
    "n_features",
    "max_features",
    "effort",
    "random_seed",
    "by",
    "keep",
    "candidates",
)
SEARCH_KEYS = "sigma", "n_starts", "n_starts_at_best", "interrupted", "dropped_early", "n_sure"
STRUCTURE_LIST_KEYS = "runners_up", "best_by_rho", "best_by_size"
RUN_KEYS = "interrupted", "version", "command"
STABILITY_KEYS = (
    "resampled",
    "random_seed",
    "interrupted",
    "rhos",
    "blend",
    "n_counted",
    "rho_interval",
    "method",
)
SAMPLER_KEYS = (
    "sigma",
    "max_features",
    "draws",
    "chains",
    "effort",
    "random_seed",
    "keep",
    "candidates",
    "is_plain",
)
DRAW_KEYS = "rho", "sigma", "log_likelihood"
OBSERVATION_KEYS: dict[type[Responses], dict[str, type]] = {
    Matrix: {"values": float},
    Ratings: {"rater": int, "first": int, "second": int, "values": float},
    Sortings: {"piles": int, "held_out": bool, "pile_names": object},
    Triplets: {"rater": int, "items": int, "task": str},
}

RESPONSES_BY_KIND = {responses.kind: responses for responses in OBSERVATION_KEYS}

Result = TypeVar("Result")


def encode(source: object, keys: Iterable[str]) -> Content:
    return {key: getattr(source, key) for key in keys}


def decode(saved: Content, keys: Iterable[str]) -> dict[str, Any]:
    """The values of these keys, with tuples for JSON's lists."""
    fields = {}
    for key in keys:
        value = saved[key]
        fields[key] = tuple(value) if isinstance(value, list) else value
    return fields


def encode_notices(name: str, notices: tuple[Note, ...]) -> Content:
    return {f"{name}s": notices, f"{name}_codes": [notice.code for notice in notices]}


def decode_notices(name: str, saved: Content) -> tuple[Notice, ...]:
    return tuple(map(Notice, saved[f"{name}_codes"], saved[f"{name}s"]))


def encode_data(data: Similarity) -> Content:
    saved = {
        **encode(data, ["layout", "stated_sigma"]),
        **encode(data.responses, ["labels", "participants", "groups", "ordered", "kind"]),
        **encode_notices("notice", data.notices),
        **encode_notices("remark", data.remarks),
        "scale": encode(data.scale, SCALE_KEYS),
    }
    for key in OBSERVATION_KEYS[type(data.responses)]:
        values = getattr(data.responses, key)
        is_nan = values != values  # np.isnan would refuse text and None
        saved[key] = np.where(is_nan, np.array(None), values).tolist()
    return saved


def decode_data(saved: Content) -> Similarity:
    remarks = map(Remark, saved["remark_codes"], saved["remarks"])
    notes = (*remarks, *decode_notices("notice", saved))
    responses = _decode_responses(saved)
    parsed = Parsed(responses, saved["layout"], sigma=saved["stated_sigma"], notes=notes)
    scale = UnitScale(**decode(saved["scale"], SCALE_KEYS))
    return assemble(parsed, scale)


def _decode_responses(saved: Content) -> Responses:
    labels = as_labels(saved["labels"])
    check_item_count(len(labels))
    kind = RESPONSES_BY_KIND[saved["kind"]]
    fields = decode(saved, ["participants", "groups", "ordered"])
    for key, dtype in OBSERVATION_KEYS[kind].items():
        if dtype is str:
            fields[key] = saved[key]
        elif saved[key] is not None:
            fields[key] = np.array(saved[key], dtype)
    return kind(labels, **fields)


def as_document(content: Content) -> bytes:
    document = {
        "format": FORMAT,
        "format_version": VERSION,
        "package_version": metadata.version("bayesclust"),
        "sha256": _checksum(content),
        "fit": content,
    }
    return f"{json.dumps(document)}\n".encode()


def read_document(path: str | os.PathLike, restore: Callable[[Content], Result]) -> Result:
    """Check the file, bring its content up to the present version, and restore that."""
    document = _parse(path)
    version = document.get("format_version")
    if isinstance(version, int) and version > VERSION:
        raise InputError(
            f"{path} has format version {version}, from a newer bayesclust "
            f"({document.get('package_version')}). Upgrade bayesclust to load it."
        )
    try:
        if not isinstance(version, int) or version < 1:
            raise ValueError(f"its format version is {version!r}")
        content = document["fit"]
        if document["sha256"] != _checksum(content):
            raise ValueError("its content does not match its checksum")
        migrate(content, version, document.get("package_version"), decode_data)
        return restore(content)
    except KeyError as error:
        raise InputError(f"{path} is damaged: it lacks {error}.") from None
    except (LookupError, TypeError, ValueError) as error:
        raise InputError(f"{path} is damaged: {error}.") from None


def _parse(path: str | os.PathLike) -> Content:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"load takes a file's path, not a {type(path).__name__}.")
    with about_file(path):
        file = Path(path).expanduser()
        check_file_size(file, MAX_BYTES)
        text = file.read_bytes()
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        cause = "is damaged, or is not a saved fit: it is not valid JSON"
        raise InputError(f"{path} {cause}.") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path} is not a fit saved by bayesclust.")
    return document


def _checksum(content: Content) -> str:
    text = json.dumps(content, sort_keys=True, separators=(",", ":"), allow_nan=False)
    return hashlib.sha256(text.encode()).hexdigest()
