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

    bridges: np.ndarray
    n_empty: float
    n_visits: int
    log_anchor: float


def log_evidences(betas: np.ndarray, stretches: list[Stretch]) -> np.ndarray:
    """A row for each of a few blocks of one chain, and a column for each multiple of σ.

    It is NaN if the hottest rung hardly ever lost all its features.
    """
    rows, wanted = [], np.array(TUNING.sigma_multiples) ** -2.0
    for block in np.array_split(np.arange(len(stretches)), TUNING.n_blocks):
        colder, hotter = logsumexp([stretches[at].bridges for at in block], axis=0)
        n_empty, n_visits = np.sum([stretches[at][1:3] for at in block], axis=0)
        empty = (n_empty + 0.5) / (n_visits + 0.5)
        by_rung = np.append(0, np.cumsum((hotter - colder)[::-1])) - np.log(empty)
        by_rung += logsumexp([stretches[at].log_anchor for at in block], b=1 / len(block))
        if len(betas) > 1:
            rows.append(CubicSpline(betas[::-1], by_rung, extrapolate=False)(wanted))
        else:
            rows.append(np.where(wanted == 1, by_rung, np.nan))
    is_anchored = sum(own.n_empty for own in stretches) >= TUNING.fewest_empty
    return np.where(is_anchored, rows, np.nan)


def estimate(by_block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean over chains and blocks, and the larger of the errors that those two show."""
    n_chains, blocks = len(by_block), np.vstack(list(by_block))
    between = by_block.mean(axis=1).var(axis=0, ddof=1) / n_chains
    return blocks.mean(axis=0), np.sqrt(
        np.maximum(between, blocks.var(axis=0, ddof=1) / len(blocks))
    )
