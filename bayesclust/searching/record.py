"""What a search was asked, and what else it found."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from bayesclust.model.rules.base import Rule


@dataclass(frozen=True)
class SearchSettings:
    """The arguments that repeat a search: ``search(data, **dataclasses.asdict(settings))``."""

    model: str
    sigma: Any  # a number in the data's own units, "auto", or None for choices
    rho: Any  # a tuple of values, "free", or None in a model without it
    asymmetry: float | str | None
    criterion: str
    structure_cost: bool
    n_features: int | None
    max_features: Any  # None only until the search has found how much room it needs
    effort: float
    random_seed: int
    likelihood: str = "gaussian"
    by: str | None = None
    keep: dict[str, list[str]] | None = field(default=None, hash=False)
    candidates: dict[str, list[str]] | None = field(default=None, hash=False, repr=False)


class Candidate(NamedTuple):
    """A structure that the search met, and its score under the search's own criterion."""

    score: float
    rule: Rule
    members: np.ndarray  # bool, items × features

    @property
    def identity(self) -> frozenset:
        return self.rule.identity(self.members)


@dataclass(frozen=True, eq=False)
class SearchRecord:
    settings: SearchSettings
    sigma: Any  # the one given, or found; None for choices
    winner: Candidate
    runners_up: tuple[Candidate, ...]
    best_by_rho: tuple[Candidate, ...]
    best_by_size: tuple[Candidate, ...]
    n_starts: int
    n_starts_at_best: int
    interrupted: bool
    dropped_early: tuple[float, ...]  # the values of ρ that fell out of the race

    def only_without_sides(self, identity: frozenset) -> bool:
        """Whether these features were kept only where each equals its complement."""
        kept = self.winner, *self.runners_up, *self.best_by_rho, *self.best_by_size
        rules = [found.rule for found in kept if found.identity == identity]
        sideless = all(rule.sideless(len(identity)).all() and not rule.free for rule in rules)
        return bool(identity and rules and sideless)
