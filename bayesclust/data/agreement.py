"""How each rater's ratings correlate with the others', and who has reversed the scale."""

from typing import NamedTuple

import numpy as np
import pandas as pd

FEWEST_PAIRS = 5  # for a correlation
BEYOND_CHANCE = 3.0  # standard errors: one careful person in 700 falls so far short
ROUNDS = 8  # of sorting the raters into two camps, which settles in two or three


class Answers(NamedTuple):
    """An entry for each rater and pair that they rated."""

    rater: np.ndarray
    pair: np.ndarray  # a number that stands for the pair
    values: np.ndarray
    n_raters: int

    def total(self, amounts: np.ndarray | None = None) -> np.ndarray:
        """Each rater's sum of an amount for each entry."""
        return np.bincount(self.rater, amounts, self.n_raters)

    def centred(self) -> np.ndarray:
        return self.values - (self.total(self.values) / self.total().clip(1))[self.rater]

    def consensus(self, trust: np.ndarray) -> np.ndarray:
        """For each entry, the others' mean rating of its pair, each in their own SDs.

        `trust` has a weight for each rater, and a negative one turns that rater round.
        """
        centred = self.centred()
        sd = np.sqrt(self.total(centred**2) / self.total().clip(1))[self.rater]
        weights = trust[self.rater] * (sd > 1e-10)
        scores = weights * centred / sd.clip(1e-10)
        pair = pd.factorize(self.pair)[0]
        others = np.bincount(pair, np.abs(weights))[pair] - np.abs(weights)
        return (np.bincount(pair, scores)[pair] - scores) / np.where(others > 1e-9, others, np.nan)

    def correlations(self, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each rater's correlation with a value for each entry, and how many entries had one."""
        is_known = ~np.isnan(others)
        known = Answers(
            self.rater[is_known], self.pair[is_known], self.values[is_known], self.n_raters
        )
        centred = known.centred()
        other = known._replace(values=others[is_known]).centred()
        n_pairs = known.total()
        squares = known.total(centred**2), known.total(other**2)
        is_defined = (n_pairs >= FEWEST_PAIRS) & (np.minimum(*squares) > 1e-20 * n_pairs)
        spread = np.sqrt(np.where(is_defined, squares[0] * squares[1], np.nan))
        return known.total(centred * other) / spread, n_pairs


def fisher(correlations: np.ndarray | float) -> np.ndarray:
    return np.arctanh(np.clip(correlations, -0.999, 0.999))


def reach_of_chance(n_pairs: np.ndarray) -> np.ndarray:
    """On Fisher's scale, for a correlation over so many pairs."""
    return BEYOND_CHANCE / np.sqrt((n_pairs - 3).clip(1))


def reversed_raters(answers: Answers) -> np.ndarray:
    """A mask of those who clearly answered against a majority that clearly agrees."""
    if answers.n_raters < 2:
        return np.zeros(answers.n_raters, dtype=bool)
    # Unequal weights at the start, so that two camps of one size do not cancel.
    trust = np.random.default_rng(0).uniform(0.5, 1.5, answers.n_raters)
    for _ in range(ROUNDS):
        agreement, _ = answers.correlations(answers.consensus(trust))
        if (agreement > 0).all() and (trust > 0).all():
            return np.zeros(answers.n_raters, dtype=bool)
        trust = trust + np.nan_to_num(agreement)
    is_majority = trust > 0 if (trust > 0).sum() >= (trust < 0).sum() else trust < 0
    # Judged by the majority alone, a camp with another strategy is unrelated, and not reversed.
    agreement, n_pairs = answers.correlations(answers.consensus(is_majority.astype(float)))
    chance = reach_of_chance(n_pairs)
    if is_majority.sum() == 1:  # one of two, who has nobody to agree with
        return fisher(agreement) < -np.maximum(chance, 0.5)
    is_judged = is_majority & ~np.isnan(agreement)
    if not is_judged.any():
        return is_judged
    usual = np.median(fisher(agreement[is_judged]))
    if usual < np.median(chance[is_judged]) / 2:
        return np.zeros(answers.n_raters, dtype=bool)
    return fisher(agreement) < -np.maximum(chance, usual / 2)
