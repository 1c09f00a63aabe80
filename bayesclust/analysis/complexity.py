"""The complexity of a feature structure, which needs no data (Navarro's comment on Lee 2001)."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from bayesclust.data.pairs import Pairs
from bayesclust.errors import InputError
from bayesclust.model.basis import Basis, pair_sums
from bayesclust.model.identification import check_rank, check_sizes, log_det_gram
from bayesclust.model.rules import rule_named
from bayesclust.model.rules.base import Rule
from bayesclust.model.rules.options import check_shape, set_kinds
from bayesclust.model.solvers.least_squares import LeastSquares
from bayesclust.reading.features import parse_features


@dataclass(frozen=True, eq=False)
class Complexity:
    """A complexity matrix G and its determinant.

    Attributes
    ----------
    matrix : ndarray of shape (p, p)
        A row for each feature, in order, then one for the constant if it is included.
    log_det, det : float
    hadamard_bound, log_hadamard_bound : float
        The product of G's diagonal, which `det` cannot exceed, and its logarithm.
    """

    matrix: np.ndarray
    log_det: float

    @property
    def det(self) -> float:
        return float(np.exp(self.log_det))

    @property
    def hadamard_bound(self) -> float:
        return float(np.prod(np.diagonal(self.matrix)))

    @property
    def log_hadamard_bound(self) -> float:
        return float(np.log(np.diagonal(self.matrix)).sum())

    def __repr__(self) -> str:
        return (
            f"det G = {self.det:.6g} (ln: {self.log_det:.3f}), "
            f"Hadamard bound {self.hadamard_bound:.6g}\n{self.matrix}"
        )


def complexity(
    features: Any,
    *,
    model: str = "contrast",
    rho: float = 1,
    kinds: Any = None,
    asymmetry: float | None = None,
    constant: bool = True,
    labels: Iterable[object] | None = None,
) -> Complexity:
    """Compute the complexity matrix of a feature structure.

    Parameters
    ----------
    features : array or DataFrame of shape (n, m), or lists of labels, or a file of either
    model : "contrast", "mixed" or "asymmetric", default "contrast"
        The asymmetric model's G sums over ordered pairs.
    rho : float, default 1
        At ρ = 1, G counts the pairs of items that share each two features.
    kinds : list or dict of "common" and "distinctive"
        Each feature's kind, which the mixed model needs in place of `rho`.
    asymmetry : float, default 0.5
        The asymmetric model's λ.
    constant : bool, default True
        Whether G includes the additive constant, as the GCC's does.
    labels : sequence of str, optional
        All the items. Needed with lists of labels when some item has no feature.

    Notes
    -----
    Navarro's comment on Lee (2001) prints determinants of 44 and 1224 for its structure D. Those
    need every two of its features to share a pair. The structure as worded gives 48 and 1296.

    Examples
    --------
    >>> round(complexity([list("abc"), list("def"), list("ghi")]).det)
    729
    """
    parsed = parse_features(features, labels)
    rule = set_kinds(_fixed_rule(model, rho, asymmetry), kinds, parsed.names)
    n_items = len(parsed.labels)
    if n_items < 2:
        raise InputError("A feature structure needs at least 2 items.")
    ordered = rule.asymmetry is not None
    columns = slice(None if constant else -1)
    nothing = np.zeros((n_items, n_items))
    every_pair = Pairs(nothing, ~np.eye(n_items, dtype=bool), ordered)
    design = rule.designs(LeastSquares.compressed(every_pair, parsed.members).basis)[0][:, columns]
    sideless = rule.sideless(len(parsed.names))
    check_sizes(parsed, sideless)
    check_rank(parsed, design, rule.rho, sideless)
    # From the counts themselves, so that whole numbers come out whole.
    counts = pair_sums(parsed.members, None, nothing, ordered)[0]
    mixing = rule.designs(Basis.split(np.eye(len(counts)), ordered))[0][:, columns]
    return Complexity(mixing.T @ counts @ mixing, log_det_gram(design))


def _fixed_rule(model: str, rho: float, asymmetry: float | None) -> Rule:
    rule = rule_named(model).at(free=())
    if not rule.is_linear:
        raise InputError(
            f"The {rule.name} model has no one complexity matrix, as its G changes with the "
            "weights. Its GCC, from evaluate, integrates over them."
        )
    if "rho" in rule.shapes or rho != 1:
        rule = rule.at(rho=check_shape(rule, "rho", rho))
    if asymmetry is not None:
        rule = rule.at(asymmetry=check_shape(rule, "asymmetry", asymmetry))
    return rule
