"""The arrays that the sampler's kernels work on."""

from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numba import types
from numba.experimental import structref

from bayesclust.data.pair_sums import PairSums
from bayesclust.kernels import cached
from bayesclust.structures.library import Library

CONSTANT = 0  # the constant's slot
N_SPARE = 2  # a move writes its new features into spare slots, so that a refusal undoes nothing


class Target(NamedTuple):
    """The model and its priors, on the unit scale."""

    n_pairs: int
    most_features: int
    n_kept: int  # the first features of every structure
    n_candidates: int  # if any, they are the library, and no other feature is possible
    size_priors: np.ndarray  # ln prior of one feature, by its size
    weight_scale: float
    constant_scale: float
    rho_alpha: float
    rho_beta: float
    fixed_rho: float  # NaN if ρ is free
    is_mixed: bool  # each feature is then common or distinctive, and `fixed_rho` is unused
    fixed_sigma: float  # where σ starts, if it is inferred
    sigma_scale: float  # 0 if σ is fixed


class Replicas(NamedTuple):
    """A structure for each temperature, and a last row of scratch space for the one on trial.

    Features live in slots, and `order` lists the slots in use, then the spare ones. Feature k's
    column is P_k − a_k S_k, for the product P and the sum S of a pair's memberships. So `gram`
    holds P_k·P_l, P_k·S_l and S_k·S_l, and `moments` P_k·y and S_k·y, which serve for any ρ.
    """

    n_features: np.ndarray
    order: np.ndarray  # replicas × slots
    parameters: np.ndarray  # replicas × slots: the weights in that order, then the constant
    logit_rho: np.ndarray
    log_sigma: np.ndarray
    members: np.ndarray  # replicas × slots × items
    sizes: np.ndarray  # replicas × slots
    kinds: np.ndarray  # replicas × slots: in the mixed model, 1 for distinctive
    neighbours: np.ndarray  # replicas × slots × items: Σ_j v_ij f_jk; only with pair weights
    gram: np.ndarray  # replicas × slots × slots × 3
    moments: np.ndarray  # replicas × slots × 2

    @classmethod
    def empty(cls, pairs: PairSums, target: Target, count: int, rng: np.random.Generator) -> Self:
        rows, slots, n_items = count + 1, 1 + target.most_features + N_SPARE, len(pairs.degrees)
        new = cls(
            np.zeros(rows, dtype=np.int64),
            np.tile(np.arange(1, slots), (rows, 1)),
            np.full((rows, slots), 0.5),
            rng.logistic(size=rows),
            np.full(rows, np.log(target.fixed_sigma)),
            np.zeros((rows, slots, n_items), dtype=np.uint8),
            np.zeros((rows, slots), dtype=np.int64),
            np.zeros((rows, slots), dtype=np.int64),
            np.zeros((rows, slots, n_items)),
            np.zeros((rows, slots, slots, 3)),
            np.zeros((rows, slots, 2)),
        )
        new.gram[:, CONSTANT, CONSTANT, 0] = pairs.degrees.sum() / 2
        new.moments[:, CONSTANT, 0] = pairs.row_sums.sum() / 2
        return new


class Ladder(NamedTuple):
    """The temperatures, coldest first, and scratch space."""

    betas: np.ndarray  # the likelihood's power at each rung
    replica_at: np.ndarray
    log_likelihoods: np.ndarray  # by rung, less a constant
    swap_totals: np.ndarray  # each neighbouring pair's summed chance of swapping
    bridges: np.ndarray  # 2 × pairs of rungs: ln Σ of the weights to their midpoint, from each side
    n_empty: np.ndarray  # one number: how often the hottest rung had only the kept features
    shares: np.ndarray  # a, for the features of one row in order
    root: np.ndarray  # a Cholesky factor
    pattern: np.ndarray  # the members of a proposed feature
    items: np.ndarray  # the same, as a list
    random_bits: np.ndarray

    @classmethod
    def of(cls, betas: np.ndarray, replicas: Replicas, rng: np.random.Generator) -> Self:
        _, slots, n_items = replicas.members.shape
        return cls(
            betas,
            np.arange(len(betas)),
            np.zeros(len(betas)),
            np.zeros(len(betas) - 1),
            np.full((2, len(betas) - 1), -np.inf),
            np.zeros(1),
            np.zeros(slots),
            np.zeros((slots, slots)),
            np.zeros(n_items, dtype=np.uint8),
            np.zeros(n_items, dtype=np.int64),
            rng.integers(2**64, size=1, dtype=np.uint64),
        )


class State(structref.StructRefProxy):
    """The fields of `PairSums`, `Library` and the three tuples above, behind one pointer."""

    if TYPE_CHECKING:

        def __getattr__(self, field: str) -> Any: ...


@structref.register
class _StateType(types.StructRef):
    pass


_FIELDS = PairSums._fields + Target._fields + Replicas._fields + Ladder._fields + Library._fields
structref.define_proxy(State, _StateType, _FIELDS)


@cached
def _new_state(*fields: Any) -> State:
    return State(*fields)


def bind(
    pairs: PairSums, target: Target, replicas: Replicas, ladder: Ladder, library: Library
) -> State:
    """Join the parts for the kernels. The arrays are shared, not copied."""
    return _new_state(*pairs.read_only(), *target, *replicas, *ladder, *library)
