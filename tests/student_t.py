"""Student's t with 4 degrees of freedom. With an entry in LIKELIHOODS, this is all it takes."""

import numpy as np
from scipy import stats

from bayesclust.model.families.base import Likelihood

FREEDOM = 4
LOG_PEAK = stats.t.logpdf(0, FREEDOM)


class StudentT(Likelihood):
    name = "student-t"
    information = (FREEDOM + 1) / (FREEDOM + 3)

    def log_density(self, z):
        return LOG_PEAK - (FREEDOM + 1) / 2 * np.log1p(z**2 / FREEDOM)

    def influence(self, z):
        return (FREEDOM + 1) / (FREEDOM + z**2)

    def noise(self, rng, shape):
        return rng.standard_t(FREEDOM, shape)

    def variable(self, pm, name, mean, scale, **options):
        return pm.StudentT(name, nu=FREEDOM, mu=mean, sigma=scale, **options)
