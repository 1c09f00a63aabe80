"""Features fitted to observations, as plain arrays on the unit scale: what the engine works on."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.linalg import block_diag

from bayesclust.data.observations import Observations
from bayesclust.data.trials import Trials
from bayesclust.lazy import cached_property
from bayesclust.model.basis import Basis, Positions
from bayesclust.model.criteria import CRITERIA, Criterion, kind_cost
from bayesclust.model.families.base import Expansion, Family
from bayesclust.model.feature_spaces import ANY_SUBSETS, GIVEN, FeatureSpace
from bayesclust.model.identification import identified_shapes
from bayesclust.model.predictions import cell_similarities
from bayesclust.model.rules.base import Rule
from bayesclust.model.rules.derivatives import tangent
from bayesclust.model.rules.options import set_shapes
from bayesclust.model.solvers import solver_for
from bayesclust.model.solvers.base import Estimate, Solver
from bayesclust.model.solvers.shapes import best_shapes

COSTLY_TERMS = 50_000  # about 15,000 different trials
TRIALS_FOR_RHO = 200  # for each source: the bias in ρ was up to 0.08 with 100


def shares_pooled_rho(observations: Observations) -> bool:
    """Whether the sources have too few trials each to say what ρ is.

    The noise in each one's weights then biases the ρ that fits best, however many sources there
    are (Neyman and Scott's problem). One set of weights for everyone has no such bias.
    """
    if not isinstance(observations, Trials) or observations.by is None:
        return False
    return bool(np.median(observations.sizes) < TRIALS_FOR_RHO)


@dataclass(frozen=True, eq=False)
class Solution:
    """Each source has its own parameters. Everything is computed when it is first asked for."""

    observations: Observations
    family: Family
    rule: Rule
    members: np.ndarray  # bool, (n_items, n_features)
    sigma: float = 1.0  # the family's dispersion
    space: FeatureSpace = ANY_SUBSETS
    start: np.ndarray | None = field(default=None, kw_only=True)  # a guess at the parameters

    @property
    def n_features(self) -> int:
        return self.members.shape[1]

    @property
    def is_costly(self) -> bool:
        """Whether each pass over the data takes long, as no sums can stand for them."""
        is_large = self.observations.n_terms > COSTLY_TERMS and self.observations.by is None
        return is_large and not self.family.is_least_squares

    @cached_property
    def solver(self) -> Solver:
        return solver_for(self.observations, self.family, self.rule, self.members)

    @cached_property
    def estimate(self) -> Estimate:
        return self.solver.solve(self.rule, self.start)

    # The same features under other conditions

    def _with_solver(self, solver: Solver, **changes: Any) -> Self:
        """A changed solution whose solver is known, and needs no new pass over the data."""
        solution = replace(self, **changes)
        vars(solution)["solver"] = solver
        return solution

    def on(self, observations: Observations) -> Self:
        """Fitted to other observations of the same items, such as a resample."""
        if observations is self.observations:
            return self
        is_alike = len(observations.names) == len(self.observations.names)
        start = self.estimate.parameters if is_alike else None
        return replace(self, observations=observations, start=start)

    def with_rule(self, rule: Rule) -> Self:
        if rule == self.rule:
            return self
        return self._with_solver(self.solver, rule=rule)

    def with_sigma(self, sigma: float) -> Self:
        solution = self._with_solver(self.solver, sigma=sigma)
        vars(solution)["estimate"] = self.estimate
        return solution

    def with_best_shapes(self, *, locally: bool = False) -> Self:
        if not self.rule.free:
            return self
        if not (self.family.is_least_squares or self.identified):
            return self  # or the penalty on the weights would choose them
        if shares_pooled_rho(self.observations):
            pooled = self.on(self.observations.together())
            return self.with_rule(pooled.with_best_shapes(locally=locally).rule)
        return self.with_rule(best_shapes(self.solver, self.rule, self.estimate, locally))

    def with_shapes(self, **shapes: float | str | None) -> Self:
        """Fix or free shapes unchecked: degenerate features have no GCC, but do have evidence."""
        return self.with_rule(set_shapes(self.rule, **shapes)).with_best_shapes()

    def keep(self, features: Positions) -> Self:
        """These of the features, in this order, at the present shapes."""
        return self._with_solver(
            self.solver.keep(features),
            rule=self.rule.keep(features),
            members=self.members[:, list(features)],
            start=self.estimate.parameters[:, [*features, -1]],
        )

    def heaviest_first(self) -> Self:
        """After the kept ones. It is fitted afresh, to round as it will when saved and loaded."""
        keys = np.where(self.origins == GIVEN, -np.inf, -self.weights)
        return replace(self.keep(np.argsort(keys, stable=True)), start=None)

    # The fit

    @cached_property
    def source_parameters(self) -> np.ndarray:
        """(n_sources, n_parameters), with NaN for those that a source's own data leave open."""
        is_open = self.solver.undetermined(self.rule, self.estimate)
        return np.where(is_open, np.nan, self.estimate.parameters)

    @cached_property
    def parameters(self) -> np.ndarray:
        """The weights and then the constant, averaged over the sources that determine each."""
        is_known = ~np.isnan(self.source_parameters)
        return self.estimate.parameters.mean(axis=0, where=is_known | ~is_known.any(axis=0))

    @property
    def weights(self) -> np.ndarray:
        return self.parameters[:-1]

    def weights_by_source(self, names: pd.Index) -> pd.DataFrame | None:
        """A row for each participant or group, if they are the sources."""
        if self.observations.by is None:
            return None
        sources = pd.Index(self.observations.names, name=self.observations.by)
        return pd.DataFrame(self.source_parameters[:, :-1].copy(), sources, names)

    def constants_by_source(self) -> pd.Series | None:
        if self.observations.by is None or not self.family.has_constant:
            return None
        sources = pd.Index(self.observations.names, name=self.observations.by)
        return pd.Series(self.source_parameters[:, -1].copy(), sources, name="constant")

    @property
    def deviance(self) -> float:
        return float(self.estimate.deviance)

    @property
    def explained_share(self) -> float:
        """Of the null deviance. For a Gaussian this is the variance accounted for."""
        return 1 - self.deviance / self.family.null_deviance(self.observations)

    @cached_property
    def pair_basis(self) -> Basis:
        """A row for each distinct pair."""
        cells = self.observations.cells
        return Basis.of(self.members[cells.first], self.members[cells.second])

    @property
    def cell_design(self) -> np.ndarray:
        """(n_cells, n_parameters), for a linear rule."""
        return self.rule.designs(self.pair_basis)[0].take(self.observations.cells.pair, axis=0)

    @cached_property
    def similarities(self) -> np.ndarray:
        """(n_cells,)"""
        if self.estimate.similarities is not None:
            return self.estimate.similarities
        cells = self.observations.cells
        return cell_similarities(self.rule, self.pair_basis, cells, self.estimate.parameters)

    @cached_property
    def expansion(self) -> Expansion:
        return self.estimate.expansion or self.family.expand(self.observations, self.similarities)

    def fitted_values(self) -> np.ndarray:
        """(n_items, n_items): what the model expects of everyone's means."""
        if self.family.is_least_squares:
            return self.rule.matrix(self.members, self.parameters)
        observations = self.observations
        totals = observations.cells.as_matrix(observations.n_answers * self.expansion.expected)
        with np.errstate(invalid="ignore"):  # a missing pair is 0/0
            return totals / observations.pairs.counts

    @cached_property
    def identified(self) -> tuple[str, ...]:
        """The free shapes that the features identify."""
        if not self.rule.free:
            return ()
        return identified_shapes(self.rule, self.solver.basis, self.family.has_constant)

    def determines(self, shape: str) -> bool:
        return shape in self.identified and bool(self.weights.any())

    @property
    def _directions(self) -> np.ndarray:
        return tangent(self.rule, self.n_features, self.family.has_constant)

    @property
    def n_parameters(self) -> int:
        return len(self.observations.names) * self._directions.shape[1] + len(self.identified)

    @property
    def residual_sd(self) -> float:
        freedom = self.observations.n_observed - self.n_parameters
        if not self.family.has_sigma or freedom <= 0:
            return np.nan
        return float(np.sqrt(self.deviance / freedom))

    def standard_errors(self, sigma: float) -> np.ndarray:
        """Of the first source's parameters, and then of the identified shapes."""
        information, penalty, _ = self.solver.curvature(self.rule, self.estimate, self.identified)
        n_shapes = len(self.identified)
        precision = information[0] + np.diag(np.pad(penalty, (0, n_shapes), mode="edge"))
        moves = block_diag(self._directions, np.eye(n_shapes))
        covariance = moves @ np.linalg.pinv(moves.T @ precision @ moves, hermitian=True) @ moves.T
        return sigma * np.sqrt(covariance.diagonal().clip(0))

    # The criteria

    @cached_property
    def log_det(self) -> float:
        """ln det G, or what stands for it in the GCC where the model is not linear."""
        return self.solver.log_det(self.rule, self.estimate, self.identified)

    def terms(self, criterion: Criterion | str) -> tuple[float, float, float]:
        """What the criterion charges for misfit, for the number of parameters, and for G."""
        if isinstance(criterion, str):
            criterion = CRITERIA[criterion](self.observations.n_each, self.sigma)
        log_det = self.log_det if criterion.per_log_det else 0.0
        return criterion.terms(self.deviance, self.n_parameters, log_det)

    @property
    def structure_cost(self) -> float:
        return self.space.cost(self.members) + self.n_features * kind_cost(self.rule)

    @cached_property
    def origins(self) -> np.ndarray:
        return self.space.origins(self.members)
