"""Which of a fit's features new items have, from their similarities to the known items.

Under a linear rule, a new item's predictions are linear in its memberships. Each membership has the
prior (size + 1)/(n + 2). The item's noise SD is unknown but near the fit's residual SD, so an item
that no memberships explain gets vague probabilities, and not sure ones.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit, gammaln, logsumexp, softmax

from bayesclust.analysis.labelled import Labelled
from bayesclust.errors import Notice, counted, listed
from bayesclust.model.basis import Basis
from bayesclust.model.tuning import TUNING
from bayesclust.progress import progress_bar
from bayesclust.reading.new_items import as_new_by_known


class Placement(NamedTuple):
    probabilities: pd.DataFrame
    log_densities: np.ndarray  # of each item's similarities, in the data's own units
    notices: list[Notice]


class _Item(NamedTuple):
    """Its SSE is squares − 2 f·pulls + fᵀ gram f, in units of the noise's variance."""

    gram: np.ndarray
    pulls: np.ndarray
    squares: float
    n_observed: int

    def sse(self, members: np.ndarray) -> np.ndarray:
        return self.squares + np.einsum("pk,pk->p", members, members @ self.gram - 2 * self.pulls)

    def log_likelihood(self, sse: np.ndarray) -> np.ndarray:
        """A multivariate t: a Gaussian whose variance is known as if from a few residuals."""
        freedom = TUNING.placement_freedom
        power = (freedom + self.n_observed) / 2
        constant = gammaln(power) - gammaln(freedom / 2)
        constant -= self.n_observed * np.log(np.pi * freedom) / 2
        return constant - power * np.log1p(np.maximum(sse, 0) / freedom)


def place(fit: Labelled, similarities: Any, seed: int, progressbar: bool) -> Placement:
    own = fit.solution
    own.model.check_conjugate("placement of new items")
    frame = as_new_by_known(similarities, fit.data.labels, fit.data.is_ordered)
    noise = own.sigma if np.isnan(own.residual_sd) else own.residual_sd
    noise = max(noise, TUNING.least_placement_noise * own.pairs.sd)

    def predict(members: np.ndarray) -> np.ndarray:
        new = np.broadcast_to(members, own.members.shape)
        return own.rule.predict(Basis.of(new, own.members), own.parameters) / noise

    base, prior = predict(np.zeros(own.n_features)), (own.members.sum(axis=0) + 1.0)
    prior /= len(base) + 2
    effects = np.reshape([predict(one) - base for one in np.eye(own.n_features)], (-1, len(base)))
    weigh = _enumerated if own.n_features <= TUNING.most_enumerated else _sampled
    rows, counts = [], frame.count(axis=1).to_numpy()
    with progress_bar("Placing", len(frame), progressbar and weigh is _sampled) as advance:
        for residuals in fit.data.scale.to_unit(frame.to_numpy()) / noise - base:
            is_seen = ~np.isnan(residuals)
            seen, values = effects[:, is_seen], residuals[is_seen]
            item = _Item(seen @ seen.T, seen @ values, values @ values, len(values))
            members, log_weights = weigh(item, prior, np.random.default_rng(seed))
            shares = softmax(log_weights) @ members
            rows.append([*shares.clip(0, 1), logsumexp(log_weights), item.sse(members).min()])
            advance()
    *_, log_densities, least_sse = (table := np.array(rows)).T
    probabilities = pd.DataFrame(table[:, :-2], frame.index, fit.weights.index)
    is_misfit = least_sse > TUNING.placement_misfit**2 * counts + 10  # a few values vary by chance
    log_densities = log_densities - counts * np.log(noise * fit.data.scale.width)
    return Placement(probabilities, log_densities, _notices(frame.index, counts == 0, is_misfit))


def _enumerated(item: _Item, prior: np.ndarray, rng: Any) -> tuple[np.ndarray, np.ndarray]:
    """Every pattern of memberships, and ln of its prior times its likelihood."""
    members = (np.arange(2 ** len(prior))[:, None] >> np.arange(len(prior)) & 1).astype(float)
    log_prior = members @ np.log(prior) + (1 - members) @ np.log1p(-prior)
    return members, log_prior + item.log_likelihood(item.sse(members))


def _sampled(item: _Item, prior: np.ndarray, rng: Any) -> tuple[np.ndarray, np.ndarray]:
    """The same for a sample, by sequential Monte Carlo: temper, resample, and sweep by Gibbs."""
    count, log_odds = TUNING.n_particles, np.log(prior / (1 - prior))
    members = np.asfortranarray(rng.random((count, len(prior))) < prior, dtype=float)
    sse, left, log_total = item.sse(members), 1.0, 0.0
    while left:
        scores = item.log_likelihood(sse)
        step = min(left, TUNING.tempering_step / (scores.std() + 1e-12))
        left, log_total = left - step, log_total + logsumexp(step * scores, b=1 / count)
        ends = softmax(step * scores).cumsum()
        parents = np.searchsorted(ends[:-1], (np.arange(count) + rng.random()) / count)
        members, sse = np.asfortranarray(members[parents]), sse[parents]
        for k in rng.permutation(len(prior)):
            has = members[:, k].copy()
            change = 2 * (members @ item.gram[k] - item.pulls[k]) + (1 - 2 * has) * item.gram[k, k]
            without = sse - has * change
            gain = item.log_likelihood(without + change) - item.log_likelihood(without)
            members[:, k] = rng.random(count) < expit(log_odds[k] + (1 - left) * gain)
            sse = without + members[:, k] * change
    return members, np.full(count, log_total - np.log(count))


def _notices(names: pd.Index, is_blank: np.ndarray, is_misfit: np.ndarray) -> list[Notice]:
    blank = (
        f"No similarity was given for {listed(names[is_blank])}, so the probabilities only say how "
        "common each feature is."
    )
    misfit = (
        f"No set of these features explains {counted(is_misfit.sum(), 'new item')} "
        f"({listed(names[is_misfit])}): the best misses by over {TUNING.placement_misfit:g} times "
        "the fit's residual SD. Such an item may have features of its own, or fewer raters, or "
        "values in other units than the fit's data."
    )
    notices = Notice("nothing-to-place", blank), Notice("poorly-placed", misfit)
    return [own for own, is_due in zip(notices, (is_blank, is_misfit), strict=True) if is_due.any()]
