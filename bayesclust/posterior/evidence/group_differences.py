"""The Bayes factor for groups having different mean weights, against their having the same.

The hierarchical model gives each group independent means, and so expects large differences in every
feature. Its evidence loses to that of equal means unless the data have them (Lindley's paradox). So
this test has an alternative of its own: the groups' means scatter around common ones, by an unknown
SD, either in all the features or, as likely, in just one.

Each person's likelihood is taken as Gaussian in their weights, which is exact for ratings. The
shapes are held at the fit's, and the SDs between people at their posterior's. All else integrates
out in closed form. Groups have constants of their own under both hypotheses.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp

from bayesclust.model.priors.hierarchy import Hierarchy, times
from bayesclust.posterior.evidence.tuning import TUNING
from bayesclust.posterior.nuts import Chains


class Likelihoods(NamedTuple):
    """For each of n units, exp(pull · w − w · information · w / 2). `log_factor` is for all."""

    information: np.ndarray  # (n, n_free, n_free)
    pulls: np.ndarray  # (n, n_free)
    log_factor: float = 0.0

    def of_means(self, sds: np.ndarray, parent: np.ndarray) -> "Likelihoods":
        """Those of the parents' means, around which the units are normal.

        `sds` is (n_free,) or (n, n_free). `parent` is (n,), and numbers the parents from 0.
        """
        scaled = self.information * sds[..., None]
        precisions = np.eye(self.pulls.shape[1]) + scaled * sds[..., None, :]
        covariances = np.linalg.inv(precisions)
        shifts = times(covariances, sds * self.pulls)
        information = self.information - scaled.mT @ covariances @ scaled
        pulls = self.pulls - times(scaled.mT, shifts)
        gain = np.vdot(shifts, sds * self.pulls) - np.linalg.slogdet(precisions)[1].sum()

        belongs = parent == np.arange(parent.max() + 1)[:, None]
        summed = np.tensordot(belongs, information, 1)
        return Likelihoods(summed, belongs @ pulls, self.log_factor + gain / 2)


def groups_log_bayes_factor(prior: Hierarchy, chains: Chains) -> float:
    """`chains` are those of the hierarchical model."""
    spreads = prior.population(chains.unknowns[..., : prior.n_unknowns])[:, :, 1]
    return log_factor_given_spreads(prior, np.sqrt(np.mean(spreads**2, axis=(0, 1))))


def log_factor_given_spreads(prior: Hierarchy, spreads: np.ndarray) -> float:
    """`spreads` is (n_groups, n_free): the SDs between people."""
    n_features = prior.people.n_features
    if not n_features:
        return 0.0
    groups = Likelihoods(prior.quadratics.information, prior.quadratics.pulls)
    if not prior.groups.are_lone:
        groups = groups.of_means(spreads[prior.groups.of_person], prior.groups.of_person)
    scales = prior.scales[0, 0]
    one_parent = np.zeros(len(groups.pulls), dtype=int)

    def log_evidence(shares: np.ndarray) -> float:
        """Where groups scatter by these shares, (n_features,), of the scale of a weight's prior."""
        sds = scales * np.pad(shares, (0, len(scales) - n_features), constant_values=1)
        common = groups.of_means(sds, one_parent)
        return common.of_means(scales, one_parent[:1]).log_factor

    patterns = np.vstack([np.ones(n_features), np.eye(n_features)])
    probabilities = np.append(1, np.full(n_features, 1 / n_features)) / 2
    log_evidences = [
        [log_evidence(share * pattern) for pattern in patterns] for share in TUNING.group_scatters
    ]
    different = logsumexp(log_evidences, b=probabilities / len(TUNING.group_scatters))
    return float(different - log_evidence(np.zeros(n_features)))
