"""The constants of the sampler over structures. None changes its target."""

from typing import NamedTuple


class Tuning(NamedTuple):
    # The ladder
    rungs_per_e_fold: float = 3.3  # of temperature, to 30 items: so that neighbours swap often
    most_rungs: int = 32  # bounds the time of a scan
    warm_up_rounds: tuple[int, ...] = (20, 40, 80, 160)  # in draws, doubling as the ladder settles

    # The length of the chains
    scans_per_draw: int = 3  # at effort 1; each scan visits every replica twice
    moves_per_visit: int = 10  # with the weights integrated out, after a sweep with them held
    most_rounds: int = 80  # each of as many draws as were asked for, which are then thinned
    most_held: int = 400_000  # draws, before thinning
    far_off: float = 10.0  # chains that should be so many times as long are tuned and restart
    restarts: tuple[int, ...] = (3, 6)  # with so many rounds
    n_looks: int = 3000  # the first draws, whose features go into the next library
    draws_per_look: int = 4  # of those, one in so many is counted
    hopeless: float = 2.0  # chains that would need so many times the most rounds are given up
    scans_per_call: int = 4  # between calls Python sees Ctrl-C

    # The moves
    # Births, deaths, replacements, flips, one or two complements, crosses; the rest move ρ or σ.
    move_shares: tuple[float, ...] = (0.22, 0.22, 0.1, 0.06, 0.14, 0.08, 0.08)  # births = deaths
    kind_share: float = 0.15  # of the mixed model's moves, for the kinds of features with names
    with_scalars: float = 0.3  # how often ρ and σ move too, as new features may suit other values
    prior_share: float = 0.25  # of new features, so that the library's gaps can be reached
    most_entries: int = 1000  # in the library; rarer features were seen by chance
    complement_share: float = 0.2  # near ρ = 0 a feature's complement does nearly as well
    smallest_step: float = 0.01  # this and the next span the posterior's widths at all rungs
    largest_step: float = 4.0

    # Convergence
    rare_swaps: float = 0.02  # a lower rate is named among the signs of trouble
    # Four chains of 100 independent draws exceed this gap by chance about 1 time in 40.
    max_feature_gap: float = 0.2

    n_people_draws: int = 40  # at which the spread between people is measured

    # The evidence
    fewest_near: float = 50.0  # effective draws within the people's reach of a fixed ρ
    most_evidence_rounds: int = 4  # more would seldom change a verdict
    wanted_error: float = 0.16  # so that two seeds' log Bayes factors are seldom 0.7 apart
    fewest_empty: int = 20  # visits of a chain's hottest rung to no feature, for an anchor
    anchor_draws: int = 400  # in each block, for the evidence of the kept features alone
    rival_r_hat: float = 1.05  # above it, a rival's chains may all have missed better structures
    unsettled_error: float = 2.0  # so this is the least that the verdict then allows for
    rough_error: float = 0.5  # a larger error gets a notice
    n_blocks: int = 4  # of each chain, whose spread gives the error
    sigma_multiples: tuple[float, ...] = (1, 1.4, 2)  # at which the verdict is repeated
    decisive_odds: float = 10.0  # Jeffreys's "strong"


TUNING = Tuning()
