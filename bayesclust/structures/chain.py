"""One independent chain: a ladder of tempered replicas, tuned in warm-up and then left alone."""

from collections import Counter
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from bayesclust.data.pair_sums import PairSums
from bayesclust.model.feature_spaces import FeatureSpace
from bayesclust.model.members import as_rows
from bayesclust.monitor import Monitor
from bayesclust.structures import moves
from bayesclust.structures.anchor import hold, log_anchor
from bayesclust.structures.library import Library
from bayesclust.structures.path import Stretch, log_evidences
from bayesclust.structures.state import Ladder, Replicas, Target, bind
from bayesclust.structures.tuning import TUNING


class Schedule(NamedTuple):
    betas: np.ndarray  # where the ladder starts
    n_draws: int
    scans_per_draw: int


class Draw(NamedTuple):
    members: np.ndarray  # bool, items × features
    parameters: np.ndarray  # the weights, then the constant
    rho: float
    sigma: float  # on the unit scale
    log_likelihood: float  # less its constant terms


class Run(NamedTuple):
    draws: list[Draw]
    swap_rates: np.ndarray
    log_evidences: np.ndarray  # by block and multiple of σ


class Chain:
    def __init__(
        self,
        pairs: PairSums,
        target: Target,
        space: FeatureSpace,
        schedule: Schedule,
        seed: np.random.SeedSequence,
    ) -> None:
        self.pairs, self.target, self.schedule = pairs, target, schedule
        self._rng = np.random.default_rng(seed)
        self._replicas = Replicas.empty(pairs, target, len(schedule.betas), self._rng)
        self._ladder = Ladder.of(schedule.betas.copy(), self._replicas, self._rng)
        self._seen: Counter[bytes] = Counter()
        self._kept, self._candidates = as_rows(space.kept, pairs.n_items), space.candidates
        self._learn()
        hold(self._kept, self._state, self._replicas, self._ladder)
        self._is_warm = False
        self.draws: list[Draw] = []
        self._stretches: list[Stretch] = []

    def _learn(self) -> None:
        self._library = Library.of(self._seen, self._candidates, self.pairs.n_items, self._rng)
        self._seen.clear()
        self._state = bind(self.pairs, self.target, self._replicas, self._ladder, self._library)

    def step(self, monitor: Monitor) -> None:
        """Move on by one draw's worth."""
        for done in range(0, self.schedule.scans_per_draw, TUNING.scans_per_call):
            if monitor.stopped:
                return
            n_scans = min(TUNING.scans_per_call, self.schedule.scans_per_draw - done)
            moves.advance(self._state, n_scans)
        monitor.advance()

    def _features(self, replica: int) -> np.ndarray:
        slots = self._replicas.order[replica, : self._replicas.n_features[replica]]
        return self._replicas.members[replica, slots]

    def _swap_rates(self, n_draws: int) -> np.ndarray:
        return self._ladder.swap_totals / (n_draws * self.schedule.scans_per_draw)

    def _look_around(self) -> None:
        for replica in range(len(self._ladder.betas)):
            self._seen.update(map(bytes, self._features(replica)))

    def _tune(self, n_draws: int) -> None:
        """Learn the library, and space the rungs so that all swaps are refused equally often."""
        self._learn()
        betas, barrier = (
            self._ladder.betas,
            np.append(0, np.cumsum(1.001 - self._swap_rates(n_draws))),
        )
        even = np.linspace(0, barrier[-1], len(betas))
        betas[1:-1] = np.exp(np.interp(even, barrier, np.log(betas)))[1:-1]
        self._ladder.swap_totals[:] = 0

    def _warm_up(self, monitor: Monitor) -> None:
        for n_draws in TUNING.warm_up_rounds:
            for _ in range(n_draws):
                self.step(monitor)
                self._look_around()
            self._tune(n_draws)
        self._is_warm = True

    def start_again(self) -> None:
        """Count the draws so far as more warm-up."""
        self._tune(len(self.draws))
        self.draws, self._stretches = [], []

    def _draw(self) -> Draw:
        replica, replicas, rho = self._ladder.replica_at[0], self._replicas, self.target.fixed_rho
        members = self._features(replica).T.astype(bool)
        return Draw(
            members,
            replicas.parameters[replica, : members.shape[1] + 1].copy(),
            float(expit(replicas.logit_rho[replica])) if np.isnan(rho) else rho,
            float(np.exp(replicas.log_sigma[replica])),
            float(self._ladder.log_likelihoods[0]),
        )

    def sample(self, n_rounds: int, monitor: Monitor) -> None:
        if not self._is_warm:
            self._warm_up(monitor)
        ladder, blocks = self._ladder, np.array_split(range(self.schedule.n_draws), TUNING.n_blocks)
        for length in [*map(len, blocks)] * n_rounds:
            ladder.bridges[:], ladder.n_empty[:] = -np.inf, 0
            for _ in range(length):
                self.step(monitor)
                if monitor.stopped:
                    return
                self.draws.append(self._draw())
                if len(self.draws) < TUNING.n_looks and len(self.draws) % 4 == 0:
                    self._look_around()
            n_visits = 2 * length * self.schedule.scans_per_draw
            model = self._kept, self.pairs, self.target, self._library
            anchor = log_anchor(*model, ladder.betas[-1], self._rng)
            stretch = Stretch(ladder.bridges.copy(), ladder.n_empty.item(), n_visits, anchor)
            self._stretches.append(stretch)

    def result(self) -> Run:
        """The rounds so far, thinned to one."""
        draws = self.draws[:: len(self.draws) // self.schedule.n_draws]
        evidences = log_evidences(self._ladder.betas, self._stretches)
        return Run(draws, self._swap_rates(len(self.draws)), evidences)

    def unfinished(self) -> Run:
        return Run(self.draws, self._swap_rates(max(len(self.draws), 1)), np.empty(0))
