"""The constants of least squares and of the criteria's volumes."""

from typing import NamedTuple


class Tuning(NamedTuple):
    # A column is dependent when this little of its squared length lies outside the others' span.
    rank_tolerance: float = 1e-10
    most_steps: int = 200  # of an iterative fit, which needs far fewer unless it is stuck
    rho_step: float = 0.125  # of the grid that brackets a ρ which many sources share
    least_constant: float = 1e-9  # keeps the ratio model's pairs from 0/0
    # Of the Dirichlet points for a volume: under 1, they crowd the faces, where it is densest.
    concentration: float = 0.5
    # Features are degenerate at a few values of a free shape or at all, so these are unremarkable.
    ordinary_rho: float = 0.3679
    ordinary_asymmetry: float = 0.618
    # Newton's method, for choices
    least_gain: float = 1e-11  # nats: ln det G is taken at the fit, and moves with its square root
    longest_step: float = 4.0  # in log odds, beyond which the loss is far from quadratic
    unbounded_step: float = 0.5  # where every trial goes a feature's way, the next step is over 1
    trials_for_rho: int = 200  # for each source: the bias in ρ was up to 0.08 with 100
    # New items
    placement_freedom: float = 10.0  # how many residuals the fit's SD is worth, for a new item's
    least_placement_noise: float = 0.001  # of the data's SD: below it, rounding would decide
    placement_misfit: float = 2.0  # in residual SDs
    most_enumerated: int = 14  # features; with more, the memberships are sampled
    n_particles: int = 4000
    tempering_step: float = 0.5  # the SD of one step's log weights


TUNING = Tuning()
