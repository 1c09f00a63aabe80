"""One independent chain: a ladder of tempered replicas, tuned in warm-up and then left alone."""

from collections import Counter
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.special import expit

from bayesclust.model.feature_spaces import FeatureSpace
from bayesclust.model.members import as_rows
from bayesclust.monitor import Monitor
from bayesclust.searching.compiled.sums import PairSums
from bayesclust.structures import moves
from bayesclust.structures.anchor import hold, log_anchor
from bayesclust.structures.draws import KINDS, Draw, Run
from bayesclust.structures.library import Library
from bayesclust.structures.path import Stretch, log_evidences
from bayesclust.structures.state import Ladder, Replicas, State, bind
from bayesclust.structures.target import Target
from bayesclust.structures.tuning import TUNING

Part = TypeVar("Part", Target, Replicas, Ladder, Library)


class Schedule(NamedTuple):
    betas: np.ndarray  # (n_rungs,): where the ladder starts
    n_draws: int  # in a round
    scans_per_draw: int


def _writable(part: Part) -> Part:
    """The same, with a plain copy of each array."""
    fields = part._asdict()
    for name, field in fields.items():
        if isinstance(field, np.ndarray):
            fields[name] = np.array(field)
    return type(part)(**fields)


class Chain:
    """It holds all its randomness and no compiled object, so it can go on in any process."""

    _library: Library

    def __init__(
        self,
        pairs: PairSums,
        target: Target,
        space: FeatureSpace,
        schedule: Schedule,
        seed: np.random.SeedSequence,
    ) -> None:
        self._pairs = pairs
        self._target = target
        self._schedule = schedule
        self._kept = as_rows(space.kept, pairs.n_items)
        self._candidates = list(space.candidates)

        self._rng = np.random.default_rng(seed)
        self._replicas = Replicas.empty(pairs, target, len(schedule.betas), self._rng)
        self._ladder = Ladder.of(schedule.betas, self._replicas, self._rng)
        self._seen: Counter[bytes] = Counter()
        self._learn_library()
        hold(self._kept, self._bind(), self._replicas, self._ladder)

        self._is_warm = False
        self._draws: list[Draw] = []
        self._stretches: list[Stretch] = []

    def __setstate__(self, attributes: dict[str, object]) -> None:
        # Arrays may arrive read-only. Numba could not write to them, and would compile again.
        self.__dict__.update(attributes)
        self._target = _writable(self._target)
        self._replicas = _writable(self._replicas)
        self._ladder = _writable(self._ladder)
        self._library = _writable(self._library)

    def compile(self) -> None:
        """Make one scan, so that Numba loads or compiles the kernels."""
        moves.advance(self._bind(), 1)

    def sample(self, n_rounds: int, monitor: Monitor) -> "Chain":
        """Add so many rounds of draws. It returns itself, which in another process is a copy."""
        if not self._is_warm:
            self._warm_up(monitor)
        blocks = np.array_split(range(self._schedule.n_draws), TUNING.n_blocks)
        for _ in range(n_rounds):
            for block in blocks:
                self._sample_stretch(len(block), monitor)
                if monitor.stopped:
                    return self
        return self

    def start_again(self) -> None:
        """Count the draws so far as more warm-up."""
        self._tune(len(self._draws))
        self._draws = []
        self._stretches = []

    def result(self) -> Run:
        """The rounds so far, thinned to one."""
        n_rounds = len(self._draws) // self._schedule.n_draws
        return Run(
            draws=self._draws[::n_rounds],
            swap_rates=self._swap_rates(len(self._draws)),
            log_evidences=log_evidences(self._ladder.betas, self._stretches),
        )

    def unfinished(self) -> Run:
        """The draws that were made before Ctrl-C."""
        swap_rates = self._swap_rates(max(len(self._draws), 1))
        return Run(self._draws, swap_rates, log_evidences=np.empty(0))

    def _bind(self) -> State:
        return bind(self._pairs, self._target, self._replicas, self._ladder, self._library)

    def _step(self, state: State, monitor: Monitor) -> None:
        """Move on by one draw's worth."""
        n_scans = self._schedule.scans_per_draw
        for n_done in range(0, n_scans, TUNING.scans_per_call):
            if monitor.stopped:
                return
            moves.advance(state, min(TUNING.scans_per_call, n_scans - n_done))
        monitor.advance()

    def _swap_rates(self, n_draws: int) -> np.ndarray:
        return self._ladder.swap_totals / (n_draws * self._schedule.scans_per_draw)

    # Warm-up

    def _warm_up(self, monitor: Monitor) -> None:
        for n_draws in TUNING.warm_up_rounds:
            state = self._bind()  # with the latest library
            for _ in range(n_draws):
                self._step(state, monitor)
                self._count_features()
            self._tune(n_draws)
        self._is_warm = True

    def _count_features(self) -> None:
        for replica in range(len(self._ladder.betas)):
            slots = self._replicas.slots_in_use(replica)
            self._seen.update(map(bytes, self._replicas.members[replica, slots]))

    def _learn_library(self) -> None:
        self._library = Library.of(self._seen, self._candidates, self._pairs.n_items, self._rng)
        self._seen.clear()

    def _tune(self, n_draws: int) -> None:
        """Learn the library, and space the rungs so that all swaps are refused equally often."""
        self._learn_library()
        betas = self._ladder.betas
        refusals = 1.001 - self._swap_rates(n_draws)  # above 0, so that the barrier always rises
        barrier = np.append(0, np.cumsum(refusals))
        even_steps = np.linspace(0, barrier[-1], len(betas))
        betas[1:-1] = np.exp(np.interp(even_steps, barrier, np.log(betas)))[1:-1]
        self._ladder.swap_totals[:] = 0

    # Draws

    def _sample_stretch(self, n_draws: int, monitor: Monitor) -> None:
        """Add so many draws, and what the ladder says about the evidence meanwhile."""
        ladder = self._ladder
        ladder.bridges[:] = -np.inf
        ladder.n_empty[:] = 0
        state = self._bind()
        for _ in range(n_draws):
            self._step(state, monitor)
            if monitor.stopped:
                return
            self._draws.append(self._coldest())
            n_made = len(self._draws)
            if n_made < TUNING.n_looks and n_made % TUNING.draws_per_look == 0:
                self._count_features()  # in case the chain starts again

        anchor = log_anchor(
            self._kept, self._pairs, self._target, self._library, ladder.betas[-1], self._rng
        )
        stretch = Stretch(
            bridges=ladder.bridges.copy(),
            n_empty=ladder.n_empty.item(),
            n_visits=2 * n_draws * self._schedule.scans_per_draw,
            log_anchor=anchor,
        )
        self._stretches.append(stretch)

    def _coldest(self) -> Draw:
        """The structure at β = 1, which is a draw from the posterior."""
        replicas = self._replicas
        replica = self._ladder.replica_at[0]
        slots = replicas.slots_in_use(replica)
        rho = None
        kinds = None
        if self._target.is_mixed:
            kinds = tuple(KINDS[code] for code in replicas.kinds[replica, slots])
        elif np.isnan(self._target.fixed_rho):
            rho = float(expit(replicas.logit_rho[replica]))
        else:
            rho = self._target.fixed_rho
        return Draw(
            members=replicas.members[replica, slots].T.astype(bool),
            parameters=replicas.parameters[replica, : len(slots) + 1].copy(),
            rho=rho,
            sigma=float(np.exp(replicas.log_sigma[replica])),
            log_likelihood=float(self._ladder.log_likelihoods[0]),
            kinds=kinds,
        )
