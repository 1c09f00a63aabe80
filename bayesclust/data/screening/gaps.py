"""Whether the values beyond a gap belong to the scale of the rest.

Size alone proves nothing, since distances and counts have long tails, and a few pairs may be far
more alike than the rest. So the gap must be one that the tail does not explain, and the values
beyond it must lack support from the other people who rated their pairs.
"""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from bayesclust.data.linkage import linked_sets
from bayesclust.data.responses.base import has_repeats
from bayesclust.data.responses.matrix import Matrix
from bayesclust.data.responses.ratings import Ratings
from bayesclust.lazy import cached_property

# 8 and 9; 97, 98, 998 and the like; and a key pressed twice or held down, as in 55 or 999.
CODE = re.compile(r"[89]|9+[6-9]|(\d)\1+")
MOST_CODES = 3
CEILINGS = np.array([0, 1, 10, 100, 1000])  # where scales end, and a stray digit or sign leads past
TAIL = 50  # values that show how the tail thins out
CLIFF = 0.02  # of the values at the top of a scale, where a tail that thins out has fewer
HIGH_RANK = 0.75  # of the others' ratings of the pair, where a code's would average 0.5
SHARED = 0.2  # of those others, beyond chance, who also gave the pair such a value


@dataclass(frozen=True)
class Entries:
    """Each value once, although a symmetric matrix holds it twice."""

    source: Matrix | Ratings

    @cached_property
    def table(self) -> pd.DataFrame:
        """The `rater`, a number for the `pair`, and the `value`."""
        source = self.source
        if isinstance(source, Matrix):
            first, second = np.nonzero(~np.isnan(source.values))
            rater = np.zeros_like(first)
            values = source.values[first, second]
        else:
            first = source.first
            second = source.second
            values = source.values
            rater = source.rater if source.participants else np.arange(len(values))
        pair = np.minimum(first, second) * len(source.labels) + np.maximum(first, second)
        table = pd.DataFrame({"rater": rater, "pair": pair, "value": values})
        if has_repeats(rater * len(source.labels) ** 2 + pair):
            return table.drop_duplicates(ignore_index=True)
        return table

    def others_mean(self, amounts: pd.Series) -> pd.Series:
        """For each entry, the mean amount of other raters' entries for its pair, or NaN."""
        is_given = amounts.notna().to_numpy()
        given = np.where(is_given, amounts.to_numpy(float), 0)

        def of_others(values: np.ndarray) -> np.ndarray:
            pair, own = self._groups
            of_own = values if own is None else np.bincount(own, values)[own]
            return np.bincount(pair, values)[pair] - of_own

        count = of_others(is_given)
        return pd.Series(of_others(given) / np.where(count > 0, count, np.nan), amounts.index)

    @cached_property
    def _groups(self) -> tuple[np.ndarray, np.ndarray | None]:
        """A number for each entry's pair, and one for its pair and rater, if any of those recur."""
        pair, used = pd.factorize(self.table["pair"].to_numpy())
        own = self.table["rater"].to_numpy() * len(used) + pair
        return pair, pd.factorize(own)[0] if has_repeats(own) else None

    def links(self, is_chosen: pd.Series) -> np.ndarray:
        """Items × items, for the items in the chosen entries: whether their pair is chosen."""
        ends = np.divmod(self.table["pair"][is_chosen].to_numpy(), len(self.source.labels))
        items, (first, second) = np.unique(ends, return_inverse=True)
        links = np.zeros((len(items), len(items)), dtype=bool)
        links[first, second] = links[second, first] = True
        return links


def are_whole(levels: np.ndarray) -> bool:
    return not (levels % 1).any()


def are_codes(levels: np.ndarray) -> bool:
    is_few = len(levels) <= MOST_CODES
    return is_few and all(CODE.fullmatch(f"{abs(level):g}") for level in levels)


@dataclass(frozen=True)
class Gap:
    """Between two runs of distinct values, each in rising order."""

    bulk: np.ndarray
    beyond: np.ndarray
    sign: int  # −1 if the values were negated, to look at their low end
    entries: Entries
    are_distances: bool  # as far as is known

    @property
    def width(self) -> float:
        """As a multiple of the bulk's range."""
        return float((self.beyond[0] - self.bulk[-1]) / np.ptp(self.bulk))

    @cached_property
    def step(self) -> float:
        return float(np.median(np.diff(self.bulk)))

    @property
    def spans_ceiling(self) -> bool:
        return bool(((self.bulk[-1] <= CEILINGS) & (self.beyond[0] > CEILINGS)).any())

    @property
    def _is_lone_code(self) -> bool:
        """One value, such as 9, with at least two unused points of a rating scale below it."""
        is_apart = self.beyond[0] - self.bulk[-1] > 2 and self.width >= 0.4
        return len(self.beyond) == 1 and are_codes(self.beyond) and bool(is_apart)

    @cached_property
    def _values(self) -> pd.Series:
        values = self.sign * self.entries.table["value"]
        return values.where(values >= self.bulk[0])

    def is_break(self) -> bool:
        is_coded = are_codes(self.beyond)
        if self.beyond[0] - self.bulk[-1] < 2 * self.step or (self.width < 0.5 and not is_coded):
            return False
        if is_coded and self.spans_ceiling and self.width > 5:
            return True
        is_beyond = self._values > self.bulk[-1]
        share_beyond = self.entries.others_mean(is_beyond.astype(float))[is_beyond]
        if share_beyond.notna().mean() < 0.5:
            return self._is_break_in_one_matrix(is_beyond, is_coded)
        if not is_coded and share_beyond.mean() > is_beyond.mean() + SHARED:
            return False
        rank = self.entries.others_mean(self._values.rank(pct=True))[is_beyond].mean()
        is_unanimous = share_beyond.min() == 1  # as for a pair that was never shown
        if self._is_lone_code and is_unanimous and (self._values == self.bulk[-1]).mean() > CLIFF:
            return self._is_break_in_one_matrix(is_beyond, is_coded, is_unanimous=True)
        if not self.spans_ceiling:
            needed = 6 if not is_coded else 2.5 if self.width >= 1 else 4.5
            is_wide = self.width >= 1 or (is_coded and is_beyond.sum() > 2)
            return is_wide and rank < HIGH_RANK and self._surprise() > needed
        is_rating_scale = are_whole(self.bulk) and self.bulk[-1] <= 10
        if is_rating_scale and rank < HIGH_RANK:
            return self._surprise() > 2
        return self._surprise() > (6 if self.are_distances and not is_coded else 4)

    def _is_break_in_one_matrix(
        self, is_beyond: pd.Series, is_coded: bool, is_unanimous: bool = False
    ) -> bool:
        """With nobody to compare, honest extremes show as a group of items, or as one far item."""
        links = self.entries.links(is_beyond)
        sets = linked_sets(links)
        sizes = np.bincount(sets)
        n_pairs = links.sum() // 2
        if is_coded:
            are_groups = (links.sum(axis=0) == sizes[sets] - 1).all() and sizes.max() > 2
            if are_groups:
                return False
            # Honest people seldom all give one value, and so a mean is seldom a whole number.
            if self._is_lone_code and (is_unanimous or not are_whole(self.bulk)):
                return True
            return bool(self.spans_ceiling or n_pairs > 1) and self._surprise() > 3
        if not self.spans_ceiling or (n_pairs > 2 and sizes.max() > 2):
            return False
        has_both_signs = self.bulk[0] < 0 < self.bulk[-1]
        if self.are_distances or are_whole(self.bulk) or has_both_signs:
            return self._surprise() > 6
        # Similarities with fractions nearly always have a scale with ends, and no long tail.
        return self._surprise() > (1 if np.abs(self.bulk).max() <= 1 else 2.5)

    def _surprise(self) -> float:
        """The gap, as a multiple of the usual gap further down the tail.

        If the tail is as heavy as a power law, the k-th gap between the logs of the largest values,
        times k, has one exponential distribution for every k (Rényi). So an honest tail passes s
        with a chance of about exp(−s), and a lighter one with far less.
        """
        bulk = self._values[self._values <= self.bulk[-1]].to_numpy()
        n_beyond = int((self._values > self.bulk[-1]).sum())
        jitter = np.random.default_rng(0).uniform(-0.5, 0.5, len(bulk))  # ties would have no gaps
        length = min(TAIL + n_beyond, len(bulk) // 2 + 1)
        tail = np.append(np.sort(bulk + self.step * jitter)[-length:], self.beyond[0])
        gaps = np.diff(np.log(tail - min(self.bulk[0], 0) + self.step))[::-1]
        scaled = gaps * (n_beyond + np.arange(len(gaps)))
        return float(scaled[0] / scaled[1:].mean()) if len(scaled) > 4 else 0.0


def wide_gaps(levels: np.ndarray, uses: np.ndarray) -> np.ndarray:
    """Where values lie above the rest by a quarter of their range: the first level above.

    They must be a minority, unless they are large codes.
    """
    gaps = np.diff(levels)
    spans = levels[:-1] - levels[0]
    is_minority = 2 * uses.cumsum()[:-1] > uses.sum()
    places = np.flatnonzero((spans > 0) & (gaps >= spans / 4)) + 1
    is_coded = [levels[at] > 10 and are_codes(levels[at:]) for at in places]
    return places[is_minority[places - 1] | np.array(is_coded, dtype=bool)]
