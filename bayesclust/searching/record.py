"""What a search found."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from bayesclust.model.members import structure_key
from bayesclust.model.rules.base import Rule
from bayesclust.searching.settings import SearchSettings


class Candidate(NamedTuple):
    """A structure that the search met, and its score under the search's own criterion."""

    score: float
    rule: Rule
    members: np.ndarray  # bool, (n_items, n_features)

    @property
    def n_features(self) -> int:
        return self.members.shape[1]

    @property
    def identity(self) -> frozenset:
        return structure_key(self.rule, self.members)


@dataclass(frozen=True, eq=False)
class SearchRecord:
    settings: SearchSettings
    sigma: float | None  # the one given, or found, in the data's own units
    winner: Candidate
    runners_up: tuple[Candidate, ...]
    best_by_rho: tuple[Candidate, ...]
    best_by_size: tuple[Candidate, ...]
    n_starts: int
    n_starts_at_best: int
    interrupted: bool
    dropped_early: tuple[float, ...]  # the values of ρ that fell out of the race
    # `analyse` goes on to list the features that recur, the kept and well-supported ones first.
    listed: Candidate | None = None
    n_sure: int = 0

    def only_without_sides(self, identity: frozenset) -> bool:
        """Whether these features were kept only where each equals its complement."""
        kept = self.winner, *self.runners_up, *self.best_by_rho, *self.best_by_size
        rules = [found.rule for found in kept if found.identity == identity]
        sideless = all(rule.sideless(len(identity)).all() and not rule.free for rule in rules)
        return bool(identity and rules and sideless)
