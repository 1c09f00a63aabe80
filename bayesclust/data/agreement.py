"""How each rater's ratings correlate with the others', and who has reversed the scale."""

from dataclasses import dataclass, replace

import numpy as np

from bayesclust.lazy import cached_property

FEWEST_PAIRS = 5  # for a correlation
BEYOND_CHANCE = 3.0  # standard errors: one careful person in 700 falls so far short
ROUNDS = 8  # of sorting the raters into two camps, which settles in two or three


def renumbered(numbers: np.ndarray) -> np.ndarray:
    """From 0, without gaps, and in the same order."""
    is_used = np.zeros(numbers.max(initial=0) + 1, dtype=bool)
    is_used[numbers] = True
    return is_used.cumsum(dtype=np.int32).take(numbers).astype(int) - 1


@dataclass(frozen=True, eq=False)
class Answers:
    """An entry for each rater and pair that they rated."""

    rater: np.ndarray
    pair: np.ndarray  # a number that stands for the pair
    values: np.ndarray
    n_raters: int

    def total(self, amounts: np.ndarray) -> np.ndarray:
        """Each rater's sum of an amount for each entry."""
        return np.bincount(self.rater, amounts, self.n_raters)

    @cached_property
    def n_pairs(self) -> np.ndarray:
        return np.bincount(self.rater, minlength=self.n_raters)

    def centre(self, amounts: np.ndarray) -> np.ndarray:
        return amounts - (self.total(amounts) / self.n_pairs.clip(1))[self.rater]

    @cached_property
    def centred(self) -> np.ndarray:
        return self.centre(self.values)

    @cached_property
    def squares(self) -> np.ndarray:
        """Each rater's sum of squares about their mean."""
        return self.total(self.centred**2)

    def consensus(self, trust: np.ndarray) -> np.ndarray:
        """For each entry, the others' mean rating of its pair, each in their own SDs.

        `trust` has a weight for each rater, and a negative one turns that rater round.
        """
        sd = np.sqrt(self.squares / self.n_pairs.clip(1))
        weights = trust * (sd > 1e-10)
        scores = self.centred * (weights / sd.clip(1e-10))[self.rater]
        sizes = np.abs(weights)[self.rater]
        others = np.bincount(self.pair, sizes)[self.pair] - sizes
        others[others <= 1e-9] = np.nan
        return (np.bincount(self.pair, scores)[self.pair] - scores) / others

    def correlations(self, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each rater's correlation with a value for each entry, and how many entries had one."""
        is_known = ~np.isnan(others)
        if not is_known.all():
            rater, pair = self.rater[is_known], self.pair[is_known]
            known = Answers(rater, pair, self.values[is_known], self.n_raters)
            return known.correlations(others[is_known])
        other = self.centre(others)
        other_squares = self.total(other**2)
        varies = np.minimum(self.squares, other_squares) > 1e-20 * self.n_pairs
        is_defined = varies & (self.n_pairs >= FEWEST_PAIRS)
        spread = np.sqrt(np.where(is_defined, self.squares * other_squares, np.nan))
        return self.total(self.centred * other) / spread, self.n_pairs


def fisher(correlations: np.ndarray | float) -> np.ndarray:
    return np.arctanh(np.clip(correlations, -0.999, 0.999))


def reach_of_chance(n_pairs: np.ndarray) -> np.ndarray:
    """On Fisher's scale, for a correlation over so many pairs."""
    return BEYOND_CHANCE / np.sqrt((n_pairs - 3).clip(1))


def reversed_raters(answers: Answers) -> np.ndarray:
    """A mask of those who clearly answered against a majority that clearly agrees."""
    if answers.n_raters < 2:
        return np.zeros(answers.n_raters, dtype=bool)
    answers = replace(answers, pair=renumbered(answers.pair))  # few of all may be rated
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
