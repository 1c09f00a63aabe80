"""Weighted least squares with weights for each participant or group.

The pooled moves propose structures, since the means have far less noise, and each source's own
pairs polish and judge them. A feature that few use is faint there, so new ones also come from the
camps into which the sources fall.
"""

from typing import NamedTuple

import numpy as np

from bayesclust.data.sources import Sources
from bayesclust.model.criteria import Criterion
from bayesclust.model.rules.base import Rule
from bayesclust.searching.compiled import moves, sources
from bayesclust.searching.compiled.state import Structure, Workspace, bind
from bayesclust.searching.compiled.sums import PairSums
from bayesclust.searching.goal import Goal
from bayesclust.searching.surfaces.pooled import PooledSurface, Rows, is_quadratic
from bayesclust.searching.surfaces.tuning import TUNING


class Polished(NamedTuple):
    score: float
    rows: Rows
    scores_without: np.ndarray
    parameters: np.ndarray


class SourceSurface(PooledSurface):
    @classmethod
    def suits(cls, goal: Goal, rule: Rule) -> bool:
        observations = goal.observations
        if not isinstance(observations, Sources) or observations.ordered:
            return False
        return is_quadratic(goal, rule) and not goal.space.candidates

    @classmethod
    def is_exact(cls, goal: Goal, rule: Rule) -> bool:
        return goal.sums.sources.shares.size > 0

    def _criterion(self) -> Criterion:
        """Each source is charged for its share of the pooled G."""
        observations = self.goal.observations
        assert isinstance(observations, Sources)
        per_sse, per_parameter, per_log_det, per_structure_nat = self.goal.criterion
        n_sources = len(observations.names)
        multiple = observations.pairs.mean_count / observations.mean_count
        log_shares = np.log(multiple * observations.shares).sum()
        per_parameter = float(n_sources * per_parameter + per_log_det * log_shares)
        return Criterion(
            multiple * per_sse, per_parameter, n_sources * per_log_det, per_structure_nat
        )

    def _prepare(self) -> None:
        free_misfit = self._objective._replace(per_sse=0.0)
        self._charges = bind(self.goal.sums.pairs, free_misfit, self._structure, self._workspace)
        self._kick_camp: PairSums | None = None  # whose features the pooled moves would undo
        # Greedy growth gives every start the majority's features, so each begins in one camp.
        self._first_camp = self._any_camp()
        self._n_from_first = self.random.randrange(TUNING.most_from_one_camp + 1)
        self._polished: dict[frozenset, Polished] = {}

    def _any_camp(self) -> PairSums:
        return self.random.choice(self.goal.sums.camps)

    def _add_from(self, camp: PairSums, kind: int) -> bool:
        structure, _ = Structure.constant_only(camp, self.size + 1)
        seed = np.random.SeedSequence(self.random.getrandbits(64))
        state = bind(camp, self._objective, structure, Workspace.of(structure, seed, self.stop))
        moves.load(state, *self._rows())
        if not moves.add_feature(state, kind, TUNING.seeds_per_feature):
            return False
        return moves.append(self._state, structure.members[structure.n_rows.item() - 1], kind)

    def _add(self) -> bool:
        """All that one kick adds comes from one camp, as such features often pay only together."""
        if self._kick_camp is None and self.random.random() < TUNING.camp_share:
            self._kick_camp = self._any_camp()
        if self._kick_camp is None:
            return super()._add()
        return self._add_from(self._kick_camp, self._any_kind())

    def _anneal(self, matrix: np.ndarray, unit: float) -> None:
        if self._kick_camp is None:
            super()._anneal(matrix, unit)

    def _add_best(self, kinds: list[int]) -> bool:
        before = self.save()
        camps = [self.goal.sums.pairs, self._any_camp()]
        if self._n_others < self._n_from_first:
            camps = [self._first_camp]
        results: list[tuple[float, int, np.ndarray]] = []
        for camp in camps:
            for kind in kinds:
                if self._add_from(camp, kind):
                    results.append((self._polish_by_source(), len(results), self.save()))
                    self._bytes[:] = before
        if results:
            self._bytes[:] = min(results)[-1]
        return bool(results)

    def _improve(self, tabu_steps: int) -> float:
        if not tabu_steps:
            if self._kick_camp is None and self.random.random() < TUNING.pooled_polishes:
                moves.polish(self._state, 0)
            self._kick_camp = None
            return self._polish_by_source()
        direct = self._polish_by_source()
        before = self._rows()
        moves.polish(self._state, tabu_steps)
        score = self._polish_by_source()
        if score <= direct:
            return score
        moves.load(self._state, *before)
        return self._polish_by_source()

    def _key(self) -> frozenset:
        patterns, kinds = self._rows()
        return frozenset(zip(map(bytes, patterns), kinds.tolist(), strict=True))

    def _polish_by_source(self) -> float:
        """Kicks keep landing on the same structures, and where those lead is remembered."""
        key = self._key()
        if len(key) < self.size:
            return np.inf  # a feature is there twice
        n_rows = self.size + 1
        scores_without = self._workspace.scores_without[:n_rows]
        parameters = self._workspace.parameters[:n_rows]
        known = self._polished.get(key)
        if known is not None:
            moves.load(self._state, *known.rows)
            scores_without[:] = known.scores_without
            parameters[:] = known.parameters
            return known.score
        n_sources = len(self.goal.observations.names)
        systems = sources.Systems.of(n_sources, n_rows, self._pairs.n_items)
        score = sources.polish(self._state, self._charges, self.goal.sums.sources, systems)
        if score < np.inf:
            polished = Polished(score, self._rows(), scores_without.copy(), parameters.copy())
            self._polished[key] = polished
            self._polished[self._key()] = polished
        return score
