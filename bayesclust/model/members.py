"""Which items have which features, as an array of bool with the shape (n_items, n_features)."""

from collections.abc import Iterable

import numpy as np

from bayesclust.model.rules.base import Rule


def canonical(members: np.ndarray, sideless: np.ndarray | bool = True) -> np.ndarray:
    """Where a feature equals its complement, report the smaller side that has two items."""
    n_items = len(members)
    sizes = members.sum(axis=0)
    is_larger = (2 * sizes > n_items) | ((2 * sizes == n_items) & ~members[0])
    is_turned = (is_larger & (sizes < n_items - 1)) | (sizes == 1)
    return members ^ (sideless & is_turned)


def as_rows(features: Iterable[bytes], n_items: int) -> np.ndarray:
    """From each feature's bytes to uint8 of shape (n_features, n_items), as kernels hold them."""
    return np.frombuffer(b"".join(features), np.uint8).reshape(-1, n_items).copy()


def as_members(features: Iterable[bytes], n_items: int) -> np.ndarray:
    return as_rows(features, n_items).T.astype(bool)


def structure_key(rule: Rule, members: np.ndarray) -> frozenset:
    """The same for any order of the same features, with the same kinds."""
    columns = map(bytes, members.T)
    if rule.kinds:
        return frozenset(zip(columns, rule.kinds, strict=True))
    return frozenset(columns)
