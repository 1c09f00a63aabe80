"""The structures that a search keeps."""

from collections.abc import Iterable

import numpy as np

from bayesclust.searching.record import Candidate
from bayesclust.searching.tuning import TUNING


class Archive:
    """The best distinct structures seen, the best of each size, and the best at each ρ."""

    def __init__(self, candidates: Iterable[Candidate] = ()) -> None:
        self.by_size: dict[int, Candidate] = {}
        self.by_rho: dict[float, Candidate] = {}
        self._leaders: dict[frozenset, Candidate] = {}
        self._entry_score = np.inf
        for candidate in candidates:
            self.offer(candidate)

    def might_keep(self, score: float, rho: float, size: int) -> bool:
        """A quick test, to spare building candidates that `offer` would turn down."""
        rivals = self.by_size.get(size), self.by_rho.get(rho)
        return score < self._entry_score or any(
            not rival or score < rival.score for rival in rivals
        )

    def offer(self, candidate: Candidate, *, may_win: bool = True) -> None:
        """Keep the candidate if it is good enough. If it may not win, only its size counts it."""
        score = candidate.score
        rho = candidate.rule.rho
        size = candidate.n_features
        if score == np.inf:  # such as a structure with as many parameters as there are pairs
            return
        if size not in self.by_size or score < self.by_size[size].score:
            self.by_size[size] = candidate
        if not may_win:
            return
        if rho not in self.by_rho or score < self.by_rho[rho].score:
            self.by_rho[rho] = candidate
        if score < self._entry_score:
            key = candidate.identity
            if key not in self._leaders or score < self._leaders[key].score:
                self._leaders[key] = candidate
            if len(self._leaders) > TUNING.n_runners_up + 1:
                worst = max(self._leaders, key=lambda key: self._leaders[key].score)
                self._entry_score = self._leaders.pop(worst).score

    def absorb(self, other: "Archive") -> None:
        for candidate in [*other.by_rho.values(), *other.ranking()]:
            self.offer(candidate)
        for candidate in other.by_size.values():
            self.offer(candidate, may_win=False)

    def ranking(self) -> list[Candidate]:
        """The distinct structures, best first, each at the ρ that suits it best."""
        return sorted(self._leaders.values(), key=lambda candidate: candidate.score)

    def leaders(self) -> list[Candidate]:
        """The ranking or, until growth has reached a fixed size, the largest structure."""
        return self.ranking() or [self.by_size[size] for size in sorted(self.by_size)[-1:]]

    def __contains__(self, key: frozenset) -> bool:
        return key in self._leaders
