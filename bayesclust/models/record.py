"""What a search was asked, and what else it found."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from bayesclust.models.features import identity


@dataclass(frozen=True)
class SearchSettings:
    """The arguments that repeat a search: ``search(data, **dataclasses.asdict(settings))``."""

    sigma: float
    rho: tuple[float, ...] | Literal["free"]
    criterion: str
    structure_cost: bool
    n_features: int | None
    max_features: int
    effort: float
    random_seed: int


class Candidate(NamedTuple):
    """A structure that the search met, and its score under the search's own criterion."""

    score: float
    rho: float
    members: np.ndarray  # bool, items × features


@dataclass(frozen=True, eq=False)
class SearchRecord:
    settings: SearchSettings
    winner: Candidate
    runners_up: tuple[Candidate, ...]
    best_by_rho: tuple[Candidate, ...]
    best_by_size: tuple[Candidate, ...]
    n_starts: int
    n_starts_at_best: int
    interrupted: bool

    def only_at_zero(self, members: np.ndarray) -> bool:
        """Whether these features, if there are any, were kept for ρ = 0 and for no other ρ."""
        kept = self.winner, *self.runners_up, *self.best_by_rho, *self.best_by_size
        rhos = {found.rho for found in kept if identity(found.members) == identity(members)}
        return rhos == {0} and self.settings.rho != "free" and bool(members.size)
