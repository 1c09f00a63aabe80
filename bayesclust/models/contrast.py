"""Tversky's contrast model in its symmetric form (Navarro & Lee 2001, Eq. 4).

With a = (1 − ρ)/2, feature k adds w_k [f_ik f_jk − a (f_ik + f_jk)] to the pair (i, j).

Every design is thus a mixture of the same 2m + 1 *basis* columns: the products f_ik f_jk, the sums
f_ik + f_jk, and ones. One pass over the data serves every ρ. Throughout the package the
parameters are the m weights followed by the constant.
"""

from typing import Any

import numpy as np

from bayesclust.errors import InputError, is_number


def check_rho(rho: Any) -> float:
    if not is_number(rho) or not 0 <= rho <= 1:
        raise InputError(f"rho must be a number from 0 to 1, not {rho!r}.")
    return float(rho)


def check_rhos(rho: Any) -> tuple[float, ...]:
    """One value or several, as a sorted tuple."""
    values = list(rho) if np.iterable(rho) and not isinstance(rho, str) else [rho]
    if not values:
        raise InputError("rho is an empty sequence: give at least one value from 0 to 1.")
    return tuple(sorted({check_rho(value) for value in values}))


def is_free(rho: Any) -> bool:
    return isinstance(rho, str) and rho.lower() == "free"


def distinctive_share(rho: float) -> float:
    """a: the share of a feature's weight that a pair loses when only one item has it."""
    return (1 - rho) / 2


def mixing(n_features: int, rho: float) -> np.ndarray:
    """The (2m + 1) × (m + 1) matrix that turns the basis into the design. It is linear in ρ."""
    matrix = np.zeros((2 * n_features + 1, n_features + 1))
    feature = np.arange(n_features)
    matrix[feature, feature] = 1
    matrix[n_features + feature, feature] = -distinctive_share(rho)
    matrix[-1, -1] = 1
    return matrix


def basis(members: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """The basis, with a row for each pair (first, second)."""
    left, right = members[first].astype(float), members[second].astype(float)
    return np.column_stack([left * right, left + right, np.ones(len(first))])


def basis_dot(members: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    """basisᵀy, where y holds the pairs of a symmetric matrix with a zero diagonal."""
    has = members.astype(float)
    row_sums = matrix.sum(axis=1)
    return np.concatenate(
        [(has * (matrix @ has)).sum(axis=0) / 2, row_sums @ has, [row_sums.sum() / 2]]
    )


def basis_gram(members: np.ndarray, pair_weights: np.ndarray | None = None) -> np.ndarray:
    """basisᵀ V basis, without a row per pair. No weights means that every pair counts once."""
    has = members.astype(float)
    n_items, n_features = has.shape
    if pair_weights is None:
        neighbours, degree = has.sum(axis=0) - has, np.full(n_items, n_items - 1.0)
        overlap = has.T @ has
        products = overlap * (overlap - 1) / 2
    else:
        neighbours, degree = pair_weights @ has, pair_weights.sum(axis=1)
        products = np.empty((n_features, n_features))
        for feature, inside in enumerate(members.T):
            within = pair_weights[np.ix_(inside, inside)]
            products[feature] = (has[inside] * (within @ has[inside])).sum(axis=0) / 2
    mixed = (has * neighbours).T @ has
    sums = has.T @ (neighbours + degree[:, None] * has)
    ones = np.concatenate([np.diagonal(products), degree @ has])[:, None]
    return np.block(
        [[np.block([[products, mixed], [mixed.T, sums]]), ones], [ones.T, degree.sum() / 2]]
    )


def predict(members: np.ndarray, parameters: np.ndarray, rho: float) -> np.ndarray:
    """The n × n similarities that the model predicts, with a NaN diagonal."""
    has = members.astype(float)
    n_features = has.shape[1]
    coefficients = mixing(n_features, rho) @ parameters
    own = has @ coefficients[n_features:-1]
    matrix = (has * coefficients[:n_features]) @ has.T + (own[:, None] + own) + coefficients[-1]
    np.fill_diagonal(matrix, np.nan)
    return matrix
