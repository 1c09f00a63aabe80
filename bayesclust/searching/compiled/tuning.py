"""The constants of the compiled climber."""

from typing import NamedTuple


class Acceptance(NamedTuple):
    temperatures: tuple[float, float]  # as a shake's budget runs out
    tabu_margin: float  # a kick that climbs back to no better than this gets no tabu walks


class Annealing(NamedTuple):
    share: float  # of the arithmetic, where the rest goes to plain kicks
    first_temperatures: tuple[float, float]


class Tuning(NamedTuple):
    # Stricter than the test in `models.least_squares`, so that whatever is found here passes there.
    rank_tolerance: float = 1e-8
    seeds_per_feature: int = 2  # climbs for a new feature; the kicks supply the rest of the variety
    spare_seeds: int = 50  # tried only while every seed so far has been degenerate
    tabu_steps: int = 6  # without a gain, before a walk gives up
    shortlist: int = 16  # a tabu walk flips only the items whose flips cost least
    # Temperatures and margins are multiples of what one pair's residual variance adds to the score,
    # so that they suit any criterion, σ and size.
    acceptance: Acceptance = Acceptance((3.0, 1.5), 3.0)
    # A change of kind first makes things much worse.
    acceptance_with_kinds: Acceptance = Acceptance((6.0, 2.0), 8.0)
    annealing: Annealing = Annealing(0.7, (1.5, 3.0))  # hotter ones lose the rare good basins
    # With few memberships, gentle annealing leads every kick back to the same structure.
    few_memberships: int = 250
    annealing_if_few: Annealing = Annealing(0.3, (2.0, 6.0))
    last_temperature: float = 1.1  # polishing does the rest
    least_gain: float = 3.0  # in temperatures: a melted feature keeps enough weight to form again
    firm: float = 10.0  # in temperatures: a flip this bad is not tried again for a few sweeps
    longest_nap: int = 20  # sweeps
    sweeps_per_membership: float = 0.6  # larger structures take longer to rearrange
    most_sweeps: int = 250  # beyond this, more kicks do better than longer annealing
    trades: float = 0.5  # the share of kicks that take from a donor, where there are donors
    conversions: float = 0.2  # the share of kicks that change a kind, which no flip can do
    # Among candidates
    pool_shortlist: int = 6  # the moves that are scored exactly, or that a kick chooses among
    pool_kicks: float = 0.25  # as a share of the usual number, since swaps are all tried anyway
    work_per_estimate: float = 40.0  # for each feature and candidate
    # With weights for each source
    source_shortlist: int = 10  # the flips of a feature that are scored for every source
    camp_share: float = 0.5  # of new features, which are sought in one camp's data
    most_from_one_camp: int = 3
    pooled_polishes: float = 0.4  # the share of kicks that are first polished on the pooled data


TUNING = Tuning()
