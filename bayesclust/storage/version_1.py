"""What it takes to honour fits in format version 1, and the posteriors saved beside them.

Its release counted each of a participant's ratings of a pair as another person's, unless that
participant gave most unordered pairs in both directions.
"""

import hashlib
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from bayesclust.data.pairs import Pairs
from bayesclust.data.responses.ratings import Ratings
from bayesclust.data.similarity import Similarity
from bayesclust.errors import Notice, notify

RECOUNTED = Notice(
    "recounted",
    "This fit was saved by version 0.1.0, which counted a participant's repeated ratings of a pair "
    "as several people's. Its weights and scores now count each person once, but its features and "
    "σ are as saved. Search again to correct those too.",
)


def _pairs(data: Similarity) -> Pairs:
    if not isinstance(source := data.responses, Ratings):
        return data.pairs
    strangers = len(source.participants) + np.arange(len(source.rater))
    rater = np.where(source.mirrored() & (not source.ordered), source.rater, strangers)
    return Pairs.of(replace(source, rater=rater), data.scale)


def fingerprint(data: Similarity, members: np.ndarray, model: str) -> str:
    """What its posteriors carry, to show which fit they belong to."""
    means = np.nan_to_num(_pairs(data).values).round(9) + 0.0
    return hashlib.sha256(means.tobytes() + members.tobytes() + model.encode()).hexdigest()[:16]


def migrate(fit: dict[str, Any], decode_data: Callable[[Any], Similarity]) -> None:
    """Add version 2's keys. Notices had no codes, so the one code that matters comes from words."""
    fit |= {"likelihood": "gaussian", "sigma_notice_codes": ["sigma-assumed"]}
    if fit["search"]:
        fit["search"]["settings"]["likelihood"] = "gaussian"
        fit["search"] |= {"sigma": fit["search"]["settings"]["sigma"], "dropped_early": []}
    is_asymmetric = (text.startswith("The data are asymmetric") for text in fit["data"]["notices"])
    codes = ["asymmetric" if found else "uncoded" for found in is_asymmetric]
    fit["data"] |= {"notice_codes": codes, "held_out": None, "pile_names": None}
    if fit["data"]["kind"] == "ratings":
        data = decode_data(fit["data"])
        if not np.array_equal(_pairs(data).counts, data.counts):
            notify(RECOUNTED)
