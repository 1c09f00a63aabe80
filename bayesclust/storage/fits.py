"""A fit as the keys of the saved format, and back."""

from typing import Any

import numpy as np

from bayesclust.analysis.labelled import Labelled
from bayesclust.data.noise import on_unit_scale
from bayesclust.data.sources import sources_of
from bayesclust.model.feature_spaces import ANY_SUBSETS, feature_space
from bayesclust.model.individual import solution_of
from bayesclust.model.model import Model
from bayesclust.model.rules import rule_named
from bayesclust.model.rules.base import Rule
from bayesclust.searching.record import Candidate, SearchRecord, SearchSettings
from bayesclust.storage import document as keys
from bayesclust.storage.document import decode, decode_notices, encode, encode_notices


def encode_structure(rule: Rule, members: np.ndarray) -> dict[str, Any]:
    positions = [np.flatnonzero(feature).tolist() for feature in members.T]
    return {"model": rule.name, **encode(rule, keys.RULE_KEYS), "members": positions}


def decode_structure(saved: dict[str, Any], n_items: int) -> tuple[Rule, np.ndarray]:
    members = np.zeros((n_items, len(saved["members"])), dtype=bool)
    for column, rows in enumerate(saved["members"]):
        members[rows, column] = True
    return rule_named(saved["model"]).at(**decode(saved, keys.RULE_KEYS)), members


def _encode_record(record: SearchRecord) -> dict[str, Any]:
    def one(found: Candidate) -> dict[str, Any]:
        return {"score": found.score} | encode_structure(found.rule, found.members)

    lists = {key: [*map(one, getattr(record, key))] for key in keys.STRUCTURE_LIST_KEYS}
    rest = {"settings": encode(record.settings, keys.SETTINGS_KEYS), "winner": one(record.winner)}
    return encode(record, keys.SEARCH_KEYS) | rest | lists


def _decode_record(saved: dict[str, Any], n_items: int) -> SearchRecord:
    def one(found: dict[str, Any]) -> Candidate:
        return Candidate(found["score"], *decode_structure(found, n_items))

    lists: Any = {key: tuple(map(one, saved[key])) for key in keys.STRUCTURE_LIST_KEYS}
    settings = SearchSettings(**decode(saved["settings"], keys.SETTINGS_KEYS))
    return SearchRecord(
        settings, winner=one(saved["winner"]), **decode(saved, keys.SEARCH_KEYS) | lists
    )


def encode_fit(fit: Labelled) -> dict[str, Any]:
    return {
        **encode_structure(fit.solution.rule, fit.solution.members),
        **encode(fit, ["likelihood", "by", "names", "sigma"]),
        **encode_notices("sigma_notice", fit._sigma_notices),
        "results": {"weights": fit.weights.tolist(), "constant": fit.constant, "vaf": fit.vaf},
        "search": fit.record and _encode_record(fit.record),
        "data": keys.encode_data(fit.data),
    }


def decode_fit(saved: dict[str, Any]) -> tuple[Any, ...]:
    """The fields of a `Fit`, in order."""
    data, sigma = keys.decode_data(saved["data"]), saved["sigma"]
    rule, members = decode_structure(saved, data.n_items)
    model, sources = Model.of(rule, saved["likelihood"]), sources_of(data, saved["by"])
    record = saved["search"] and _decode_record(saved["search"], data.n_items)
    space = (
        feature_space(record.settings.keep, record.settings.candidates, data.labels)
        if record
        else ANY_SUBSETS
    )
    solution = solution_of(data.pairs, sources, members, model, on_unit_scale(data, sigma), space)
    return (
        data,
        solution,
        tuple(saved["names"]),
        sigma,
        record,
        decode_notices("sigma_notice", saved),
    )
