"""The constants behind the posterior's checks and notices."""

from typing import NamedTuple


class Tuning(NamedTuple):
    max_r_hat: float = 1.01  # this and the next are the advice of Vehtari et al. (2021)
    min_ess: int = 400
    # Proposals from the normal at the mode
    n_trial_proposals: int = 50
    most_weight_sd: float = 0.4  # of their log weights: over three in four are then accepted
    longest_stay: int = 20  # draws at one point
    n_warm_up: int = 10
    n_weighed_proposals: int = 400  # for the evidence, whose error is then under 0.04
    max_pareto_k: float = 0.7  # beyond it PSIS is unreliable (Vehtari et al. 2017)
    n_replicates: int = 1000  # in a predictive check: enough for 95% intervals
    most_checked_pairs: int = 5000  # more cannot be told apart in its plot
    jitter: float = 1e-9  # nats, on a log likelihood that is the same in every draw
    n_cells: int = 400  # of a Savage-Dickey curve, which spans 20 of its own SDs
    min_useful_draws: int = 30  # with fewer, that estimate's own error is unreliable


TUNING = Tuning()
