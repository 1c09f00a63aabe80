"""A fit as one versioned JSON file. docs/saved-files.md defines the format.

Every released format must keep loading. To change it, raise FORMAT_VERSION, migrate older content
in `load`, and add a file of the new version to tests/saved.
"""

import hashlib
import json
import os
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from bayesclust.errors import InputError, notify
from bayesclust.files import check_absent, write_file
from bayesclust.io import first_release
from bayesclust.io.reading import about_file, check_file_size
from bayesclust.io.saved import decode_data, encode_data
from bayesclust.models.fit import Fit
from bayesclust.models.record import Candidate, SearchRecord, SearchSettings
from bayesclust.models.rules import rule_named
from bayesclust.models.rules.base import Rule

FORMAT, FORMAT_VERSION = "bayesclust-fit", 1
CANDIDATE_LISTS = ("runners_up", "best_by_rho", "best_by_size")
MAX_BYTES = 2_000_000_000


def _checksum(content: Any) -> str:
    text = json.dumps(content, sort_keys=True, separators=(",", ":"), allow_nan=False)
    return hashlib.sha256(text.encode()).hexdigest()


def _encode_members(members: np.ndarray) -> list[list[int]]:
    return [np.flatnonzero(feature).tolist() for feature in members.T]


def _decode_members(features: list[list[int]], n_items: int) -> np.ndarray:
    members = np.zeros((n_items, len(features)), dtype=bool)
    for column, rows in enumerate(features):
        members[rows, column] = True
    return members


def _encode_rule(rule: Rule) -> dict[str, Any]:
    return {"model": rule.name} | asdict(rule)


def _decode_rule(saved: dict[str, Any]) -> Rule:
    kinds, free = saved["kinds"], tuple(saved["free"])
    rule = rule_named(saved["model"]).at(rho=saved["rho"], asymmetry=saved["asymmetry"], free=free)
    return rule if kinds is None else rule.at(kinds=tuple(kinds))


def _encode_record(record: SearchRecord) -> dict[str, Any]:
    def encode(found: Candidate) -> dict[str, Any]:
        return {"score": found.score, "members": _encode_members(found.members)} | _encode_rule(
            found.rule
        )

    return (
        vars(record)
        | {"settings": asdict(record.settings), "winner": encode(record.winner)}
        | {name: [*map(encode, getattr(record, name))] for name in CANDIDATE_LISTS}
    )


def _decode_record(saved: dict[str, Any], n_items: int) -> SearchRecord:
    def decode(found: dict[str, Any]) -> Candidate:
        return Candidate(
            found["score"], _decode_rule(found), _decode_members(found["members"], n_items)
        )

    rho = saved["settings"]["rho"]
    settings = SearchSettings(
        **saved["settings"] | {"rho": tuple(rho) if isinstance(rho, list) else rho}
    )
    fields: dict[str, Any] = {name: tuple(map(decode, saved[name])) for name in CANDIDATE_LISTS}
    fields |= {"settings": settings, "winner": decode(saved["winner"])}
    return SearchRecord(**saved | fields)


def fit_json(fit: Fit) -> str:
    content = {
        **_encode_rule(fit._rule),
        "names": list(fit._names),
        "members": _encode_members(fit._members),
        "sigma": fit.sigma,
        "sigma_notices": list(fit._sigma_notices),
        "results": {"weights": fit.weights.tolist(), "constant": fit.constant, "vaf": fit.vaf},
        "search": fit._record and _encode_record(fit._record),
        "data": encode_data(fit.data),
    }
    document = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "package_version": version("bayesclust"),
        "sha256": _checksum(content),
        "fit": content,
    }
    return json.dumps(document) + "\n"


def save_fit(fit: Fit, path: Path, overwrite: bool) -> None:
    check_absent(path, overwrite)
    write_file(path, fit_json(fit).encode())


def load(path: str | os.PathLike) -> Fit:
    """Restore a fit that `Fit.save` or ``bayesclust fit --out`` wrote."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"load takes a file's path, not a {type(path).__name__}.")
    file = Path(path).expanduser()
    with about_file(path):
        check_file_size(file, MAX_BYTES)
        raw = file.read_bytes()
    try:
        document = json.loads(raw)
    except (ValueError, RecursionError):
        raise InputError(
            f"{path} is damaged, or is not a saved fit: it is not valid JSON."
        ) from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise InputError(f"{path} is not a fit saved by bayesclust.")
    number = document.get("format_version")
    if isinstance(number, int) and number > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {number}, from a newer bayesclust "
            f"({document.get('package_version')}). Upgrade bayesclust to load it."
        )
    try:
        if number != FORMAT_VERSION:
            raise ValueError(f"its format version is {number!r}")
        if document["sha256"] != _checksum(document["fit"]):
            raise ValueError("its content does not match its checksum")
        fit = _decode_fit(document["fit"])
    except (LookupError, TypeError, ValueError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise InputError(f"{path} is damaged: {cause}.") from None
    if document.get("package_version") == first_release.VERSION:
        notify(*first_release.corrections(fit.data))
    return fit


def _decode_fit(saved: dict[str, Any]) -> Fit:
    data = decode_data(saved["data"])
    return Fit(
        data,
        _decode_members(saved["members"], data.n_items),
        tuple(saved["names"]),
        _decode_rule(saved),
        saved["sigma"],
        saved["search"] and _decode_record(saved["search"], data.n_items),
        tuple(saved["sigma_notices"]),
    )
