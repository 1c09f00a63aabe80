"""The saved format: one versioned JSON document. docs/saved-files.md defines it.

The keys below are the format, whatever the fields behind them come to be called. Every released
version must keep loading: to change a key, raise VERSION, migrate older content in `read_document`,
and add files of the new version to tests/released/saved.
"""

import hashlib
import json
import os
from collections.abc import Callable, Iterable
from importlib.metadata import version
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from bayesclust.data.labels import as_labels, check_item_count
from bayesclust.data.parsed import Parsed
from bayesclust.data.responses.matrix import Matrix
from bayesclust.data.responses.ratings import Ratings
from bayesclust.data.responses.sortings import Sortings
from bayesclust.data.responses.triplets import Triplets
from bayesclust.data.scale import UnitScale
from bayesclust.data.similarity import Similarity, assemble
from bayesclust.errors import InputError, Note, Notice, Remark
from bayesclust.reading.read import about_file, check_file_size
from bayesclust.storage import version_1

FORMAT, VERSION = "bayesclust-fit", 5
MAX_BYTES = 2_000_000_000

SCALE_KEYS = "low", "high", "dissimilarity", "origin"
RULE_KEYS = "rho", "asymmetry", "kinds", "free"
SETTINGS_KEYS = (
    *("model", "likelihood", "sigma", "rho", "asymmetry", "criterion", "structure_cost"),
    *("n_features", "max_features", "effort", "random_seed", "by", "keep", "candidates"),
)
SEARCH_KEYS = "sigma", "n_starts", "n_starts_at_best", "interrupted", "dropped_early"
STRUCTURE_LIST_KEYS = "runners_up", "best_by_rho", "best_by_size"
STABILITY_KEYS = "resampled", "random_seed", "interrupted", "blend"
SAMPLER_KEYS = (
    *("sigma", "max_features", "draws", "chains", "effort", "random_seed", "keep", "candidates"),
)
DRAW_KEYS = "rho", "sigma", "log_likelihood"
OBSERVATION_KEYS: dict[Any, dict[str, type]] = {
    Matrix: {"values": float},
    Ratings: {"rater": int, "first": int, "second": int, "values": float},
    Sortings: {"piles": int, "held_out": bool, "pile_names": object},
    Triplets: {"rater": int, "items": int, "task": str},
}

Result = TypeVar("Result")


def encode(source: Any, keys: Iterable[str]) -> dict[str, Any]:
    return {key: getattr(source, key) for key in keys}


def decode(saved: dict[str, Any], keys: Iterable[str]) -> dict[str, Any]:
    return {key: tuple(saved[key]) if isinstance(saved[key], list) else saved[key] for key in keys}


def encode_notices(name: str, notices: tuple[Note, ...]) -> dict[str, Any]:
    return {f"{name}s": notices, f"{name}_codes": [notice.code for notice in notices]}


def decode_notices(name: str, saved: dict[str, Any]) -> tuple[Notice, ...]:
    return tuple(map(Notice, saved[f"{name}_codes"], saved[f"{name}s"]))


def encode_data(data: Similarity) -> dict[str, Any]:
    arrays = encode(data.responses, OBSERVATION_KEYS[type(data.responses)])
    return {
        **encode(data, ["layout", "stated_sigma"]),
        **encode(data.responses, ["labels", "participants", "groups", "ordered", "kind"]),
        **encode_notices("notice", data.notices),
        **encode_notices("remark", data.remarks),
        "scale": encode(data.scale, SCALE_KEYS),
        # Only NaN differs from itself, and JSON has null in its place.
        **{key: np.where(own == own, own, np.array(None)).tolist() for key, own in arrays.items()},
    }


def decode_data(saved: dict[str, Any]) -> Similarity:
    check_item_count(len(labels := as_labels(saved["labels"])))
    kind = {kind.kind: kind for kind in OBSERVATION_KEYS}[saved["kind"]]
    types = OBSERVATION_KEYS[kind]
    present = (key for key in types if saved[key] is not None)
    arrays: dict[str, Any] = {
        key: saved[key] if types[key] is str else np.array(saved[key], types[key])
        for key in present
    }
    shared = decode(saved, ["participants", "groups", "ordered"])
    source = kind(labels, **shared, **arrays)
    remarks = map(Remark, saved["remark_codes"], saved["remarks"])
    notes = (*remarks, *decode_notices("notice", saved))
    parsed = Parsed(source, saved["layout"], sigma=saved["stated_sigma"], notes=notes)
    return assemble(parsed, UnitScale(**decode(saved["scale"], SCALE_KEYS)))


def _checksum(content: Any) -> str:
    text = json.dumps(content, sort_keys=True, separators=(",", ":"), allow_nan=False)
    return hashlib.sha256(text.encode()).hexdigest()


def as_document(content: dict[str, Any]) -> bytes:
    header = {"format": FORMAT, "format_version": VERSION, "package_version": version("bayesclust")}
    return f"{json.dumps(header | {'sha256': _checksum(content), 'fit': content})}\n".encode()


def _add_version_3_keys(fit: dict[str, Any]) -> None:
    fit["by"], fit["data"]["groups"] = None, []
    if fit["search"]:
        fit["search"]["settings"] |= dict.fromkeys(["by", "keep", "candidates"])


def read_document(path: str | os.PathLike, restore: Callable[[dict[str, Any]], Result]) -> Result:
    """Check the file, bring its content up to the present version, and restore that."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"load takes a file's path, not a {type(path).__name__}.")
    with about_file(path):
        check_file_size(file := Path(path).expanduser(), MAX_BYTES)
        raw = file.read_bytes()
    try:
        document = json.loads(raw)
    except (ValueError, RecursionError):
        cause = "is damaged, or is not a saved fit: it is not valid JSON"
        raise InputError(f"{path} {cause}.") from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path} is not a fit saved by bayesclust.")
    if isinstance(number := document.get("format_version"), int) and number > VERSION:
        raise InputError(
            f"{path} has format version {number}, from a newer bayesclust "
            f"({document.get('package_version')}). Upgrade bayesclust to load it."
        )
    try:
        if number not in range(1, VERSION + 1):
            raise ValueError(f"its format version is {number!r}")
        if document["sha256"] != _checksum(content := document["fit"]):
            raise ValueError("its content does not match its checksum")
        if number in (1, 2, 3, 4):
            content["data"] |= {"remarks": [], "remark_codes": []}
        if number in (2, 3) and (stability := content.get("analysis", {}).get("stability")):
            stability["blend"] = None
        if number in (1, 2):
            _add_version_3_keys(content)
        if number == 1:
            version_1.migrate(content, decode_data)
        return restore(content)
    except (LookupError, TypeError, ValueError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise InputError(f"{path} is damaged: {cause}.") from None
