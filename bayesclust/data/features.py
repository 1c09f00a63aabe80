"""Features as users write them: a table of 0 and 1, or lists of labels."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import compress
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayesclust.data.labels import as_labels, positions
from bayesclust.errors import InputError, as_list, check_count, listed

FEATURE_LIMIT = 200
NamedLists = dict[str, list[str]]  # each feature's items, by the feature's name


class Features(NamedTuple):
    members: np.ndarray  # bool, (n_items, n_features)
    labels: tuple[str, ...]
    names: tuple[str, ...]


def default_names(n_features: int) -> tuple[str, ...]:
    return tuple(f"F{number}" for number in range(1, n_features + 1))


def renamed(present: tuple[str, ...], names: Mapping[str, str] | Sequence[str]) -> tuple[str, ...]:
    if isinstance(names, Mapping):
        unknown = [name for name in names if name not in present]
        if unknown:
            raise InputError(f"There is no feature {listed(unknown)}, only {listed(present, 20)}.")
        names = [names.get(name, name) for name in present]
    new = as_labels(names, "feature")
    if len(new) != len(present):
        raise InputError(f"There are {len(new)} names for {len(present)} features.")
    return new


def per_feature(what: str, values: object, names: Sequence[str]) -> list[Any]:
    """A value for each feature, from a list in their order, or a dict or Series by name."""
    if isinstance(values, pd.Series) and set(map(str, values.index)) == set(names):
        values = values.to_dict()
    if isinstance(values, Mapping):
        by_name = {str(name): value for name, value in values.items()}
        if set(by_name) != set(names):
            raise InputError(f"{what} are for {listed(by_name)}, not the features {listed(names)}.")
        return [by_name[name] for name in names]
    in_order = as_list(values)
    if len(in_order) != len(names):
        raise InputError(f"There are {len(in_order)} {what} for {len(names)} features.")
    return in_order


def item_lists(members: np.ndarray, labels: Sequence[str]) -> list[list[str]]:
    return [list(compress(labels, inside)) for inside in members.T]


def check_feature_count(name: str, value: object) -> int:
    count = check_count(name, value, least=0)
    if count > FEATURE_LIMIT:
        raise InputError(f"{name} is limited to {FEATURE_LIMIT}, but is {count}.")
    return count


def as_features(features: object, labels: Iterable[object] | None = None) -> Features:
    """Accept an items × features array or DataFrame, or lists of labels, perhaps in a dict.

    Without `labels`, the items are the ones that the features mention.
    """
    items = None if labels is None else as_labels(labels)
    if isinstance(features, pd.DataFrame):
        return _from_frame(features, items)
    if isinstance(features, Mapping):
        columns = list(features.values())
        if columns and all(isinstance(column, Mapping) for column in columns):
            return _from_frame(pd.DataFrame(features).fillna(0), items)  # from DataFrame.to_dict
        return _from_lists(columns, as_labels(features, "feature"), items)
    if isinstance(features, np.ndarray):
        return _from_array(features, items)
    if isinstance(features, str) or not isinstance(features, Iterable):
        raise InputError(
            f"features must be an items × features table or lists of labels, or a file of them, "
            f"not a {type(features).__name__}."
        )
    rows = list(features)
    if _is_table(rows):
        return _from_array(np.asarray(rows), items)
    return _from_lists(rows, default_names(len(rows)), items)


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
    lists: list[Any], names: tuple[str, ...], items: tuple[str, ...] | None
) -> Features:
    groups = []
    for name, group in zip(names, lists, strict=True):
        if isinstance(group, str) or not isinstance(group, Iterable):
            raise InputError(f"Feature {name!r} must be a list of labels, not {group!r}.")
        if isinstance(group, set | frozenset):
            # A set's order changes from run to run, and would change the order of the items.
            group = sorted(map(str, group))
        groups.append(list(group))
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
    absent = [label for label in items if label not in set(rows)]
    if absent:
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
