"""Bayes factors for ρ, averaged over structures."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from bayesclust.posterior.savage_dickey import SavageDickey, inner_products
from bayesclust.structures.draws import Run
from bayesclust.structures.mixing import diagnose
from bayesclust.structures.path import Estimate, estimate
from bayesclust.structures.people import likelihood_ratios
from bayesclust.structures.running import Chains
from bayesclust.structures.sample import Sample, by_chain
from bayesclust.structures.settings import MIXED, Execution, RivalRho, rival_name
from bayesclust.structures.tuning import TUNING


def _by_block(runs: Sequence[Run]) -> np.ndarray:
    """The log evidences, as (n_chains, n_blocks, n_sigma_multiples)."""
    return np.array([run.log_evidences for run in runs])


def _shortfall(runs: Sequence[Run]) -> float:
    """How many times as long the chains should be, for an evidence that is precise enough."""
    error = np.nan_to_num(estimate(_by_block(runs)).error[0])
    return float(error / TUNING.wanted_error) ** 2


class Rival(NamedTuple):
    """What is kept of a rival's chains."""

    log_evidences: np.ndarray  # (n_chains, n_blocks, n_sigma_multiples)
    is_settled: bool

    @classmethod
    def of(cls, runs: Sequence[Run]) -> Self:
        scalars = {name: by_chain(runs, name) for name in ("n_features", "log_likelihood")}
        disagree = diagnose(scalars)["r_hat"].max() > TUNING.rival_r_hat
        return cls(_by_block(runs), is_settled=not disagree)


class Factors:
    """Weighs a sample with ρ free against its rivals. Each is run once, and kept in `rivals`."""

    def __init__(self, sample: Sample, rivals: dict[RivalRho, Rival]) -> None:
        self._sample = sample
        self.rivals = rivals

    @property
    def allows_for_people(self) -> bool:
        return self._sample.spreads.rho > 0

    def table(self, rhos: Sequence[RivalRho], execution: Execution) -> pd.DataFrame:
        """A row for each rival: `log_bayes_factor`, its `error`, and whether it is `settled`."""
        return pd.DataFrame(
            [self._row(rho, execution) for rho in rhos],
            index=pd.Index(rhos, name="rho"),
            columns=["log_bayes_factor", "error", "settled"],
        )

    def by_path(self, rho: RivalRho, execution: Execution) -> Estimate:
        """The log Bayes factor at each multiple of σ, from the rival's own chains."""
        free = self._free_evidence(execution)
        rival = self._rival_evidence(rho, execution)
        return Estimate(
            value=free.value - rival.value,
            error=np.hypot(free.error, rival.error),
            is_settled=free.is_settled and rival.is_settled,
        )

    def _row(self, rho: RivalRho, execution: Execution) -> tuple[float, float, bool]:
        """The population may have a value of ρ that these participants' mean does not."""
        from bayesclust.stacks import az

        sample = self._sample
        if rho == MIXED or not self.allows_for_people:
            return self._row_for_these_people(rho, execution)
        draws = sample.scalars["rho"]
        ratios = likelihood_ratios(draws, rho, sample.spreads.rho, sample.settings.priors)
        ratios = ratios.clip(1e-150)
        value = -np.log(ratios.mean())
        error = az.mcse(ratios / ratios.mean(), method="mean").item() if np.ptp(ratios) else 0.0
        if ratios.sum() ** 2 / (ratios**2).sum() >= TUNING.fewest_near:
            return value, error, True
        # Each misses some of the ways in which that value could give these data.
        return min((value, error, True), self._row_for_these_people(rho, execution))

    def _row_for_these_people(
        self, rho: RivalRho, execution: Execution
    ) -> tuple[float, float, bool]:
        """Where the free chains come near a value often enough, it needs no chains of its own."""
        if rho == MIXED:  # it is not nested in the free model
            value = error = np.nan
        else:
            value, error = self._savage_dickey.log_bayes_factor(rho)
        if error <= TUNING.wanted_error or self._sample.interrupted:
            return value, error, True
        path = self.by_path(rho, execution)
        return path.value[0], path.error[0], path.is_settled

    @cached_property
    def _savage_dickey(self) -> SavageDickey:
        sample = self._sample
        pairs = sample.data.pairs.indices()
        observed = sample.data.values[pairs]
        pair_weights = sample.data.pairs.weights()[pairs]
        ones = np.ones(len(observed))
        products = []
        for draw in sample.draws:
            without_constant = draw._replace(parameters=np.append(draw.weights, 0))
            distinctive = without_constant._replace(rho=0).predict()[pairs]
            common = without_constant._replace(rho=1).predict()[pairs]
            precision = pair_weights / draw.sigma**2
            products.append(inner_products(observed, distinctive, common, ones, precision))
        return SavageDickey(sample.scalars["rho"], np.array(products), sample.settings.priors)

    def _rival_evidence(self, rho: RivalRho, execution: Execution) -> Estimate:
        if rho not in self.rivals:
            chains = Chains(self._sample.data, self._sample.settings.for_rival(rho), execution)
            title = f"Weighing {rival_name(rho)}"
            self.rivals[rho] = Rival.of(chains.run(title, _shortfall, TUNING.most_evidence_rounds))
        rival = self.rivals[rho]
        return estimate(rival.log_evidences, rival.is_settled)

    def _free_evidence(self, execution: Execution) -> Estimate:
        """By way of a likely ρ, unless the sample's own ladder is precise enough.

        A free ρ can jump as σ grows, and a ladder that crosses the jump gives a noisy evidence.
        """
        by_block = _by_block(self._sample.runs)
        direct = estimate(by_block)
        if _shortfall(self._sample.runs) <= 1:
            return direct
        likely_rho = round(float(np.median(self._sample.scalars["rho"])), 3)
        factor, factor_error = self._savage_dickey.log_bayes_factor(likely_rho)
        if not factor_error < direct.error[0]:  # NaN is no better
            return direct
        fixed = self._rival_evidence(likely_rho, execution)
        change_with_sigma = estimate(by_block - by_block[..., :1])
        return Estimate(
            value=fixed.value[0] + factor + change_with_sigma.value,
            error=np.sqrt(factor_error**2 + fixed.error[0] ** 2 + change_with_sigma.error**2),
            is_settled=fixed.is_settled,
        )
