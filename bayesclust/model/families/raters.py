"""The Gaussian family for each participant's own ratings. For participant r and pair q,

    y_rq = similarity_rq + u_q + noise_r

where u is the misfit that everyone shares. Like σ in the pooled model, its SD and each person's
noise are taken as known: the residuals give them, with far more degrees of freedom than people do.
"""

from dataclasses import dataclass
from types import ModuleType

import numpy as np

from bayesclust.data.responses.base import Responses
from bayesclust.data.similarity import Similarity
from bayesclust.data.sources import Sources
from bayesclust.errors import InputError
from bayesclust.model.families.base import Family, Independent
from bayesclust.model.rules.base import Tensor


@dataclass(frozen=True, eq=False)
class Raters(Family[Sources]):
    """Its deviance and expansion are those at u = `misfit`. The posterior integrates u out."""

    noise: np.ndarray  # (n_participants,)
    misfit_sd: float
    misfit: np.ndarray  # (n_pairs,): the estimate of the part of u that no weights could fit

    name = "gaussian"
    subject = "ratings or sortings"

    def suits(self, responses: Responses) -> bool:
        return len(responses.participants) == len(self.noise)

    def observe(self, data: Similarity, by: str | None) -> Sources:
        return Sources.of_participants(data.responses, data.scale)

    def _precisions(self, people: Sources) -> np.ndarray:
        return self.noise[people.source] ** -2

    def _without_misfit(self, people: Sources) -> np.ndarray:
        return people.means - self.misfit[people.cells.pair]

    def deviance(self, observations: Sources, similarities: np.ndarray) -> np.ndarray:
        squares = (self._without_misfit(observations)[:, None] - similarities) ** 2
        return observations.cells.weigh_by_source(self._precisions(observations), squares)

    def null_deviance(self, observations: Sources) -> float:
        return self._precisions(observations) @ observations.centred(observations.means) ** 2

    def expand(self, observations: Sources, similarities: np.ndarray) -> Independent:
        precisions = self._precisions(observations)
        residuals = self._without_misfit(observations) - similarities
        slopes = precisions * residuals
        return Independent(observations.cells, slopes @ residuals, similarities, slopes, precisions)

    def pointwise(
        self, observations: Sources, similarities: np.ndarray, sigma: float
    ) -> np.ndarray:
        raise InputError(
            "Ratings by participant or group have no pointwise log likelihood, since everyone's "
            "ratings of a pair share its misfit, and so are not independent."
        )

    def draw(
        self,
        observations: Sources,
        similarities: np.ndarray,
        sigma: float,
        rng: np.random.Generator,
    ) -> np.ndarray:
        cells = observations.cells
        misfit = rng.normal(0, self.misfit_sd, len(cells.first))
        return rng.normal(similarities + misfit[cells.pair], self.noise[cells.source])

    def add_variable(
        self,
        pm: ModuleType,
        observations: Sources,
        similarities: Tensor,
        sigma: Tensor,
        observe: bool,
    ) -> None:
        cells = observations.cells
        pm.modelcontext(None).add_coord("rating", length=cells.size)
        misfit = pm.Data("misfit_sd", self.misfit_sd) * pm.Normal("unscaled_misfit", dims="pair")
        mean = similarities + misfit[cells.pair]
        noise = pm.Data("noise", self.noise, dims="participant")[cells.source]
        if observe:
            pm.Normal("similarity", mean, noise, observed=observations.means, dims="rating")
        else:
            pm.Deterministic("mean", mean, dims="rating")
            pm.Data("observed", observations.means, dims="rating")
            pm.Data("rater", cells.source, dims="rating")

    def dimension(self, observations: Sources) -> str:
        return "rating"

    def known_values(self) -> dict[str, tuple[list[str], np.ndarray]]:
        return {"noise": (["participant"], self.noise), "misfit_sd": ([], np.array(self.misfit_sd))}
