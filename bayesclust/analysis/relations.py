"""Which features nest, as the groups of a tree do, and which cut across each other."""

import numpy as np
import pandas as pd


def relations(features: pd.DataFrame) -> pd.DataFrame:
    """For each feature, the names of those that it is `inside`, and of those that it `crosses`.

    Two features cross if they share items, and each also has items that the other lacks.
    """
    members = features.to_numpy()
    shared = members.T.astype(int) @ members
    is_inside = shared == members.sum(axis=0)[:, None]
    crosses = (shared > 0) & ~is_inside & ~is_inside.T
    is_inside &= ~is_inside.T

    def names(are_related: np.ndarray) -> pd.Series:
        lists = [list(features.columns[row]) for row in are_related]
        return pd.Series(lists, features.columns, dtype=object)

    return pd.DataFrame({"inside": names(is_inside), "crosses": names(crosses)})
