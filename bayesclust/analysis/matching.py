"""When two features are the same but for an item or two."""

from collections import Counter

import numpy as np
import pandas as pd

from bayesclust.analysis.fit import Fit
from bayesclust.analysis.tuning import TUNING


def best_matches(
    members: np.ndarray, others: np.ndarray, sided: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Each feature's best Jaccard index among the others, and that match, laid out like `members`.

    Features are compared by their smaller sides, since any two large sets overlap. Either side of
    the other counts, since a feature and its complement divide the items in the same way.
    Among common features, which are `sided`, the complement is another claim and does not count.
    """
    if not others.size:
        return np.zeros(members.shape[1]), np.zeros_like(members)
    is_large = 2 * members.sum(axis=0) > len(members)
    sides = np.hstack([others, ~others])
    index = jaccard(members ^ is_large, sides)
    if sided:
        index[is_large[:, None] != (np.arange(sides.shape[1]) >= others.shape[1])] = -1
    return index.max(axis=1), sides[:, index.argmax(axis=1)] ^ is_large


def jaccard(members: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Features × others: the share of the items in either that are in both."""
    both = members.T.astype(float) @ others
    return both / np.maximum(members.sum(axis=0)[:, None] + others.sum(axis=0) - both, 1)


def pile_names(fit: Fit) -> list[list[str]] | None:
    """For each feature, the commonest names of piles that nearly match it. None without names."""
    if not (named := list(fit.data.responses.named_groups())):
        return None
    names = pd.Series([name for name, _ in named])
    spellings = names.groupby(names.str.casefold(), sort=False).transform("first")
    is_near = (
        jaccard(fit.solution.members, np.array([pile for _, pile in named]).T) >= TUNING.near_match
    )
    return [
        [name for name, _ in Counter(spellings[own]).most_common(TUNING.most_pile_names)]
        for own in is_near
    ]
