"""The constants of the embedding and of the sampler of memberships."""

from typing import NamedTuple


class Tuning(NamedTuple):
    most_searched: int = 150  # items: with more, a hundred searches take many minutes
    # Of each chain's resamples, since judging ρ still takes fits and searches
    n_judged_for_rho: int = 2
    n_searched_for_rho: int = 1
    # The embedding. Its coordinates are in roots of the similarities' usual spread.
    n_dimensions: int = 32  # the penalty empties those that are not needed
    items_per_dimension: int = 4  # at least
    n_steps: int = 140  # it is only a start, which the sweeps go on to mend
    first_step: float = 0.15
    first_reach: float = 0.3  # of the random start
    penalty: float = 0.35  # in SDs of the noise in the slope of an item's pairs
    faint: float = 0.2  # a coordinate under this makes no member
    n_cutting_rounds: int = 10
    # The sampler
    n_first_sweeps: int = 4  # after the embedding
    # For each resample. The first half of them only forget the last resample.
    n_sweeps: tuple[int, int] = (4, 16)
    swept_pairs: int = 600_000  # which sets the number between those limits
    # A resample counts some answers twice, and so overstates what they show. With no allowance for
    # that, spare features fit noise. With the whole of it, the resamples' average is too cautious.
    # This power was chosen on the rocks and the objects of the benchmarks, and on planted features.
    allowance: float = 0.6
    least_weight: float = 0.02  # of that spread, so that a feature can come back
    longest_step: float = 0.5  # of a weight, likewise
    least_noise: float = 0.05  # likewise: with less, no membership would ever change

    def are_many(self, n_items: int) -> bool:
        return n_items > self.most_searched


TUNING = Tuning()
