"""What it takes to honour fits in format version 1."""

from collections.abc import Callable
from typing import Any

import numpy as np

from bayesclust.data.similarity import Similarity
from bayesclust.errors import Notice, notify
from bayesclust.model.fingerprints import version_1_pairs

RECOUNTED = Notice(
    "recounted",
    "This fit was saved by version 0.1.0, which counted a participant's repeated ratings of a pair "
    "as several people's. Its weights and scores now count each person once, but its features and "
    "σ are as saved. Search again to correct those too.",
)


def migrate(fit: dict[str, Any], decode_data: Callable[[Any], Similarity]) -> None:
    """Add version 2's keys. Notices had no codes, so the one code that matters comes from words."""
    fit.update(likelihood="gaussian", sigma_notice_codes=["sigma-assumed"])
    search = fit["search"]
    if search:
        search["settings"]["likelihood"] = "gaussian"
        search.update(sigma=search["settings"]["sigma"], dropped_early=[])
    codes = [_notice_code(text) for text in fit["data"]["notices"]]
    fit["data"].update(notice_codes=codes, held_out=None, pile_names=None)
    if fit["data"]["kind"] == "ratings":
        data = decode_data(fit["data"])
        if not np.array_equal(version_1_pairs(data).counts, data.counts):
            notify(RECOUNTED)


def _notice_code(text: str) -> str:
    return "asymmetric" if text.startswith("The data are asymmetric") else "uncoded"
