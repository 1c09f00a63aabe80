"""The constants of the compiled kernels."""

from typing import NamedTuple


class Tuning(NamedTuple):
    # Stricter than the test in `model.identification`, so that whatever is found here passes there.
    rank_tolerance: float = 1e-8
    spare_seeds: int = 50  # tried only while every seed so far has been degenerate
    shortlist: int = 16  # a tabu walk flips only the items whose flips cost least
    source_shortlist: int = 10  # the flips of a feature that are scored for every source
    n_disagreements: int = 3  # lines along which the sources are split into camps
    # In annealing
    least_gain: float = 3.0  # in temperatures: a melted feature keeps enough weight to form again
    firm: float = 10.0  # in temperatures: a flip this bad is not tried again for a few sweeps
    longest_nap: int = 20  # sweeps
    # Among candidates
    work_per_estimate: float = 40.0  # for each feature and candidate
    pool_memory: int = 10_000_000  # numbers, of the sums between features and all the candidates


TUNING = Tuning()
