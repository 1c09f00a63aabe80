"""Features to propose, which each chain learns for itself during warm-up.

A draw from the prior almost never hits a useful feature. The library is frozen before any draw is
kept, and moves correct for it, so it changes the speed and not the posterior.
"""

from collections import Counter
from collections.abc import Collection
from typing import NamedTuple, Self

import numpy as np

from bayesclust.model.members import as_rows
from bayesclust.structures.tuning import TUNING


class Library(NamedTuple):
    item_keys: np.ndarray  # a feature's key is the exclusive or of its members' keys
    keys: np.ndarray  # sorted
    entries: np.ndarray  # features × items
    cumulative: np.ndarray  # of the chances of being proposed, from 0 to 1

    @classmethod
    def of(
        cls,
        seen: Counter[bytes],
        candidates: Collection[bytes],
        n_items: int,
        rng: np.random.Generator,
    ) -> Self:
        """`seen` counts the features that the replicas have held, as a byte for each item."""
        chances: dict[bytes, float] = {}
        for feature, count in seen.most_common(TUNING.most_entries):
            complement = bytes(np.frombuffer(feature, np.uint8) ^ 1)
            if count > 1:
                # The root flattens the counts, since the commonest features are present already.
                chances[feature] = chances.get(feature, 0) + count**0.5
                share = TUNING.complement_share * count**0.5
                chances[complement] = chances.get(complement, 0) + share
        if candidates:
            learnt = {feature: chances.get(feature, 0) for feature in candidates}
            least = max(TUNING.prior_share * sum(learnt.values()), 1) / len(learnt)
            chances = {feature: least + chance for feature, chance in learnt.items()}
        entries = as_rows(chances, n_items)
        item_keys = rng.integers(2**63, size=n_items)
        keys = np.bitwise_xor.reduce(entries * item_keys, axis=1)
        order = np.argsort(keys)
        cumulative = np.append(0.0, np.fromiter(chances.values(), float)[order].cumsum())
        return cls(item_keys, keys[order], entries[order], cumulative / (cumulative[-1] or 1))
