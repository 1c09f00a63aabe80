"""A structure fitted to choices, and the small changes that would lower its score."""

from typing import Any, NamedTuple

import numpy as np

from bayesclust.model import logit
from bayesclust.model.families.choice import CHOICE, LOGITS
from bayesclust.searching.choices.tuning import TUNING
from bayesclust.searching.plan import Plan
from bayesclust.searching.record import Candidate


class Point(NamedTuple):
    score: float
    rule: Any
    members: np.ndarray
    fitted: logit.Logit

    @property
    def size(self) -> int:
        return self.members.shape[1]

    @property
    def candidate(self) -> Candidate:
        return Candidate(self.score, self.rule, self.members)


def charges(plan: Plan, members: np.ndarray, information: np.ndarray) -> float:
    """All of the score but the misfit."""
    criterion, size = plan.criterion, members.shape[1]
    log_det = logit.log_det(LOGITS**2 * information, plan.observations.n_each)
    cost = plan.space.cost(members) + size * plan.model.rule.kind_cost
    return (
        sum(criterion.terms(0, len(information) * size, log_det))
        + criterion.per_structure_nat * cost
    )


def weakest(plan: Plan, point: Point) -> tuple[int, float]:
    """The feature that would be missed least, and about how far the score rises without it."""
    (weights, _, information), n_kept = point.fitted, plan.space.n_kept
    variances = np.linalg.inv(information + logit.PRECISION * np.eye(point.size))
    losses = (weights**2 / variances.diagonal(axis1=1, axis2=2)).sum(axis=0)
    rest = np.delete(np.arange(point.size), at := n_kept + int(losses[n_kept:].argmin()))
    fewer = charges(plan, point.members[:, rest], information[:, rest][..., rest])
    return at, plan.criterion.per_sse * losses[at] + fewer - charges(
        plan, point.members, information
    )


def flipped(plan: Plan, point: Point) -> np.ndarray | None:
    """The members after the flips that help at the present weights. None if there is none.

    A quadratic in each pair ranks them all, and the choices themselves judge the best.
    """
    (weights, odds, _), members = point.fitted, point.members.copy()
    trials, n_items, per_nat = odds.trials, len(members), 2 * plan.criterion.per_sse
    ends, own = [items[trials.pair] for items in trials.ends], weights[trials.source]
    shares = point.rule.shares()[0] + np.zeros(point.size)
    pulls, bends, slopes, curvatures = odds.pulls(), odds.bends(), 0.0, 0.0
    for item, partner in ends, ends[::-1]:
        effects = own * (members[partner] - shares)
        slopes += trials.summing(pulls, item, n_items) @ effects
        curvatures += trials.summing(bends, item, n_items) @ effects**2
    costs = plan.criterion.per_structure_nat * plan.space.size_costs(
        n_items, np.arange(n_items + 1)
    )
    signs, sizes = 1 - 2 * members.astype(int), members.sum(axis=0)
    hopes = per_nat * (signs * slopes - TUNING.flip_hope * curvatures / 2)
    hopes -= costs[sizes + signs] - costs[sizes]
    hopes[:, : plan.space.n_fixed(point.size)] = -np.inf

    least = 2 - point.rule.sideless(point.size)
    similarities, loss, misses = np.log(odds.strengths), odds.loss, 0
    for cell in np.argsort(-hopes, axis=None):
        item, feature = divmod(cell, point.size)
        if hopes[item, feature] <= 0 or misses == TUNING.flip_misses:
            break
        size, sign = sizes[feature], signs[item, feature]
        if not least[feature] <= size + sign < n_items:
            continue
        at, changed = np.flatnonzero((ends[0] == item) | (ends[1] == item)), similarities.copy()
        partners = members[ends[0][at] + ends[1][at] - item, feature]
        changed[at] += sign * own[at, feature] * (partners - shares[feature])
        new, misses = CHOICE.odds(trials, changed).loss, misses + 1
        if per_nat * (loss - new) > costs[size + sign] - costs[size] + 1e-6:
            members[item, feature] ^= True
            sizes[feature] += sign
            similarities, loss, misses = changed, new, 0
    return members if (members != point.members).any() else None
