"""A new family in one file: the number of people who put a pair together is binomial."""

import numpy as np
from scipy import stats
from scipy.special import expit, rel_entr

from bayesclust.data.responses.triplets import Triplets
from bayesclust.model.families.base import Family, Independent
from bayesclust.model.sources import mean_ratings

BASELINE = -4.0  # the log odds at a similarity of 0, since the constant cannot be negative


def chances(similarities):
    return expit(BASELINE + similarities).clip(1e-12, 1 - 1e-12)


def divergence(shares, expected):
    return rel_entr(shares, expected) + rel_entr(1 - shares, 1 - expected)


class Binomial(Family):
    name = "binomial"
    subject = "answers of yes or no"
    variable_name = "together"
    unit = 10.0

    def suits(self, responses):
        is_binary = np.isin(responses.raw_values(), [0, 1]).all()
        return is_binary and not isinstance(responses, Triplets)

    def observe(self, data, by):
        return mean_ratings(data, by)

    def deviance(self, observations, similarities):
        losses = divergence(observations.means[:, None], chances(similarities))
        return observations.cells.weigh_by_source(2.0 * observations.n_answers, losses)

    def null_deviance(self, observations):
        overall = np.average(observations.means, weights=observations.n_answers)
        return 2 * observations.n_answers @ divergence(observations.means, overall)

    def log_normaliser(self, observations, sigma):
        counts = self.observed_values(observations)
        return stats.binom.logpmf(counts, observations.n_answers, observations.means).sum()

    def expand(self, observations, similarities):
        expected = chances(similarities)
        return Independent(
            cells=observations.cells,
            deviance=self.deviance(observations, similarities[:, None]).sum(),
            expected=expected,
            slopes=observations.n_answers * (observations.means - expected),
            curvatures=observations.n_answers * expected * (1 - expected),
        )

    def observed_values(self, observations):
        return np.rint(observations.means * observations.n_answers).astype(int)

    def pointwise(self, observations, similarities, sigma):
        counts = self.observed_values(observations)
        return stats.binom.logpmf(counts, observations.n_answers, chances(similarities))

    def draw(self, observations, similarities, sigma, rng):
        return rng.binomial(observations.n_answers, chances(similarities)) / observations.n_answers

    def add_variable(self, pm, observations, similarities, sigma, observe):
        log_odds = BASELINE + similarities
        if observe:
            counts = self.observed_values(observations)
            sizes = observations.n_answers
            pm.Binomial(self.variable_name, sizes, logit_p=log_odds, observed=counts, dims="pair")
        else:
            pm.Deterministic("mean", log_odds, dims="pair")
