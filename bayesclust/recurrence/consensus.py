"""The features on which the resamples agree.

Resamples find the same group of items with slightly different members. The most typical version
stands for them all, and uses up its near matches. Another version is listed only if it recurs in
what is left, so that one finding is not reported several times.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from bayesclust.model.blending import Resample
from bayesclust.model.feature_spaces import FeatureSpace
from bayesclust.model.matching import NEAR_MATCH, best_matches, overlaps
from bayesclust.model.members import as_members
from bayesclust.recurrence.tuning import TUNING


class Found(NamedTuple):
    """What one resample offers as matches.

    Either side of a feature counts, since both divide the items in the same way. Among common
    features the complement is another claim, and does not count.
    """

    members: np.ndarray  # (n_items, n_features)
    has_two_sides: np.ndarray  # (n_features,)

    @classmethod
    def of(cls, structures: Resample, space: FeatureSpace, rho: float | None) -> "Found":
        """For features at this ρ. The kept ones are left out, as every resample has them."""
        members = np.hstack([structure.members for structure in structures])
        are_common = [rho == structure.rule.rho == 1 for structure in structures]
        is_common = np.repeat(are_common, [own.members.shape[1] for own in structures])
        is_free = [bytes(feature) not in space.kept for feature in members.T]
        return cls(members[:, is_free], ~is_common[is_free])

    @property
    def sides(self) -> np.ndarray:
        """The members, and then the complements that count."""
        return np.hstack([self.members, ~self.members[:, self.has_two_sides]])

    def overlaps(self, features: np.ndarray) -> np.ndarray:
        """(n_given, n_features): with the nearer side of each."""
        other_side = overlaps(features, ~self.members) * self.has_two_sides
        return np.maximum(overlaps(features, self.members), other_side)


class Consensus(NamedTuple):
    """Both have the shape (n_items, n_features)."""

    well_supported: np.ndarray
    tentative: np.ndarray


def consensus(resamples: Sequence[Found], space: FeatureSpace) -> Consensus:
    resamples = resamples[: TUNING.most_voting]
    n_items = len(resamples[0].members)
    counts = Counter(bytes(feature) for found in resamples for feature in found.members.T)
    commonest = dict(counts.most_common(TUNING.most_compared))
    members = as_members(commonest, n_items)
    if space.candidates:  # named features are not each other's variants
        support = np.array([_exact_support(key, resamples) for key in commonest])
        is_well = support >= TUNING.well_supported
        is_tentative = ~is_well & (support >= _least_tentative(support, len(resamples)))
        return Consensus(members[:, is_well], members[:, is_tentative])

    best = [best_matches(members, found.sides)[0] for found in resamples]
    support = np.mean(np.array(best) >= NEAR_MATCH, axis=0)
    least = _least_tentative(support, len(resamples))
    members = members[:, support >= least]
    support = support[support >= least]
    n_found = max(found.members.shape[1] for found in resamples)
    overlap = np.zeros((len(support), len(resamples), n_found), dtype=np.float32)
    for number, found in enumerate(resamples):
        overlap[:, number, : found.members.shape[1]] = found.overlaps(members)
    is_unused = np.ones(overlap.shape[1:], dtype=bool)

    well_supported = list(_exact(overlap, is_unused))
    is_unused &= (overlap[well_supported] < NEAR_MATCH).all(axis=0)
    well_supported += _peel(overlap, is_unused, support, TUNING.well_supported)
    listed = list(well_supported)
    # One that is often matched, but only by the versions of another, is no finding of its own.
    support[support >= TUNING.well_supported] = 0
    for feature in _peel(overlap, is_unused, support, least):
        if not (overlaps(members[:, [feature]], members[:, listed]) >= TUNING.variant).any():
            listed.append(feature)
    return Consensus(members[:, well_supported], members[:, listed[len(well_supported) :]])


def majority_consensus(kinds: Sequence[Sequence[Found]], space: FeatureSpace) -> Consensus:
    """For many items, where no resample has quite the right members.

    Each feature takes the members that most of its near matches have. The kinds of structure draw
    a group's edge differently, so each offers its own, and the GCC chooses among those.
    """
    offered = []
    for resamples in kinds:
        offered.append(_by_majority(np.hstack(consensus(resamples, space)), resamples))
    features = np.hstack(offered)
    overlap = [[best_matches(features, found.sides)[0] for found in kind] for kind in kinds]
    support = (np.max(overlap, axis=0) >= NEAR_MATCH).mean(axis=0)
    n_well = np.count_nonzero(support >= TUNING.well_supported)
    ranked = features[:, np.argsort(-support, stable=True)]
    listed = ranked[:, :n_well]
    for feature in ranked.T[n_well:]:
        if not (overlaps(feature[:, None], listed) >= TUNING.variant).any():
            listed = np.column_stack([listed, feature])
    return Consensus(listed[:, :n_well], listed[:, n_well:])


def _by_majority(features: np.ndarray, resamples: Sequence[Found]) -> np.ndarray:
    lead = np.zeros(features.shape, dtype=int)
    for found in resamples:
        overlap, matches = best_matches(features, found.sides)
        lead += (overlap >= NEAR_MATCH) * np.where(matches, 1, -1)
    return np.where(lead == 0, features, lead > 0)


def _least_tentative(support: np.ndarray, n_resamples: int) -> float:
    """Noise has many features of low support, so none is listed unless one stands out."""
    best = support.max(initial=0)
    if best < TUNING.any_structure:
        return np.inf
    twice = min(2 / n_resamples, TUNING.well_supported)  # what was found once has not recurred
    return max(TUNING.tentative * best, twice)


def _exact_support(key: bytes, resamples: Sequence[Found]) -> float:
    return float(np.mean([key in map(bytes, found.members.T) for found in resamples]))


def _exact(overlap: np.ndarray, is_unused: np.ndarray) -> Iterator[int]:
    """Those that recur exactly are findings of their own, however near each other they are."""
    for feature, own in enumerate(overlap):
        is_same = (own == 1) & is_unused
        if is_same.any(axis=1).mean() >= TUNING.well_supported:
            is_unused &= ~is_same
            yield feature


def _peel(
    overlap: np.ndarray, is_unused: np.ndarray, support: np.ndarray, least: float
) -> Iterator[int]:
    """Yield the most typical feature that has enough unused matches, and use them up, in turn.

    `overlap` has the shape (n_features, n_resamples, n_found), and `is_unused` its last two axes.
    """
    features = np.flatnonzero(support >= least)
    # Using up matches only lowers a feature's typicality, so an old value is a bound on it.
    bounds = np.full(len(features), np.inf)
    while len(features):
        top = bounds.argmax()  # of equals, the commonest
        best = (overlap[features[top]] * is_unused).max(axis=1)
        typicality = best.mean(dtype=float)
        if (best >= NEAR_MATCH).mean() < least:
            features = np.delete(features, top)
            bounds = np.delete(bounds, top)
        elif typicality < bounds[top]:
            bounds[top] = typicality
        else:
            is_unused &= overlap[features[top]] < NEAR_MATCH
            yield int(features[top])
