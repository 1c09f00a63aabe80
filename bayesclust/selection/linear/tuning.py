"""The constants of the compiled climber."""

from typing import NamedTuple


class Tuning(NamedTuple):
    # Stricter than the test in `models.least_squares`, so that whatever is found here passes there.
    rank_tolerance: float = 1e-8
    seeds_per_feature: int = 2  # climbs for a new feature; the kicks supply the rest of the variety
    spare_seeds: int = 50  # tried only while every seed so far has been degenerate
    tabu_steps: int = 6  # without a gain, before a walk gives up
    shortlist: int = 16  # a tabu walk flips only the items whose flips cost least
    # Temperatures and margins are multiples of what one pair's residual variance adds to the score,
    # so that they suit any criterion, σ and size.
    first_temperature: float = 6.0
    last_temperature: float = 2.0
    tabu_margin: float = 15.0  # a kick that climbs back to no better than this gets no tabu walks
    annealing_temperatures: tuple[float, float] = (1.5, 3.5)  # meant to melt only weak features
    annealing_share: float = 0.375  # of the arithmetic on large data; it is of less use on small
    sweeps_per_membership: float = 1 / 8  # larger structures take longer to rearrange
    cooling: float = 0.7  # the share of its temperature that a run loses; polishing does the rest
    conversions: float = 0.2  # the share of kicks that change a kind, which no flip can do


TUNING = Tuning()
