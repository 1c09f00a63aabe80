"""Small studies of people, and the hierarchical model of their ratings written out in full."""

import numpy as np
from scipy import stats
from scipy.linalg import block_diag

import bayesclust as bc
import reference
from problems import planted, stack_of, study

WEIGHTS = [0.3, 0.2]


def with_misfit(size, n_items=10, rated=1.0, noise=0.0):
    """Six in 100 of misfit that everyone shares, and perhaps more noise for the first person."""
    rng = np.random.default_rng(0)
    members = planted(0, n_items, 2)[0]
    stack = stack_of(study(rng, members, WEIGHTS, size, rated=rated))
    stack[0] += rng.normal(0, noise, stack[0].shape)
    return bc.Similarity(stack + rng.normal(0, 0.06, stack[0].shape), scale="identity"), members


class DenseRatings:
    """All the ratings as one multivariate normal.

    Its *effects* are each person's parameters, and then each pair's unscaled misfit.
    """

    def __init__(self, model, **shapes):
        solution = model.solution
        cells = solution.observations.cells
        rule = {"model": model.rule.name, "rho": model.rule.rho} | shapes
        if model.rule.asymmetry is not None:
            rule.setdefault("asymmetry", model.rule.asymmetry)
        columns = [
            reference.tversky(solution.members, unit[:-1], unit[-1], **rule)
            for unit in np.eye(solution.n_features + 1)
        ]
        self.design = np.array(columns)[:, cells.first, cells.second].T
        by_person = [self.design[cells.pair[cells.source == r]] for r in range(cells.n_sources)]
        self.n_pairs = len(self.design)
        misfit = solution.family.misfit_sd * np.eye(self.n_pairs)[cells.pair]
        self.loadings = np.hstack([block_diag(*by_person), misfit])
        self.noise = solution.family.noise[cells.source]
        self.ratings = solution.observations.means

    def _moments(self, means, spreads):
        prior_mean = np.append(means, np.zeros(self.n_pairs))
        prior_covariance = np.diag(np.append(spreads, np.ones(self.n_pairs)) ** 2)
        covariance = self.loadings @ prior_covariance @ self.loadings.T + np.diag(self.noise**2)
        return prior_mean, prior_covariance, covariance

    def log_likelihood(self, means, spreads):
        """Both are (n_participants, n_parameters)."""
        prior_mean, _, covariance = self._moments(means, spreads)
        return stats.multivariate_normal.logpdf(
            self.ratings, self.loadings @ prior_mean, covariance
        )

    def effects(self, means, spreads):
        """The mean and covariance of their posterior."""
        prior_mean, prior_covariance, covariance = self._moments(means, spreads)
        gain = prior_covariance @ self.loadings.T @ np.linalg.inv(covariance)
        mean = prior_mean + gain @ (self.ratings - self.loadings @ prior_mean)
        return mean, prior_covariance - gain @ self.loadings @ prior_covariance
