"""Features to propose, which each chain learns for itself during warm-up.

A draw from the prior almost never hits a useful feature. The library is frozen before any draw is
kept, and moves correct for it, so it changes the speed and not the posterior.
"""

from collections import Counter, defaultdict
from collections.abc import Collection
from typing import NamedTuple, Self

import numpy as np

from bayesclust.model.members import as_rows
from bayesclust.structures.tuning import TUNING


class Library(NamedTuple):
    item_keys: np.ndarray  # (n_items,): a feature's key is the exclusive or of its members' keys
    keys: np.ndarray  # (n_entries,), sorted
    entries: np.ndarray  # (n_entries, n_items)
    cumulative: np.ndarray  # (n_entries + 1,): of the chances of being proposed, from 0 to 1

    @classmethod
    def of(
        cls,
        seen: Counter[bytes],
        candidates: Collection[bytes],
        n_items: int,
        rng: np.random.Generator,
    ) -> Self:
        """`seen` counts the features that the replicas have held, as a byte for each item."""
        chances = _learnt_chances(seen)
        if candidates:
            chances = _candidate_chances(candidates, chances)
        entries = as_rows(chances, n_items)
        item_keys = rng.integers(2**63, size=n_items)
        keys = np.bitwise_xor.reduce(entries * item_keys, axis=1)
        order = np.argsort(keys)
        cumulative = np.append(0.0, np.fromiter(chances.values(), float)[order].cumsum())
        if chances:
            cumulative /= cumulative[-1]
        return cls(item_keys, keys[order], entries[order], cumulative)


def _learnt_chances(seen: Counter[bytes]) -> dict[bytes, float]:
    """Relative chances for the features that were seen more than once, and their complements."""
    chances: dict[bytes, float] = defaultdict(float)
    for feature, count in seen.most_common(TUNING.most_entries):
        if count > 1:
            # The root flattens the counts, since the commonest features are present already.
            chance = count**0.5
            complement = bytes(np.frombuffer(feature, np.uint8) ^ 1)
            chances[feature] += chance
            chances[complement] += TUNING.complement_share * chance
    return chances


def _candidate_chances(
    candidates: Collection[bytes], learnt: dict[bytes, float]
) -> dict[bytes, float]:
    """Every candidate gets some chance, since no other move can reach it."""
    chances = {feature: learnt.get(feature, 0) for feature in candidates}
    least = max(TUNING.prior_share * sum(chances.values()), 1) / len(chances)
    return {feature: least + chance for feature, chance in chances.items()}
