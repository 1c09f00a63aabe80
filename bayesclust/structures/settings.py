"""What the sampler over structures is asked to do."""

from typing import Final, Literal, NamedTuple, Self

from bayesclust.data.features import NamedLists
from bayesclust.data.similarity import Similarity
from bayesclust.model.feature_spaces import FeatureSpace, feature_space
from bayesclust.model.priors.settings import Priors

CONTRAST: Final = "contrast"
MIXED: Final = "mixed"

# What a free ρ can be weighed against: a fixed ρ, or the mixed model.
RivalRho = float | Literal["mixed"]


def rival_name(rho: RivalRho) -> str:
    if rho == MIXED:
        return "the mixed model"
    return f"ρ = {rho:g}"


class Settings(NamedTuple):
    """All that fixes the draws, but for the data. The names are those of `sample_structures`."""

    model: str  # `CONTRAST` or `MIXED`
    rho: float | None  # None if it is free, and in the mixed model
    sigma: float  # in the data's own units; where it starts, if it is inferred
    max_features: int
    priors: Priors
    draws: int
    chains: int
    effort: float
    random_seed: int
    keep: NamedLists | None = None
    candidates: NamedLists | None = None
    is_plain: bool = True  # whether σ was stated, so that the pairs count as independent

    @property
    def is_mixed(self) -> bool:
        return self.model == MIXED

    @property
    def is_rho_free(self) -> bool:
        return self.rho is None and not self.is_mixed

    @property
    def is_sigma_inferred(self) -> bool:
        return self.priors.sigma_scale is not None

    def space(self, data: Similarity) -> FeatureSpace:
        return feature_space(self.keep, self.candidates, data.labels)

    def for_rival(self, rho: RivalRho) -> Self:
        if rho == MIXED:
            return self._replace(model=MIXED, rho=None)
        return self._replace(model=CONTRAST, rho=rho)


class Execution(NamedTuple):
    """How the chains are run. It has no effect on the draws."""

    n_jobs: int | None = -1
    progressbar: bool = True
