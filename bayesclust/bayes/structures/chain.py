"""One independent chain: a ladder of tempered replicas, tuned in warm-up and then left alone."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit

from bayesclust.bayes.structures import moves
from bayesclust.bayes.structures.library import Library
from bayesclust.bayes.structures.state import Ladder, Replicas, Target, bind
from bayesclust.bayes.structures.tuning import TUNING
from bayesclust.data.pair_sums import PairSums
from bayesclust.monitor import Monitor


class Schedule(NamedTuple):
    betas: np.ndarray  # where the ladder starts
    n_draws: int
    scans_per_draw: int
    moves_per_visit: int


class Draw(NamedTuple):
    members: np.ndarray  # bool, items × features
    parameters: np.ndarray  # the weights, then the constant
    rho: float
    sigma: float  # on the unit scale
    log_likelihood: float  # less its constant terms


class Run(NamedTuple):
    draws: list[Draw]
    swap_rates: np.ndarray


class Chain:
    def __init__(
        self, pairs: PairSums, target: Target, schedule: Schedule, seed: np.random.SeedSequence
    ) -> None:
        self.pairs, self.target, self.schedule = pairs, target, schedule
        self._rng = np.random.default_rng(seed)
        self._replicas = Replicas.empty(pairs, target, len(schedule.betas), self._rng)
        self._ladder = Ladder.of(schedule.betas.copy(), self._replicas, self._rng)
        self._learn(Counter())

    def _learn(self, seen: Counter[bytes]) -> None:
        library = Library.of(seen, len(self.pairs.degrees), self._rng)
        self._state = bind(self.pairs, self.target, self._replicas, self._ladder, library)

    def step(self, monitor: Monitor) -> None:
        """Move on by one draw's worth."""
        for done in range(0, self.schedule.scans_per_draw, TUNING.scans_per_call):
            if monitor.stopped:
                return
            n_scans = min(TUNING.scans_per_call, self.schedule.scans_per_draw - done)
            moves.advance(self._state, n_scans, self.schedule.moves_per_visit)
        monitor.advance()

    def _features(self, replica: int) -> np.ndarray:
        slots = self._replicas.order[replica, : self._replicas.n_features[replica]]
        return self._replicas.members[replica, slots]

    def _take_swap_rates(self, n_draws: int) -> np.ndarray:
        rates = self._ladder.swap_totals / (n_draws * self.schedule.scans_per_draw)
        self._ladder.swap_totals[:] = 0
        return rates

    def warm_up(self, monitor: Monitor) -> None:
        betas, n_rungs = self._ladder.betas, len(self._ladder.betas)
        for n_draws in TUNING.warm_up_rounds:
            seen: Counter[bytes] = Counter()
            for _ in range(n_draws):
                self.step(monitor)
                for replica in range(n_rungs):
                    seen.update(map(bytes, self._features(replica)))
            self._learn(seen)
            # Space the rungs so that all swaps are refused equally often.
            barrier = np.append(0, np.cumsum(1.001 - self._take_swap_rates(n_draws)))
            even = np.linspace(0, barrier[-1], n_rungs)
            betas[:] = np.exp(np.interp(even, barrier, np.log(betas)))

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

    def sample(self, monitor: Monitor) -> Run:
        draws = []
        for _ in range(self.schedule.n_draws):
            self.step(monitor)
            if monitor.stopped:
                break
            draws.append(self._draw())
        return Run(draws, self._take_swap_rates(max(len(draws), 1)))


def run_chain(
    pairs: PairSums, target: Target, schedule: Schedule, seed: Any, monitor: Monitor
) -> Run:
    chain = Chain(pairs, target, schedule, seed)
    chain.warm_up(monitor)
    return chain.sample(monitor)
