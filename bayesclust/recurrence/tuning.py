"""The constants of the search for features that recur."""

from typing import NamedTuple


class Effort(NamedTuple):
    """The lasso's."""

    n_rounds: int  # of proposing columns
    n_proposals: int  # in a round
    is_hasty: bool  # whether a climb takes the first step that helps, and not the best


class Tuning(NamedTuple):
    # With so few items, a brief search finds what a long one would.
    few_items: int = 20
    pilot_share: float = 0.1  # of the usual effort, for the search of all the data
    n_searched_for_rho: int = 3  # of each chain's resamples
    # Support
    well_supported: float = 0.8
    any_structure: float = 0.3  # the best support: in most sets of noise, no feature reaches it
    tentative: float = 0.2  # of the best support
    variant: float = 0.6  # an overlap from which a tentative feature only rewords a stronger one
    most_compared: int = 2000  # distinct features, the commonest first
    most_voting: int = 500  # resamples: more would not change which features are listed
    # The lasso
    lasso: Effort = Effort(12, 100, False)  # the objective has all but stopped falling by then
    brief_lasso: Effort = Effort(3, 40, True)  # with many items, where it has a good start
    least_excess: float = 0.03  # standard errors, for a column to be worth a round
    tolerance: float = 1e-4  # nats
    most_features: int = 150  # beyond it the thresholds are raised, as no one could read so many
    # The noise
    n_noise_resamples: int = 50
    path_step: float = 0.7
    # The residuals are taken at this share of the thresholds. At the whole of them, features not
    # yet found pass for noise. At 0.45, the SD of simulated noise comes out 5 to 15% too low.
    residual_share: float = 0.45
    least_noise: float = 0.001  # of the data's SD: below it, rounding would decide
    # The resamples
    n_chains: int = 10  # independent, so that a feature which one chain clings to gets no support
    search_share: float = 0.08  # of one start's budget, for each resample
    n_costly_rhos: int = 3  # searched again in each resample, where the whole grid costs too much
    # Of the fit's features, a resample may miss so few. Arbitrary structures differ in more.
    most_unsettled: int = 1
    unsettled_share: float = 0.25
    finer_share: float = 0.6  # of the thresholds: averaging cancels the noise in light features
    # What the search, the lasso and the finer lasso add to a prediction of ratings.
    blend: tuple[float, ...] = (1 / 3, 0.0, 2 / 3)
    # Listing the features
    share_at_stake: float = 0.5  # halfway between no contrast and a complement for every feature
    least_lead: float = 6.0  # nats, for another ρ over 1: the paper's margin for a clear difference
    # Of the noise. A weight must then reach about 2.4 standard errors, as the evidence would ask.
    selection_sigma: float = 0.7
    selection_share: float = 0.3  # of one start's budget: there are few candidates
    most_design: int = 30_000_000  # pairs × features in one fit to very many trials, or 240 MB
    fewest_fitted: int = 20  # features, even if that takes more
    # Features, a tree or a space
    dimensions: tuple[int, ...] = (2, 3, 5)
    few_dimensions: int = 3
    as_well: float = 0.02  # in r²: a space that trails the features by less does as well
    least_rival_vaf: float = 0.3  # below it, nothing predicts well
    n_rival_repeats: int = 5
    n_rival_folds: int = 8
    few_rival_items: int = 60  # with more, one repeat holds out enough pairs
    most_rival_items: int = 150  # drawn at random from a larger study
    fewest_rival_pairs: int = 20
    n_fillings: int = 5
    n_scaling_steps: int = 60
    least_scaling_step: float = 0.002  # of the usual distance


TUNING = Tuning()
