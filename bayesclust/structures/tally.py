"""Count features over draws, by their members alone, so that their order plays no part."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from bayesclust.data.linkage import parts_by_set
from bayesclust.model.feature_spaces import FeatureSpace
from bayesclust.model.members import as_rows, canonical
from bayesclust.structures.chain import Draw


class Tally:
    """`features` holds the distinct features. `rows` has one row for each draw that holds one."""

    def __init__(
        self,
        draws: Sequence[Draw],
        n_chains: int,
        sets: np.ndarray,
        space: FeatureSpace,
        *,
        sideless: bool,
    ) -> None:
        self.n_draws, self.n_chains = len(draws), n_chains
        sizes = [draw.members.shape[1] for draw in draws]
        is_named = np.concatenate([np.arange(size) < space.n_fixed(size) for size in sizes])
        members, whole = parts_by_set(np.hstack([draw.members for draw in draws]), sets, is_named)
        if sideless and not sets.any():  # a complement would span the sets again
            members = canonical(members, ~is_named)
        candidates = as_rows(space.candidates, len(sets)).T.astype(bool)  # even if never drawn
        self.features, codes = _distinct(np.hstack([members, candidates]))
        rows = pd.DataFrame(
            {
                "draw": np.repeat(np.arange(len(draws)), sizes),
                "weight": np.concatenate([draw.parameters[:-1] for draw in draws]),
            }
        )
        rows = rows.iloc[whole].assign(feature=codes[: len(whole)])
        # A feature that a draw holds twice is one feature, with both weights.
        self.rows = rows.groupby(["feature", "draw"], as_index=False).sum()

    @cached_property
    def by_chain(self) -> np.ndarray:
        """Each feature's probability in each chain."""
        length, counts = (
            self.n_draws // self.n_chains,
            np.zeros((self.features.shape[1], self.n_chains)),
        )
        np.add.at(counts, (self.rows["feature"], self.rows["draw"] // length), 1)
        return counts / length

    def either_side(self) -> np.ndarray:
        """For each feature, the probability of it or its complement."""
        splits = _distinct(canonical(self.features))[1]
        held = self.rows.assign(split=splits[self.rows["feature"]])
        held = held.drop_duplicates(["split", "draw"])["split"]
        return np.bincount(held, minlength=len(splits))[splits] / self.n_draws

    def nearest(self, feature: np.ndarray, *, sideless: bool) -> tuple[np.ndarray, np.ndarray]:
        """The closest feature in each draw that has any, and in how many items it differs."""
        differences = (self.features != feature[:, None]).sum(axis=0)
        turned = sideless & (2 * differences > len(feature))
        differences = np.where(turned, len(feature) - differences, differences)
        rows = self.rows.assign(difference=differences[self.rows["feature"]])
        # Ties go to the heavier feature.
        rows = rows.sort_values(["difference", "weight"], ascending=[True, False])
        closest = rows.drop_duplicates("draw")["feature"].to_numpy()
        return self.features[:, closest] ^ turned[closest], differences[closest]


def _distinct(members: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct columns, and which of them each column is."""
    codes, _ = pd.factorize(np.array([*map(bytes, members.T)], dtype=object))
    return members[:, np.unique(codes, return_index=True)[1]], codes
