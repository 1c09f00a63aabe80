"""Which features nest, as the groups of a tree do, and which cut across each other."""

import numpy as np
import pandas as pd

ITEMS_PER_STRAY = 20  # so small features are compared exactly


def relations(features: pd.DataFrame) -> pd.DataFrame:
    """For each feature, the names of those that it is `inside`, and of those that it `crosses`.

    Two features cross if they share items, and each also has items that the other lacks. One
    member in twenty is overlooked, since some of a large feature's are always in doubt.
    """
    members = features.to_numpy()
    shared = members.T.astype(int) @ members
    sizes = members.sum(axis=0)[:, None]
    strays = sizes // ITEMS_PER_STRAY
    is_inside = shared >= sizes - strays
    crosses = (shared > np.minimum(strays, strays.T)) & ~is_inside & ~is_inside.T
    is_inside &= sizes < sizes.T

    def names(are_related: np.ndarray) -> pd.Series:
        lists = [list(features.columns[row]) for row in are_related]
        return pd.Series(lists, features.columns, dtype=object)

    return pd.DataFrame({"inside": names(is_inside), "crosses": names(crosses)})
