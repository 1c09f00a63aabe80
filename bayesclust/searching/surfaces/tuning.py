"""The constants of the surfaces' moves."""

from typing import NamedTuple

from bayesclust.searching.budget import Budget


class Annealing(NamedTuple):
    share: float  # of the arithmetic, where the rest goes to plain kicks
    first_temperatures: tuple[float, float]


class Tuning(NamedTuple):
    seeds_per_feature: int = 2  # climbs for a new feature; the kicks supply the rest of the variety
    tabu_steps: int = 6  # without a gain, before a walk gives up
    lone_kinds: float = 2 / 3  # the share of growths that use one kind of feature only
    trades: float = 0.5  # the share of kicks that take from a donor, where there are donors
    conversions: float = 0.2  # the share of kicks that change a kind, which no flip can do

    # Temperatures are multiples of what one pair's residual variance adds to the score.
    annealing: Annealing = Annealing(0.7, (1.5, 3.0))  # hotter ones lose the rare good basins
    # With few memberships, gentle annealing leads every kick back to the same structure.
    few_memberships: int = 250
    annealing_if_few: Annealing = Annealing(0.3, (2.0, 6.0))
    last_temperature: float = 1.1  # polishing does the rest
    sweeps_per_membership: float = 0.6  # larger structures take longer to rearrange
    most_sweeps: int = 250  # beyond this, more kicks do better than longer annealing

    # Among candidates
    pool_shortlist: int = 6  # the moves that are scored exactly, or that a kick chooses among
    pool_kicks: float = 0.25  # as a share of the usual number, since swaps are all tried anyway

    # With weights for each source
    camp_share: float = 0.5  # of new features, which are sought in one camp's data
    most_from_one_camp: int = 3
    pooled_polishes: float = 0.4  # the share of kicks that are first polished on the pooled data

    # Where every change is fitted again
    resolution: int = 1000  # of the approximation's pair weights, which are whole numbers
    proposer_budget: Budget = Budget(8, 1e8)  # at most, since it holds only near the fit
    n_proposals: int = 2  # fitted, of each proposer's best
    proposal_margin: float = 5.0  # nats behind that best, beyond which a fit would be wasted
    growth: int = 4  # features that are added before the approximation is made again
    flip_hope: float = 0.5  # a flip is tried if it would help at this share of the curvature
    flip_misses: int = 6  # in a row, after which the rest are not tried
    drop_slack: float = 3.0  # nats, by which the estimate for dropping a feature may be too gloomy
    refit_kicks: float = 0.2  # each holds a whole run of a compiled climber
    refit_drops: float = 0.5  # the share of kicks that begin by dropping features
    work_per_fit: float = 30  # for each term and feature, in the units of the kernels

    # With a nonlinear rule
    work_per_nonlinear_fit: float = 3000
    nonlinear_kicks: float = 0.025  # each is followed by a whole climb
    seed_budget: Budget = Budget(5, 2e8)  # of a linear model's search, which need only get close
    proposed_kicks: float = 0.2  # the share of them that come from a compiled climber
    volume_slack: float = 2.0  # nats, by which one change may be hoped to lower the log volume
    # Only so many of the changes that look best are fitted.
    n_flips: int = 3
    n_drops: int = 2
    n_additions: int = 3
    most_crossed: int = 10  # the heaviest features, whose unions and so on are tried as new ones


TUNING = Tuning()
