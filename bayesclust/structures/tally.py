"""Count features over draws. They are known by their members, so their order plays no part."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from bayesclust.data.linkage import parts_by_set
from bayesclust.model.feature_spaces import FeatureSpace
from bayesclust.model.members import as_rows, canonical
from bayesclust.structures.draws import Draw
from bayesclust.structures.people import Spreads, for_the_population


class Tally:
    """The features that were drawn, and every candidate.

    In the mixed model, the same members make one feature as common and another as distinctive.

    Attributes
    ----------
    features : ndarray of bool, (n_items, n_features)
    is_sideless : ndarray of bool, (n_features,)
        Which have the same effect as their complements: all at ρ = 0, and the distinctive ones.
    occurrences : DataFrame
        A row for each `feature` and `draw` that holds it, with its `weight` there.
    """

    def __init__(
        self, draws: Sequence[Draw], n_chains: int, linked_sets: np.ndarray, space: FeatureSpace
    ) -> None:
        self.n_draws = len(draws)
        self.n_chains = n_chains

        # One entry for each feature of each draw
        counts = [draw.n_features for draw in draws]
        members = np.hstack([draw.members for draw in draws])
        is_sideless = np.concatenate([draw.is_sideless for draw in draws])
        is_named = np.concatenate([np.arange(count) < space.n_fixed(count) for count in counts])
        entries = pd.DataFrame(
            {
                "draw": np.repeat(np.arange(len(draws)), counts),
                "weight": np.concatenate([draw.weights for draw in draws]),
            }
        )
        if linked_sets.any():
            # The parts keep their side, as a complement would span the sets again.
            members, wholes = parts_by_set(members, linked_sets, is_named)
            is_sideless = is_sideless[wholes]
            entries = entries.iloc[wholes]
        else:
            members = canonical(members, is_sideless & ~is_named)

        drawn = set(map(bytes, members.T))
        undrawn = [candidate for candidate in space.candidates if candidate not in drawn]
        members = np.hstack([members, as_rows(undrawn, len(members)).T.astype(bool)])
        is_sideless = np.append(is_sideless, np.full(len(undrawn), draws[0].rho == 0))

        firsts, codes = _distinct_columns(np.vstack([members, is_sideless]))
        self.features = members[:, firsts]
        self.is_sideless = is_sideless[firsts]
        entries = entries.assign(feature=codes[: len(entries)])
        # A feature that a draw holds twice is one feature, with both weights.
        self.occurrences = entries.groupby(["feature", "draw"], as_index=False).sum()

    @property
    def n_features(self) -> int:
        return self.features.shape[1]

    @cached_property
    def by_chain(self) -> np.ndarray:
        """Each feature's probability in each chain, as (n_features, n_chains)."""
        chain_length = self.n_draws // self.n_chains
        chains = self.occurrences["draw"] // chain_length
        counts = np.zeros((self.n_features, self.n_chains))
        np.add.at(counts, (self.occurrences["feature"], chains), 1)
        return counts / chain_length

    def table(self, prob: float, spreads: Spreads) -> pd.DataFrame:
        """A row for each feature: its probability, and its weight where it is present."""
        features = self.occurrences["feature"].to_numpy()
        sds = spreads.of_weights(self.features)[features]
        drawn = for_the_population(self.occurrences["weight"].to_numpy(), sds)
        weights = pd.Series(drawn).groupby(features)
        tail = (1 - prob) / 2
        columns = {
            "size": self.features.sum(axis=0),
            "probability": self.by_chain.mean(axis=1),
            "error": self.by_chain.std(axis=1, ddof=1) / np.sqrt(self.n_chains),
            "either_side": self._either_side(),
            "weight": weights.mean(),
            "lower": weights.quantile(tail),
            "upper": weights.quantile(1 - tail),
        }
        # The index is stated, since a candidate that was never drawn has no weights.
        return pd.DataFrame(columns, index=pd.RangeIndex(self.n_features))

    def _either_side(self) -> np.ndarray:
        """The probability of each feature or its complement, of any kind, as (n_features,)."""
        _, splits = _distinct_columns(canonical(self.features))
        occurrences = self.occurrences.assign(split=splits[self.occurrences["feature"]])
        once_per_draw = occurrences.drop_duplicates(["split", "draw"])
        counts = np.bincount(once_per_draw["split"], minlength=len(splits))
        return counts[splits] / self.n_draws


def _distinct_columns(matrix: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each distinct column first comes, and which of them each column is."""
    keys = np.array([bytes(column) for column in matrix.T], dtype=object)
    codes, _ = pd.factorize(keys)
    _, firsts = np.unique(codes, return_index=True)
    return firsts, codes
