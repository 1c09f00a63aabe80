"""How often the draws hold a given feature, or one like it."""

from typing import NamedTuple

import numpy as np

from bayesclust.model.matching import NEAR_MATCH, overlaps
from bayesclust.structures.tally import Tally


class Support(NamedTuple):
    probability: float  # of an exact match
    near: float
    either_side: float  # of a near match to the feature or its complement
    memberships: np.ndarray  # (n_items,): the mean of the near matches; NaN if there are none


def feature_support(
    tally: Tally, feature: np.ndarray, is_sideless: bool, within: int | None
) -> Support:
    """`feature` is bool, of shape (n_items,). A complement matches if either one is sideless.

    With `within`, a match is near if it differs in at most so many items.
    """
    matches = _near_matches(tally, feature, tally.is_sideless | is_sideless, within)
    on_either_side = _near_matches(tally, feature, np.full(tally.n_features, True), within)
    is_exact = (matches == feature).all(axis=1)
    with np.errstate(invalid="ignore"):  # 0/0 without a match
        memberships = matches.sum(axis=0) / len(matches)
    return Support(
        probability=is_exact.sum() / tally.n_draws,
        near=len(matches) / tally.n_draws,
        either_side=len(on_either_side) / tally.n_draws,
        memberships=memberships,
    )


def _near_matches(
    tally: Tally, feature: np.ndarray, may_turn: np.ndarray, within: int | None
) -> np.ndarray:
    """The best match in each draw that has a near one, as (n_matches, n_items).

    `may_turn`, of shape (n_features,), says which of the tally's may stand for their complements.
    """
    as_drawn = _closeness(feature, tally.features, within)
    as_complement = _closeness(feature, ~tally.features, within)
    is_turned = may_turn & (as_complement > as_drawn)
    closeness = np.where(is_turned, as_complement, as_drawn)

    occurrences = tally.occurrences.assign(closeness=closeness[tally.occurrences["feature"]])
    near = occurrences[occurrences["closeness"] >= 0]
    best_first = near.sort_values(["closeness", "weight"], ascending=False)
    best = best_first.drop_duplicates("draw")["feature"].to_numpy()
    return (tally.features[:, best] ^ is_turned[best]).T


def _closeness(feature: np.ndarray, others: np.ndarray, within: int | None) -> np.ndarray:
    """By how much each of the others is a near match, as (n_others,). It is negative if not."""
    column = feature[:, None]
    if within is None:
        return overlaps(column, others)[0] - NEAR_MATCH
    return within - (others != column).sum(axis=0)
