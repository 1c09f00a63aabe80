"""Gibbs sampling of the memberships, in turn with steps towards the best weights.

With many items, most memberships are uncertain, and the one best structure fits much noise. The
sampler averages over them instead. Like the search, it moves on the family's quadratic
approximation, which is exact for ratings. Its prior is the one behind the structure cost.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from bayesclust.data.cells import dot
from bayesclust.model.blending import Structure
from bayesclust.model.feature_spaces import GIVEN
from bayesclust.model.members import as_members, canonical
from bayesclust.model.solution import Solution
from bayesclust.monitor import Monitor
from bayesclust.recurrence.network import Network
from bayesclust.recurrence.sampled import compiled
from bayesclust.recurrence.sampled.embedding import cut, embed
from bayesclust.recurrence.sampled.likelihood import Likelihood, Quadratic
from bayesclust.recurrence.sampled.tuning import TUNING


@dataclass(eq=False)
class Sampler:
    """One chain, which may go on from one resample to the next."""

    model: Solution  # for its rule and its kept features, which come first
    points: np.ndarray  # float32, (n_items, n_features): the memberships
    weights: np.ndarray  # (n_features,)
    rng: np.random.Generator
    monitor: Monitor

    @classmethod
    def started(
        cls, model: Solution, likelihood: Likelihood, rng: np.random.Generator, monitor: Monitor
    ) -> Self:
        members, weights = cut(embed(likelihood, rng, monitor))
        kept = as_members(model.space.kept, len(members))
        points = _as_points(np.hstack([kept, members]))
        weights = np.append(np.zeros(kept.shape[1]), weights * likelihood.spread)
        sampler = cls(model, points, weights, rng, monitor)
        for _ in range(TUNING.n_first_sweeps):
            if not monitor.stopped:
                sampler.sweep(likelihood)
        return sampler

    @property
    def _share(self) -> float:
        return (1 - self.model.rule.rho) / 2

    def structures(self, likelihood: Likelihood, n_sweeps: int) -> tuple[Structure, Structure]:
        """The features that pay for themselves, and then all of them, for predicting.

        The first have each membership on its likelier side. The second average that with one draw.
        """
        probabilities = [self.points]
        for _ in range(n_sweeps):
            if not self.monitor.stopped:
                probabilities.append(self.sweep(likelihood))
        likeliest = np.mean(probabilities[len(probabilities) // 2 :], axis=0) > 0.5
        members = np.hstack([self._on_usual_sides(own) for own in (likeliest, self.points > 0)])
        blended = self._structure(likelihood, members, np.tile(self.weights / 2, 2))
        whole = self._structure(likelihood, self._on_usual_sides(likeliest), self.weights)
        pays = self._pays(likelihood, whole)
        paying = self._structure(likelihood, whole.members[:, pays], whole.parameters[:-1][pays])
        return paying, blended

    def sweep(self, likelihood: Likelihood) -> np.ndarray:
        """Move the weights, and draw every membership. Return the probability that each had."""
        similarities = likelihood.similarities(self.points, self.weights, self._share)
        quadratic = self._move_weights(likelihood, likelihood.around(similarities).tempered())
        return compiled.sweep(
            self.points,
            self.weights,
            self._share,
            self.model.space.n_kept,
            *likelihood.network.partners,
            quadratic.slopes,
            quadratic.curvatures,
            self.rng.random(self.points.shape),
        )

    def _move_weights(self, likelihood: Likelihood, quadratic: Quadratic) -> Quadratic:
        """Each as if the others stood still, and then all together as far as that helps."""
        slopes, curvatures, _ = quadratic
        pulls, _ = likelihood.column_sums(self.points, slopes, self._share)
        sums, squares = likelihood.column_sums(self.points, curvatures, self._share)
        total = curvatures.sum()
        steps = pulls / (squares - sums**2 / total + likelihood.spread**-2)
        longest = TUNING.longest_step * likelihood.spread
        least = TUNING.least_weight * likelihood.spread
        steps = np.maximum(steps.clip(-longest, longest), least - self.weights)

        # The constant takes up their mean effect.
        effects = likelihood.similarities(self.points, steps, self._share) - sums @ steps / total
        changes = curvatures * effects
        length = np.clip(pulls @ steps / max(dot(changes, effects), 1e-12), 0, 1)
        self.weights = self.weights + length * steps
        return quadratic._replace(slopes=slopes - length * changes)

    def _on_usual_sides(self, members: np.ndarray) -> np.ndarray:
        n_features = members.shape[1]
        is_free = np.arange(n_features) >= self.model.space.n_kept
        return canonical(members, self.model.rule.sideless(n_features) & is_free)

    def _structure(
        self, likelihood: Likelihood, members: np.ndarray, weights: np.ndarray
    ) -> Structure:
        """Without the features that divide nothing, and with those that are alike as one."""
        n_items = len(members)
        totals: dict[bytes, float] = {}
        for feature, weight in zip(members.T, weights, strict=True):
            if 1 < feature.sum() < n_items:
                totals[bytes(feature)] = totals.get(bytes(feature), 0) + weight
        members = as_members(totals, n_items)
        weights = np.array([*totals.values()])
        constant = 0.0
        if likelihood.family.has_constant:
            similarities = likelihood.similarities(_as_points(members), weights, self._share)
            constant = likelihood.around(similarities).constant
        return Structure(self.model.rule.at(free=()), members, np.append(weights, constant))

    def _pays(self, likelihood: Likelihood, structure: Structure) -> np.ndarray:
        """Which features gain more than their weights and their members cost, as in a search.

        The others help to predict, but one that fits the sample's noise would recur.
        """
        points = _as_points(structure.members)
        weights = structure.parameters[:-1]
        similarities = likelihood.similarities(points, weights, self._share)
        curvatures = likelihood.around(similarities).tempered().curvatures
        sums, squares = likelihood.column_sums(points, curvatures, self._share)
        above_least = weights - TUNING.least_weight * likelihood.spread
        gains = above_least**2 * (squares - sums**2 / curvatures.sum()) / 2
        space = self.model.space
        for_members = space.size_costs(len(points), structure.members.sum(axis=0))
        is_free = space.origins(structure.members) != GIVEN
        return gains > np.log(likelihood.observations.n_observed) / 2 + is_free * for_members


def _as_points(members: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(members, dtype=np.float32)


def compile_sampler() -> None:
    """Call each kernel once, on this thread, where Ctrl-C can stop the compiler."""
    network = Network.of(2, np.zeros(1), np.ones(1))
    points = np.ones((2, 1), dtype=np.float32)
    ones = np.ones(1)
    network.as_first(points, network.products(points, ones))
    compiled.sweep(points, ones, 0.0, 1, *network.partners, ones, ones, np.ones((2, 1)))
