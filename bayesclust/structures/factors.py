"""Bayes factors for ρ, averaged over structures."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from bayesclust.data.similarity import Similarity
from bayesclust.model.rules.contrast import Contrast
from bayesclust.posterior.sampling.savage_dickey import SavageDickey, inner_products
from bayesclust.structures.chain import Run
from bayesclust.structures.path import estimate
from bayesclust.structures.running import MIXED, Chains, Settings
from bayesclust.structures.tuning import TUNING


def rival_name(rho: Any) -> str:
    return "the mixed model" if rho == MIXED else f"ρ = {rho:g}"


def _by_block(runs: Sequence[Run]) -> np.ndarray:
    return np.array([run.log_evidences for run in runs])


def _shortfall(runs: Sequence[Run]) -> float:
    return float(np.nan_to_num(estimate(_by_block(runs))[1][0]) / TUNING.wanted_error) ** 2


class Rival(NamedTuple):
    log_evidences: np.ndarray  # by chain, block and multiple of σ
    is_settled: bool

    @classmethod
    def of(cls, runs: Sequence[Run]) -> Self:
        from bayesclust.posterior.sampling.diagnostics import diagnose_draws

        draws = np.array([[(x.members.shape[1], x.log_likelihood) for x in r.draws] for r in runs])
        r_hat = diagnose_draws({"size": draws[..., 0], "fit": draws[..., 1]})["r_hat"].max()
        return cls(_by_block(runs), not r_hat > TUNING.rival_r_hat)


class Estimate(NamedTuple):
    """At each multiple of σ."""

    value: Any
    error: Any
    is_settled: bool = True


class Factors:
    """A free ρ's chains, and each rival that has been run."""

    def __init__(
        self,
        data: Similarity,
        settings: Settings,
        runs: Sequence[Run],
        rivals: dict[Any, Rival],
    ) -> None:
        self.data, self.settings, self.runs, self.rivals = data, settings, runs, rivals

    def _inner_products(self) -> Iterator[np.ndarray]:
        pairs, ones = self.data.pairs.indices(), np.ones(self.data.n_pairs)
        observed, precision = self.data.values[pairs], self.data.pairs.weights()[pairs]
        for draw in (draw for run in self.runs for draw in run.draws):
            weights = np.append(draw.parameters[:-1], 0)
            low, high = (Contrast(rho).matrix(draw.members, weights)[pairs] for rho in (0, 1))
            yield inner_products(observed, low, high, ones, precision / draw.sigma**2)

    @cached_property
    def _savage_dickey(self) -> Callable[[float], tuple[float, float]]:
        rhos = np.array([[draw.rho for draw in run.draws] for run in self.runs])
        products = np.array([*self._inner_products()])
        return SavageDickey(rhos, products, self.settings.priors).log_bayes_factor

    def _evidence(self, rho: Any, n_jobs: int | None, progressbar: bool) -> Estimate:
        if rho not in self.rivals:
            chains, task = Chains(self.data, self.settings, rho, progressbar), rival_name(rho)
            runs = chains.run(f"Weighing {task}", n_jobs, _shortfall, TUNING.most_evidence_rounds)
            self.rivals[rho] = Rival.of(runs)
        return Estimate(*estimate(self.rivals[rho].log_evidences), self.rivals[rho].is_settled)

    def _free_evidence(self, n_jobs: int | None, progressbar: bool) -> Estimate:
        """By way of a likely ρ, unless the posterior's own ladder is precise enough.

        A free ρ can jump as σ grows, and a ladder that crosses the jump gives a noisy evidence.
        """
        own = _by_block(self.runs)
        if _shortfall(self.runs) <= 1:
            return Estimate(*estimate(own))
        likely = float(f"{np.median([draw.rho for run in self.runs for draw in run.draws]):.3f}")
        factor, error = self._savage_dickey(likely)
        if not error < estimate(own)[1][0]:
            return Estimate(*estimate(own))
        fixed, fixed_error, is_settled = self._evidence(likely, n_jobs, progressbar)
        changes, change_errors = estimate(own - own[..., :1])
        errors = np.sqrt(error**2 + fixed_error[0] ** 2 + change_errors**2)
        return Estimate(fixed[0] + factor + changes, errors, is_settled)

    def by_path(self, rho: Any, n_jobs: int | None, progressbar: bool) -> Estimate:
        """The log Bayes factor at each multiple of σ, and its error, from the rival's chains."""
        free, rival = (
            self._free_evidence(n_jobs, progressbar),
            self._evidence(rho, n_jobs, progressbar),
        )
        error = np.hypot(free.error, rival.error)
        return Estimate(free.value - rival.value, error, free.is_settled and rival.is_settled)

    def table(self, rhos: Sequence[Any], n_jobs: int | None, progressbar: bool) -> pd.DataFrame:
        """Where the free chains come near a value often enough, it needs no chains of its own."""
        rows, was_finished = [], self.runs[0].log_evidences.size > 0
        for rho in rhos:
            value, error = (np.nan, np.nan) if rho == MIXED else self._savage_dickey(rho)
            row = value, error, False, True
            if was_finished and not error <= TUNING.wanted_error:
                path = self.by_path(rho, n_jobs, progressbar)
                row = path.value[0], path.error[0], False, path.is_settled
            rows.append(row)
        columns = ["log_bayes_factor", "error", "is_lower_bound", "settled"]
        return pd.DataFrame(rows, index=pd.Index(rhos, name="rho"), columns=columns)
