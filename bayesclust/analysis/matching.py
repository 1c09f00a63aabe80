"""Names for features, from the piles that participants named."""

from collections import Counter

import numpy as np
import pandas as pd

from bayesclust.analysis.fit import Fit
from bayesclust.analysis.tuning import TUNING
from bayesclust.model.matching import NEAR_MATCH, overlaps


def pile_names(fit: Fit) -> list[list[str]] | None:
    """For each feature, the commonest names of piles that nearly match it. None without names."""
    named_piles = list(fit.data.responses.named_groups())
    if not named_piles:
        return None
    names = pd.Series([name for name, _ in named_piles])
    piles = np.array([pile for _, pile in named_piles]).T
    spellings = names.groupby(names.str.casefold(), sort=False).transform("first")

    is_near = overlaps(fit.solution.members, piles) >= NEAR_MATCH
    names_by_feature = []
    for near_piles in is_near:
        commonest = Counter(spellings[near_piles]).most_common(TUNING.most_pile_names)
        names_by_feature.append([name for name, _ in commonest])
    return names_by_feature
