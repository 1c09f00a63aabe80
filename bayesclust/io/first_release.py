"""What it takes to honour files that version 0.1.0 saved.

It counted each of a participant's ratings of a pair as another person's, unless that participant
gave most unordered pairs in both directions.
"""

import hashlib
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from bayesclust.data.observations import Ratings
from bayesclust.data.similarity import Similarity

VERSION = "0.1.0"


def _totals(data: Similarity) -> tuple[np.ndarray, np.ndarray]:
    source = data._observations
    if isinstance(source, Ratings) and source.participants:
        strangers = len(source.participants) + np.arange(len(source.rater))
        averaged = source._mirrored & (not source.ordered)
        source = replace(source, rater=np.where(averaged, source.rater, strangers))
    return source.totals()


def fingerprint(data: Similarity, members: np.ndarray, model: str) -> str:
    """What its posteriors carry, to show which fit they belong to."""
    count, total = _totals(data)
    values = np.where(count > 0, data.scale.to_unit(total / np.maximum(count, 1)), 0)
    content = (values.round(9) + 0.0).tobytes() + members.tobytes() + model.encode()
    return hashlib.sha256(content).hexdigest()[:16]


def corrections(data: Similarity) -> Iterator[str]:
    if not np.array_equal(_totals(data)[0], data.counts):
        yield (
            f"This fit was saved by version {VERSION}, which counted a participant's repeated "
            "ratings of a pair as several people's. Its weights and scores now count each person "
            "once, but its features and σ are as saved. Search again to correct those too."
        )
