"""The climber for a fit by participant or group.

A feature that matters to anyone has a positive weight in the pooled data, where there is far less
noise. So the pooled moves propose the structures, and each source's own pairs polish and judge them.
"""

from typing import Any

import numpy as np

from bayesclust.selection.linear import moves, sources
from bayesclust.selection.linear.climber import Climber
from bayesclust.selection.linear.state import Objective, bind
from bayesclust.selection.linear.tuning import TUNING


class SourceClimber(Climber):
    def _prepare(self, objective: Objective) -> None:
        free_misfit = objective._replace(per_sse=0.0)
        self._charges = bind(self.plan.sums, free_misfit, self._structure, self._space)
        self._polished: dict[frozenset, Any] = {}

    def _improve(self, tabu_steps: int) -> float:
        if not tabu_steps:
            if self._random.random() < TUNING.pooled_polishes:
                moves.polish(self._state, 0)
            return self._polish_by_source()
        direct, before = self._polish_by_source(), self._own_rows()
        moves.polish(self._state, tabu_steps)
        if (score := self._polish_by_source()) <= direct:
            return score
        moves.load(self._state, *before)
        return self._polish_by_source()

    def _key(self) -> frozenset:
        patterns, kinds = self._own_rows()
        return frozenset(zip(map(bytes, patterns), kinds.tolist(), strict=True))

    def _polish_by_source(self) -> float:
        """Kicks keep landing on the same structures, and where those lead is remembered."""
        space, rows = self._space, self._size + 1
        if len(key := self._key()) < self._size:
            return np.inf  # a feature is there twice
        if key in self._polished:
            score, own, *results = self._polished[key]
            moves.load(self._state, *own)
            space.scores_without[:rows], space.parameters[:rows] = results
            return score
        systems = sources.Systems.of(self.plan.n_sources, rows, self.plan.pairs.n_items)
        score = sources.polish(self._state, self._charges, self.plan.source_sums, systems)
        if score < np.inf:
            results = space.scores_without[:rows].copy(), space.parameters[:rows].copy()
            self._polished[key] = self._polished[self._key()] = score, self._own_rows(), *results
        return score
