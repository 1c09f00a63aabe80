"""A short text that stands for a fit's data, model and features. Its posteriors carry it.

Posteriors are saved, so what goes into a fingerprint is part of the saved format.
"""

import hashlib
from dataclasses import replace

import numpy as np

from bayesclust.data.pairs import Pairs
from bayesclust.data.responses.ratings import Ratings
from bayesclust.data.similarity import Similarity
from bayesclust.model.solution import Solution


def fingerprint(data: Similarity, solution: Solution) -> str:
    content = _means(data.pairs) + data.responses.digest(data.scale) + solution.members.tobytes()
    if solution.observations.by:  # then it matters who is who, and in which group
        content += solution.observations.digest()
        content += repr((data.participants, data.groups)).encode()
    return _digest(content, f"{_rule(solution)}{solution.family.name}")


def version_1_fingerprint(data: Similarity, solution: Solution) -> str:
    return _digest(_means(version_1_pairs(data)) + solution.members.tobytes(), _rule(solution))


def version_1_pairs(data: Similarity) -> Pairs:
    """The means as format version 1 took them.

    Each of a participant's ratings of a pair counted as another person's, unless that participant
    gave most unordered pairs in both directions.
    """
    ratings = data.responses
    if not isinstance(ratings, Ratings):
        return data.pairs
    strangers = len(ratings.participants) + np.arange(len(ratings.rater))
    rater = np.where(ratings.mirrored() & (not ratings.ordered), ratings.rater, strangers)
    return Pairs.of(replace(ratings, rater=rater), data.scale)


def _means(pairs: Pairs) -> bytes:
    return (np.nan_to_num(pairs.values).round(9) + 0.0).tobytes()  # no negative zeros


def _rule(solution: Solution) -> str:
    kinds = solution.rule.kinds
    return f"{solution.rule.name}{None if kinds is None else list(kinds)}"


def _digest(content: bytes, model: str) -> str:
    return hashlib.sha256(content + model.encode()).hexdigest()[:16]
