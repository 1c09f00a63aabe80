"""Features as users write them, and the checks that they make a model."""

import os
from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayesclust.data.labels import as_labels, positions
from bayesclust.errors import InputError, as_list, check_count, counted, listed
from bayesclust.io.feature_files import read_features
from bayesclust.models.least_squares import redundant_features

FEATURE_LIMIT = 200
MOST_NAMED = 6  # features, in one message


class Features(NamedTuple):
    members: np.ndarray  # bool, items × features
    labels: tuple[str, ...]
    names: tuple[str, ...]


def default_names(n_features: int) -> tuple[str, ...]:
    return tuple(f"F{number}" for number in range(1, n_features + 1))


def renamed(present: tuple[str, ...], names: Any) -> tuple[str, ...]:
    if isinstance(names, Mapping):
        if unknown := [name for name in names if name not in present]:
            raise InputError(f"There is no feature {listed(unknown)}, only {listed(present, 20)}.")
        names = [names.get(name, name) for name in present]
    if len(new := as_labels(names, "feature")) != len(present):
        raise InputError(f"There are {len(new)} names for {len(present)} features.")
    return new


def per_feature(what: str, values: Any, names: Sequence[str]) -> list[Any]:
    """A value for each feature, from a list in their order, or a dict or Series by name."""
    if isinstance(values, pd.Series) and set(map(str, values.index)) == set(names):
        values = values.to_dict()
    if isinstance(values, Mapping):
        by_name = {str(name): value for name, value in values.items()}
        if set(by_name) != set(names):
            raise InputError(f"{what} are for {listed(by_name)}, not the features {listed(names)}.")
        return [by_name[name] for name in names]
    values = as_list(values)
    if len(values) != len(names):
        raise InputError(f"There are {len(values)} {what} for {len(names)} features.")
    return values


def canonical(members: np.ndarray, sideless: np.ndarray | bool = True) -> np.ndarray:
    """Where a feature equals its complement, report the smaller side that has two items."""
    n_items, sizes = len(members), members.sum(axis=0)
    larger = (2 * sizes > n_items) | ((2 * sizes == n_items) & ~members[0])
    return members ^ (sideless & ((larger & (sizes < n_items - 1)) | (sizes == 1)))


def item_lists(members: np.ndarray, labels: Sequence[str]) -> list[list[str]]:
    return [list(compress(labels, inside)) for inside in members.T]


def check_feature_count(name: str, value: Any) -> int:
    if check_count(name, value, least=0) > FEATURE_LIMIT:
        raise InputError(f"{name} is limited to {FEATURE_LIMIT}, but is {value}.")
    return int(value)


def parse_features(features: Any, labels: Iterable[object] | None = None) -> Features:
    """Accept an items × features array or DataFrame, or lists of labels, perhaps in a dict, or
    the path of a file of either.

    Without `labels`, the items are the ones that the features mention.
    """
    items = None if labels is None else as_labels(labels)
    if isinstance(features, os.PathLike) or (isinstance(features, str) and _is_path(features)):
        features = read_features(features, items)
    columns = features.values() if isinstance(features, Mapping) else ()
    if columns and all(isinstance(own, Mapping) for own in columns):  # as from DataFrame.to_dict
        features = pd.DataFrame(features).fillna(0)
    if isinstance(features, pd.DataFrame):
        return _from_frame(features, items)
    if isinstance(features, Mapping):
        return _from_lists(list(features.values()), as_labels(features, "feature"), items)
    if isinstance(features, str) or not isinstance(features, Iterable):
        raise InputError(
            f"features must be an items × features table or lists of labels, or a file of them, "
            f"not a {type(features).__name__}."
        )
    if not isinstance(features, np.ndarray):
        features = list(features)
        if not _is_table(features):
            return _from_lists(features, default_names(len(features)), items)
    return _from_array(np.asarray(features), items)


def _is_path(text: str) -> bool:
    return bool(os.path.splitext(text)[1]) or os.path.isfile(text)


def _is_table(rows: list[Any]) -> bool:
    """Tell nested lists of 0 and 1 from lists of labels."""
    if len(rows) < 2 or not all(isinstance(row, Sequence | np.ndarray) for row in rows):
        return False
    return len({len(row) for row in rows}) == 1 and all(
        not isinstance(cell, str) and np.ndim(cell) == 0 and cell in (0, 1)
        for row in rows
        for cell in row
    )


def _from_lists(
    groups: list[Any], names: tuple[str, ...], items: tuple[str, ...] | None
) -> Features:
    for name, group in zip(names, groups, strict=True):
        if isinstance(group, str) or not isinstance(group, Iterable):
            raise InputError(f"Feature {name!r} must be a list of labels, not {group!r}.")
    # A set's order changes from run to run, and would change the order of the items with it.
    groups = [sorted(map(str, g)) if isinstance(g, set | frozenset) else list(g) for g in groups]
    if items is None:
        items = tuple(dict.fromkeys(str(label) for group in groups for label in group))
    members = np.zeros((len(items), len(groups)), dtype=bool)
    for column, (name, group) in enumerate(zip(names, groups, strict=True)):
        rows = positions(group, items, f"Feature {name!r}")
        as_labels(group, f"member of feature {name!r}")
        members[rows, column] = True
    return Features(members, items, names)


def _from_frame(frame: pd.DataFrame, items: tuple[str, ...] | None) -> Features:
    rows = as_labels(frame.index)
    numbered = frame.columns.equals(pd.RangeIndex(frame.shape[1]))
    names = None if numbered else as_labels(frame.columns, "feature")
    if items is None or (rows == as_labels(range(len(rows))) and set(rows) != set(items)):
        return _from_array(frame.to_numpy(), items or rows, names)
    positions(rows, items, "The feature table")
    if absent := [label for label in items if label not in set(rows)]:
        raise InputError(f"The feature table has no row for {listed(absent)}.")
    return _from_array(frame.to_numpy()[positions(items, rows, "The data")], items, names)


def _from_array(
    table: np.ndarray, items: tuple[str, ...] | None, names: tuple[str, ...] | None = None
) -> Features:
    if table.ndim != 2 or (items is not None and len(table) != len(items)):
        expected = "" if items is None else f" with {len(items)} rows"
        raise InputError(
            f"features must be an items × features table{expected}, not of shape {table.shape}."
        )
    items = items or as_labels(range(len(table)))
    names = names or default_names(table.shape[1])
    invalid = ~pd.DataFrame(table).isin([0, 1]).to_numpy(dtype=bool)
    if invalid.any():
        row, column = np.argwhere(invalid)[0]
        raise InputError(
            f"Memberships must be 0 or 1, but feature {names[column]!r} has "
            f"{str(table[row, column])!r} for item {items[row]!r}."
        )
    return Features(table.astype(bool), items, names)


def check_sizes(features: Features, sideless: np.ndarray) -> None:
    """Features hold 2 to n − 1 items: a one-item feature sends the GCC to −∞ as ρ nears 1."""
    least = np.where(sideless, 1, 2)  # without sides, one item stands for all the others
    for name, inside, smallest in zip(features.names, features.members.T, least, strict=True):
        size = int(inside.sum())
        if size == len(inside):
            raise InputError(f"Feature {name!r} holds every item, which is the constant's job.")
        if size < smallest:
            which = f" ({listed(np.array(features.labels)[inside])})" if size else ""
            raise InputError(
                f"Feature {name!r} holds {counted(size, 'item')}{which}, but needs at least 2."
            )


def check_rank(
    features: Features, design: np.ndarray, rho: float | None, sideless: np.ndarray
) -> None:
    """Refuse features whose weights cannot be told apart. The design may end with the constant."""
    if not (redundant := redundant_features(design, len(features.names))).any():
        return
    column, names = int(redundant.argmax()), [*map(repr, features.names), "the constant"]
    earlier = np.array([*range(len(features.names), design.shape[1]), *range(column)], dtype=int)
    others = earlier[abs(np.linalg.lstsq(design[:, earlier], design[:, column])[0]) > 1e-6].tolist()
    if not others:
        cause = "affects no observed pair"
    elif len(others) == 1:
        cause = f"has the same effect as {names[others[0]]}"
    else:
        cause = f"is a combination of {', '.join(names[other] for other in others[:MOST_NAMED])}"
        if len(others) > MOST_NAMED:
            cause += f" and {len(others) - MOST_NAMED} more"
    where = "" if rho is None else f" at ρ = {rho:g}"
    hint = " A distinctive feature and its complement are the same feature." * bool(sideless.any())
    raise InputError(f"The features are degenerate{where}: {names[column]} {cause}.{hint}")
