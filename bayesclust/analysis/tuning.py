"""The constants of `stability`, `analyse` and `reliability`."""

from typing import NamedTuple


class Tuning(NamedTuple):
    well_supported: float = 0.8
    sure_member: float = 0.8  # a member found less often is marked
    fewest_participants: int = 5  # with fewer, the same few resamples keep coming back
    enough_participants: int = 10  # with fewer, support is too hopeful about other people
    most_pile_names: int = 3
    enough_resamples: int = 20
    most_resamples: int = 10_000
    search_share: float = 0.08  # of one start's budget, for each resample
    n_chains: int = 10  # independent, so that a feature which one chain clings to gets no support
    # Each resample's search goes on at these multiples of σ, which is itself only an estimate.
    finer_sigmas: tuple[float, ...] = (0.7, 0.5)
    # reliability
    n_splits: int = 200
    allied: float = 5.0  # standard errors: 1 or 2 in 100 random sortings match another so well
    flat_pairs: int = 10  # fewer can all get one answer in good faith


TUNING = Tuning()
