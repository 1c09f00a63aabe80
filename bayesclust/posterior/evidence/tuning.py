"""The constants of the evidence. They trade time against the error that it states."""

from collections.abc import Mapping
from typing import NamedTuple


class Tuning(NamedTuple):
    n_replicates: int = 16  # independent estimates of an orthant, whose spread gives the error
    log2_points: tuple[int, ...] = (11, 8, 6)  # in each, by the number of quadratures around it
    log_sigma_range: tuple[float, float] = (-16.0, 8.0)  # far beyond any σ of the unit scale
    logit_range: tuple[float, float] = (-24.0, 24.0)  # holds a peak within 10⁻¹⁰ of an edge
    tolerance: float = 2e-4  # a quadrature's, below the third decimal that is shown
    negligible: float = 20.0  # nats below the peak, and so far below that tolerance
    sharpness: float = 14.0  # a peak's part of the integrand is this many nats down at the next
    first_step: float = 0.5  # about half a peak's width; halving does the rest
    most_halvings: int = 8  # bounds the time; the error then says what is left
    freedom: int = 6  # of the importance sampler's t: tails heavier than any posterior's here
    n_fitting_rounds: int = 4  # the t starts near the target, so a few will do
    n_fitting_draws: int = 8_000  # enough for the covariance of some dozens of weights
    n_final_draws: int = 32_000  # fresh ones, on which the estimate and its error rest
    # Each draw is a pass over the data. Many rows make a posterior near enough to a Gaussian that a
    # share of those draws will do.
    cheap_terms: int = 20_000
    least_share: float = 0.25
    n_bridge_proposals: int = 4_000
    n_remainders: int = 16  # few, as each factorises a matrix for all the ratings
    # Beyond these errors, a few draws decide the estimate.
    unreliable_errors: Mapping[str, float] = {"importance sampling": 0.1, "bridge sampling": 0.5}
    # The equally likely SDs of groups' means, as shares of the scale of a weight's prior. The least
    # is 0.01 of the rating scale, below which a difference is of no interest.
    group_scatters: tuple[float, ...] = (0.02, 0.04, 0.08, 0.16, 0.32, 0.64)
    near_bound: float = 1.645  # standard errors: 5% of Laplace's Gaussian then lies beyond it
    notable_gap: float = 0.5  # between Laplace's value and the evidence: enough to sway a choice


TUNING = Tuning()
