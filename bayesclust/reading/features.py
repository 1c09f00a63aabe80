"""A user's features, whether they are held in memory or in a file."""

import os
from collections.abc import Iterable, Sequence

import pandas as pd

from bayesclust.data.features import Features, NamedLists, as_features, default_names, item_lists
from bayesclust.data.labels import as_labels
from bayesclust.errors import InputError, listed
from bayesclust.reading.feature_files import read_features

CANDIDATE_LIMIT = 10_000


def parse_features(features: object, labels: Iterable[object] | None = None) -> Features:
    """Accept what `as_features` does, or the path of a file."""
    items = None if labels is None else as_labels(labels)
    if isinstance(features, os.PathLike) or (isinstance(features, str) and _is_path(features)):
        features = read_features(features, items)
    return as_features(features, items)


def _is_path(text: str) -> bool:
    return bool(os.path.splitext(text)[1]) or os.path.isfile(text)


def parse_keep_and_candidates(
    keep: object, candidates: object, labels: Sequence[str]
) -> tuple[NamedLists | None, NamedLists | None]:
    """Return both in the one form that settings and saved files hold."""
    kept = {} if keep is None else _named_lists(keep, labels)
    if candidates is None:
        return kept or None, None
    offered = _named_lists(candidates, labels)
    clashes = [name for name in kept if offered.get(name, kept[name]) != kept[name]]
    if clashes:
        if tuple(offered) != default_names(len(offered)):
            raise InputError(f"keep and candidates give {listed(clashes)} different members.")
        offered = {f"C{number}": items for number, items in enumerate(offered.values(), start=1)}
    return kept or None, offered


def _named_lists(features: object, labels: Sequence[str]) -> NamedLists:
    if isinstance(features, pd.Series):
        features = features.to_dict()
    members, _, names = parse_features(features, labels)
    if len(names) > CANDIDATE_LIMIT:
        raise InputError(f"There are {len(names):,} features, of at most {CANDIDATE_LIMIT:,}.")
    return dict(zip(names, item_lists(members, labels), strict=True))
