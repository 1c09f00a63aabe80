"""The arrays that the compiled kernels work on."""

from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numba import types
from numba.experimental import structref

from bayesclust.data.features import FEATURE_LIMIT
from bayesclust.kernels import cached
from bayesclust.model.criteria import Criterion, kind_cost
from bayesclust.model.feature_spaces import ANY_SUBSETS, FeatureSpace
from bayesclust.model.rules.base import Rule
from bayesclust.model.rules.linear import LinearRule
from bayesclust.searching.compiled.sums import PairSums


class Objective(NamedTuple):
    """What the search minimises at one ρ: a `Criterion`, and the structure cost if asked."""

    shares: np.ndarray  # α and β, in a row for each kind of feature
    per_sse: float
    per_parameter: float
    per_log_det: float
    size_costs: np.ndarray  # by a feature's size; infinite for sizes that are not admitted
    count_costs: np.ndarray  # by the number of features; it refunds the kept ones' sizes
    n_kept: int  # the first features, whose members stay as they are
    tolerance: float  # smaller differences in score are rounding

    @classmethod
    def of(
        cls, pairs: PairSums, rule: Rule, prices: Criterion, space: FeatureSpace = ANY_SUBSETS
    ) -> Self:
        assert isinstance(rule, LinearRule)
        if rule.kind_names:
            rule = rule.at(kinds=rule.kind_names)
        shares = np.column_stack(rule.shares())
        n_items = pairs.n_items

        sizes = np.arange(n_items + 1)
        size_costs = prices.per_structure_nat * (space.size_costs(n_items, sizes) + kind_cost(rule))
        # Without sides, one item is the same feature as all the others.
        smallest = 1 if rule.sideless(len(shares)).any() else 2
        size_costs[(sizes < smallest) | (sizes == n_items)] = np.inf

        refund = space.size_costs(n_items, np.array([sum(key) for key in space.kept])).sum()
        n_others = (np.arange(FEATURE_LIMIT + 2) - space.n_kept).clip(
            0, len(space.candidates) or None
        )
        count_costs = prices.per_structure_nat * (space.count_costs(n_others) - refund)
        tolerance = 1e-7 + 1e-12 * prices.per_sse * pairs.squares
        return cls(shares, *prices[:3], size_costs, count_costs, space.n_kept, tolerance)


class Structure(NamedTuple):
    """Features and their running sums. Row 0 is the constant: a feature that all items share.

    The kernels only ever change the last row in use, and swap a feature there to work on it.
    """

    n_rows: np.ndarray  # one integer, so that kernels can change it
    members: np.ndarray  # rows × items
    kinds: np.ndarray  # by row: a row of Objective.shares
    sizes: np.ndarray
    attraction: np.ndarray  # rows × slots: Σ_j v_ij s_ij f_jk
    neighbours: np.ndarray  # rows × slots: Σ_j v_ij f_jk
    gram: np.ndarray  # G = XᵀVX
    moments: np.ndarray  # XᵀVy

    @classmethod
    def constant_only(cls, pairs: PairSums, capacity: int) -> tuple[Self, np.ndarray]:
        """Make room for `capacity` features. Copying the bytes returned saves the structure."""
        rows = capacity + 1
        n_items = pairs.n_items
        n_slots = len(pairs.degrees)
        layout = [
            ("n_rows", np.int64, (1,)),
            ("members", np.uint8, (rows, n_items)),
            ("kinds", np.uint8, (rows,)),
            ("sizes", np.int64, (rows,)),
            ("attraction", float, (rows, n_slots)),
            ("neighbours", float, (rows, n_slots)),
            ("gram", float, (rows, rows)),
            ("moments", float, (rows,)),
        ]
        block = np.zeros(1, np.dtype(layout, align=True))
        new = cls._make(block[field][0] for field in cls._fields)
        new.n_rows[0] = 1
        new.members[0] = 1
        new.sizes[0] = n_items
        new.attraction[0] = pairs.row_sums
        new.neighbours[0] = pairs.degrees
        new.gram[0, 0] = pairs.degrees.sum() / 2
        new.moments[0] = pairs.row_sums.sum() / 2
        return new, block.view(np.uint8)


class Workspace(NamedTuple):
    """What is known about the last row while the other rows are held, and scratch space."""

    tableau: np.ndarray  # the other rows' normal equations, swept: G⁻¹, weights and SSE
    held_score: np.ndarray  # one number: all the other rows' charges but for their SSE
    shared: np.ndarray  # rows × slots: Σ_j v_ij f_jk f_j,last; only with pair weights
    overlaps: np.ndarray  # Σ_j f_jk f_j,last; only without pair weights
    cross: np.ndarray  # by row
    leverage: np.ndarray  # by row
    parameters: np.ndarray  # by row, from the latest exact score
    scores_without: np.ndarray  # by row: a lower bound on the score if it were dropped
    item_scores: np.ndarray
    item_lists: np.ndarray  # 2 × items
    patterns: np.ndarray  # 4 × items
    random_bits: np.ndarray
    work: np.ndarray  # one number: arithmetic done so far, a clock that is the same on every run
    stop: np.ndarray  # one flag, which another thread may raise

    @classmethod
    def of(cls, structure: Structure, seed: np.random.SeedSequence, stop: np.ndarray) -> Self:
        rows, n_items = structure.members.shape
        return cls(
            np.zeros((rows + 1, rows + 1)),
            np.zeros(1),
            np.zeros(structure.neighbours.shape),
            np.zeros(rows),
            np.zeros(rows),
            np.zeros(rows),
            np.zeros(rows),
            np.zeros(rows),
            np.zeros(n_items),
            np.zeros((2, n_items), dtype=np.int64),
            np.zeros((4, n_items), dtype=np.uint8),
            seed.generate_state(1, np.uint64),
            np.zeros(1),
            stop,
        )


class State(structref.StructRefProxy):
    """The fields of `PairSums` and of the three tuples above, behind one pointer.

    Passing the tuples themselves from kernel to kernel doubles Numba's compile time.
    """

    if TYPE_CHECKING:

        def __getattr__(self, field: str) -> Any: ...


@structref.register
class _StateType(types.StructRef):
    pass


_FIELDS = PairSums._fields + Objective._fields + Structure._fields + Workspace._fields
structref.define_proxy(State, _StateType, _FIELDS)


@cached
def _new_state(*fields: Any) -> State:
    return State(*fields)


def bind(pairs: PairSums, objective: Objective, structure: Structure, space: Workspace) -> State:
    """Join the parts for the kernels. The arrays are shared, not copied."""
    return _new_state(*pairs.read_only(), *objective, *structure, *space)
