"""The arrays that the sampler's kernels work on."""

from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np
from numba import types
from numba.experimental import structref

from bayesclust.kernels import cached
from bayesclust.searching.compiled.sums import PairSums
from bayesclust.structures.library import Library
from bayesclust.structures.target import Target

CONSTANT = 0  # the constant's slot
N_SPARE = 2  # a move writes its new features into spare slots, so that a refusal undoes nothing


class Replicas(NamedTuple):
    """A row for each temperature's structure, and a last row for the structure on trial.

    Features live in slots, and `order` lists the slots in use, then the spare ones. Feature k's
    column is P_k − a_k S_k, for the product P and the sum S of a pair's memberships and the share
    a = (1 − ρ)/2. So `gram` holds P_k·P_l, P_k·S_l and S_k·S_l, and `moments` P_k·y and S_k·y,
    which serve for any ρ.
    """

    n_features: np.ndarray  # (n_rows,)
    order: np.ndarray  # (n_rows, n_slots − 1)
    parameters: np.ndarray  # (n_rows, n_slots): the weights in that order, then the constant
    logit_rho: np.ndarray  # (n_rows,)
    log_sigma: np.ndarray  # (n_rows,)
    members: np.ndarray  # (n_rows, n_slots, n_items)
    sizes: np.ndarray  # (n_rows, n_slots)
    kinds: np.ndarray  # (n_rows, n_slots): in the mixed model, 1 for distinctive
    neighbours: np.ndarray  # (n_rows, n_slots, n_items): Σ_j v_ij f_jk; only with pair weights
    gram: np.ndarray  # (n_rows, n_slots, n_slots, 3)
    moments: np.ndarray  # (n_rows, n_slots, 2)

    @classmethod
    def empty(
        cls, pairs: PairSums, target: Target, n_replicas: int, rng: np.random.Generator
    ) -> Self:
        """Structures that hold only the constant."""
        n_rows = n_replicas + 1
        n_slots = 1 + target.most_features + N_SPARE
        replicas = cls(
            n_features=np.zeros(n_rows, dtype=np.int64),
            order=np.tile(np.arange(1, n_slots), (n_rows, 1)),
            parameters=np.full((n_rows, n_slots), 0.5),
            logit_rho=rng.logistic(size=n_rows),
            log_sigma=np.full(n_rows, np.log(target.fixed_sigma)),
            members=np.zeros((n_rows, n_slots, pairs.n_items), dtype=np.uint8),
            sizes=np.zeros((n_rows, n_slots), dtype=np.int64),
            kinds=np.zeros((n_rows, n_slots), dtype=np.int64),
            neighbours=np.zeros((n_rows, n_slots, pairs.n_items)),
            gram=np.zeros((n_rows, n_slots, n_slots, 3)),
            moments=np.zeros((n_rows, n_slots, 2)),
        )
        replicas.gram[:, CONSTANT, CONSTANT, 0] = pairs.degrees.sum() / 2
        replicas.moments[:, CONSTANT, 0] = pairs.row_sums.sum() / 2
        return replicas

    def slots_in_use(self, replica: int) -> np.ndarray:
        return self.order[replica, : self.n_features[replica]]


class Ladder(NamedTuple):
    """The temperatures, coldest first, and scratch space."""

    betas: np.ndarray  # (n_rungs,): the likelihood's power
    replica_at: np.ndarray  # (n_rungs,)
    log_likelihoods: np.ndarray  # (n_rungs,), less a constant
    swap_totals: np.ndarray  # (n_rungs − 1,): each neighbouring pair's summed chance of swapping
    bridges: np.ndarray  # (2, n_rungs − 1): ln Σ of the weights to their midpoint, from each side
    n_empty: np.ndarray  # (1,): how often the hottest rung had only the kept features
    shares: np.ndarray  # (n_slots,): a, for the features of one row in order
    root: np.ndarray  # (n_slots, n_slots): a Cholesky factor
    pattern: np.ndarray  # (n_items,): the members of a proposed feature
    items: np.ndarray  # (n_items,): the same, as a list
    random_bits: np.ndarray  # (1,)

    @classmethod
    def of(cls, betas: np.ndarray, replicas: Replicas, rng: np.random.Generator) -> Self:
        _, n_slots, n_items = replicas.members.shape
        n_rungs = len(betas)
        return cls(
            betas=betas.copy(),
            replica_at=np.arange(n_rungs),
            log_likelihoods=np.zeros(n_rungs),
            swap_totals=np.zeros(n_rungs - 1),
            bridges=np.full((2, n_rungs - 1), -np.inf),
            n_empty=np.zeros(1),
            shares=np.zeros(n_slots),
            root=np.zeros((n_slots, n_slots)),
            pattern=np.zeros(n_items, dtype=np.uint8),
            items=np.zeros(n_items, dtype=np.int64),
            random_bits=rng.integers(2**64, size=1, dtype=np.uint64),
        )


class State(structref.StructRefProxy):
    """The fields of `PairSums`, `Target`, `Replicas`, `Ladder` and `Library`, behind one pointer.

    It cannot be pickled, and owns nothing: `bind` makes another from the same parts.
    """

    if TYPE_CHECKING:

        def __getattr__(self, field: str) -> Any: ...


@structref.register
class _StateType(types.StructRef):
    pass


_FIELDS = PairSums._fields + Target._fields + Replicas._fields + Ladder._fields + Library._fields
structref.define_proxy(State, _StateType, _FIELDS)


@cached
def _new_state(*fields: np.ndarray | float) -> State:
    return State(*fields)


def bind(
    pairs: PairSums, target: Target, replicas: Replicas, ladder: Ladder, library: Library
) -> State:
    """Join the parts for the kernels. The arrays are shared, not copied."""
    return _new_state(*pairs.read_only(), *target, *replicas, *ladder, *library)
