"""The constants of `stability`, `analyse` and `reliability`."""

from typing import NamedTuple


class Tuning(NamedTuple):
    sure_member: float = 0.8  # a member found less often is marked
    fewest_participants: int = 5  # with fewer, the same few resamples keep coming back
    enough_participants: int = 10  # with fewer, support is too hopeful about other people
    # Versions of one finding
    few_differing: int = 3  # items
    version_overlap: float = 0.5
    large_version_overlap: float = 2 / 3  # if more items than that differ
    least_core: float = 0.4  # of a finding's items, in all of its versions
    most_pile_names: int = 3
    enough_resamples: int = 20
    most_resamples: int = 10_000
    # reliability
    n_splits: int = 200
    allied: float = 5.0  # standard errors: 1 or 2 in 100 random sortings match another so well
    harmless_share: float = 0.03  # of careless participants, who dilute the weights by as much
    flat_pairs: int = 10  # fewer can all get one answer in good faith


TUNING = Tuning()
