"""The climber for a fit by participant or group.

The pooled moves propose structures, since the means have far less noise, and each source's own
pairs polish and judge them. A feature that few use is faint there, so new ones also come from the
camps into which the sources fall.
"""

from typing import Any

import numpy as np

from bayesclust.data.pair_sums import PairSums
from bayesclust.searching.compiled import moves, sources
from bayesclust.searching.compiled.climber import Climber
from bayesclust.searching.compiled.state import Objective, Structure, Workspace, bind
from bayesclust.searching.compiled.tuning import TUNING


class SourceClimber(Climber):
    def _prepare(self, objective: Objective) -> None:
        free_misfit = objective._replace(per_sse=0.0)
        self._charges = bind(self.plan.sums, free_misfit, self._structure, self._space)
        self._objective = objective
        self._kick_camp: PairSums | None = None  # whose features the pooled moves would undo
        # Greedy growth gives every start the majority's features, so each begins in one camp.
        self._first_camp = self._random.choice(self.plan.camps)
        self._n_from_first = self._random.randrange(TUNING.most_from_one_camp + 1)
        self._polished: dict[frozenset, Any] = {}

    def _add_from(self, camp: PairSums, kind: int) -> bool:
        structure, _ = Structure.constant_only(camp, self._size + 1)
        seed = np.random.SeedSequence(self._random.getrandbits(64))
        state = bind(
            camp, self._objective, structure, Workspace.of(structure, seed, self._space.stop)
        )
        moves.load(state, *self._own_rows())
        if not moves.add_feature(state, kind, TUNING.seeds_per_feature):
            return False
        return moves.append(self._state, structure.members[structure.n_rows.item() - 1], kind)

    def _add(self) -> bool:
        """All that one kick adds comes from one camp, as such features often pay only together."""
        if self._kick_camp is None and self._random.random() < TUNING.camp_share:
            self._kick_camp = self._random.choice(self.plan.camps)
        if self._kick_camp is None:
            return super()._add()
        return self._add_from(self._kick_camp, self._any_kind())

    def _anneal(self, matrix: np.ndarray, unit: float) -> float:
        return 0.0 if self._kick_camp else super()._anneal(matrix, unit)

    def _add_best(self, kinds: list[int]) -> bool:
        before = self._bytes.copy()
        results: list[tuple[float, int, np.ndarray]] = []
        camps = [self.plan.sums, self._random.choice(self.plan.camps)]
        for camp in [self._first_camp] if self._n_others < self._n_from_first else camps:
            for kind in kinds:
                if self._add_from(camp, kind):
                    results.append((self._polish_by_source(), len(results), self._bytes.copy()))
                    self._bytes[:] = before
        if results:
            self._bytes[:] = min(results)[-1]
        return bool(results)

    def _improve(self, tabu_steps: int) -> float:
        if not tabu_steps:
            if not self._kick_camp and self._random.random() < TUNING.pooled_polishes:
                moves.polish(self._state, 0)
            self._kick_camp = None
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
