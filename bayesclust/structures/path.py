"""A model's evidence, averaged over structures, from the rungs of its own ladder.

With Z(β) the evidence under the likelihood to the power β, neighbouring rungs give the ratio of
their Z by a bridge to their midpoint. At the hottest rung, Z is that of the constant alone over the
share of draws that have no feature. All models have that same constant, so it is left out.
Kept features take its place, and their Z is not the same in all models: see `anchor`.

A power β is the same as a noise of σ/√β, so the ladder also gives the evidence at larger σ.
"""

from typing import NamedTuple

import numpy as np
from scipy.interpolate import CubicSpline
from scipy.special import logsumexp

from bayesclust.structures.tuning import TUNING


class Stretch(NamedTuple):
    """What a ladder adds up over some draws."""

    bridges: np.ndarray  # (2, n_rungs − 1)
    n_empty: float  # of the visits to the hottest rung, those that found only the kept features
    n_visits: int
    log_anchor: float


class Estimate(NamedTuple):
    """A log evidence or a log Bayes factor, at each multiple of σ."""

    value: np.ndarray  # (n_sigma_multiples,)
    error: np.ndarray  # (n_sigma_multiples,)
    is_settled: bool = True  # whether the chains behind it agree


def _by_rung(stretches: list[Stretch]) -> np.ndarray:
    """ln Z(β), as (n_rungs,) with the hottest first."""
    from_colder, from_hotter = logsumexp([stretch.bridges for stretch in stretches], axis=0)
    over_hottest = np.append(0, np.cumsum((from_hotter - from_colder)[::-1]))
    n_empty = sum(stretch.n_empty for stretch in stretches)
    n_visits = sum(stretch.n_visits for stretch in stretches)
    empty_share = (n_empty + 0.5) / (n_visits + 0.5)
    log_anchor = logsumexp([stretch.log_anchor for stretch in stretches], b=1 / len(stretches))
    return over_hottest - np.log(empty_share) + log_anchor


def log_evidences(betas: np.ndarray, stretches: list[Stretch]) -> np.ndarray:
    """One chain's estimates, as (n_blocks, n_sigma_multiples).

    They are NaN if the hottest rung hardly ever lost all its features.
    """
    wanted_betas = np.array(TUNING.sigma_multiples) ** -2.0
    if sum(stretch.n_empty for stretch in stretches) < TUNING.fewest_empty:
        return np.full((TUNING.n_blocks, len(wanted_betas)), np.nan)
    rows = []
    for block in np.array_split(np.arange(len(stretches)), TUNING.n_blocks):
        by_rung = _by_rung([stretches[index] for index in block])
        if len(betas) > 1:
            rows.append(CubicSpline(betas[::-1], by_rung, extrapolate=False)(wanted_betas))
        else:
            rows.append(np.where(wanted_betas == 1, by_rung, np.nan))
    return np.array(rows)


def estimate(by_block: np.ndarray, is_settled: bool = True) -> Estimate:
    """Average an array of shape (n_chains, n_blocks, n_sigma_multiples).

    The error is the larger of those that the chains and the blocks show.
    """
    chain_means = by_block.mean(axis=1)
    blocks = by_block.reshape(-1, by_block.shape[-1])
    between_chains = chain_means.var(axis=0, ddof=1) / len(chain_means)
    between_blocks = blocks.var(axis=0, ddof=1) / len(blocks)
    error = np.sqrt(np.maximum(between_chains, between_blocks))
    return Estimate(blocks.mean(axis=0), error, is_settled)
