"""A fit as the keys of the saved format, and back."""

import numpy as np

from bayesclust.analysis.fit import Fit
from bayesclust.model.families import family_named
from bayesclust.model.feature_spaces import ANY_SUBSETS, feature_space
from bayesclust.model.noise import on_unit_scale
from bayesclust.model.rules import rule_named
from bayesclust.model.rules.base import Rule
from bayesclust.model.solution import Solution
from bayesclust.searching.record import Candidate, SearchRecord
from bayesclust.searching.settings import SearchSettings
from bayesclust.storage import document as keys
from bayesclust.storage.document import decode, decode_notices, encode, encode_notices
from bayesclust.storage.migrations import Content


def encode_structure(rule: Rule, members: np.ndarray) -> Content:
    positions = [np.flatnonzero(feature).tolist() for feature in members.T]
    return {"model": rule.name, **encode(rule, keys.RULE_KEYS), "members": positions}


def decode_structure(saved: Content, n_items: int) -> tuple[Rule, np.ndarray]:
    members = np.zeros((n_items, len(saved["members"])), dtype=bool)
    for feature, items in enumerate(saved["members"]):
        members[items, feature] = True
    rule = rule_named(saved["model"]).at(**decode(saved, keys.RULE_KEYS))
    return rule, members


def _encode_candidate(candidate: Candidate) -> Content:
    return {"score": candidate.score, **encode_structure(candidate.rule, candidate.members)}


def _decode_candidate(saved: Content, n_items: int) -> Candidate:
    rule, members = decode_structure(saved, n_items)
    return Candidate(saved["score"], rule, members)


def _encode_record(record: SearchRecord) -> Content:
    saved = encode(record, keys.SEARCH_KEYS)
    saved["settings"] = encode(record.settings, keys.SETTINGS_KEYS)
    saved["winner"] = _encode_candidate(record.winner)
    saved["listed"] = record.listed and _encode_candidate(record.listed)
    for key in keys.STRUCTURE_LIST_KEYS:
        saved[key] = [_encode_candidate(candidate) for candidate in getattr(record, key)]
    return saved


def _decode_record(saved: Content, n_items: int) -> SearchRecord:
    fields = decode(saved, keys.SEARCH_KEYS)
    fields["settings"] = SearchSettings(**decode(saved["settings"], keys.SETTINGS_KEYS))
    fields["winner"] = _decode_candidate(saved["winner"], n_items)
    fields["listed"] = saved["listed"] and _decode_candidate(saved["listed"], n_items)
    for key in keys.STRUCTURE_LIST_KEYS:
        fields[key] = tuple(_decode_candidate(candidate, n_items) for candidate in saved[key])
    return SearchRecord(**fields)


def encode_fit(fit: Fit) -> Content:
    return {
        **encode_structure(fit.solution.rule, fit.solution.members),
        **encode(fit, ["likelihood", "by", "names", "sigma", "is_plain"]),
        **encode_notices("sigma_notice", fit.sigma_notices),
        "results": {"weights": fit.weights.tolist(), "constant": fit.constant, "vaf": fit.vaf},
        "search": None if fit.record is None else _encode_record(fit.record),
        "data": keys.encode_data(fit.data),
    }


def decode_fit(saved: Content) -> Fit:
    data = keys.decode_data(saved["data"])
    rule, members = decode_structure(saved, data.n_items)
    record = None
    space = ANY_SUBSETS
    if saved["search"]:
        record = _decode_record(saved["search"], data.n_items)
        space = feature_space(record.settings.keep, record.settings.candidates, data.labels)
    family = family_named(saved["likelihood"])
    observations = family.observe(data, saved["by"])
    sigma = saved["sigma"]
    solution = Solution(observations, family, rule, members, on_unit_scale(data, sigma), space)
    notices = decode_notices("sigma_notice", saved)
    return Fit(data, solution, tuple(saved["names"]), sigma, record, notices, saved["is_plain"])
