"""Features that are versions of one finding.

A group with a graded edge, such as the berries, comes out as several features that share a core and
differ in the rest. They keep their own weights in the model, but are one thing to report.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from itertools import combinations
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from bayesclust.analysis.summary import summarise_draws
from bayesclust.analysis.tuning import TUNING
from bayesclust.model.matching import overlaps

if TYPE_CHECKING:
    from bayesclust.analysis.fit import Fit
    from bayesclust.results import InferenceData


def first_versions(members: np.ndarray, may_merge: np.ndarray, is_exact: np.ndarray) -> np.ndarray:
    """(n_features,): for each feature, the first of those that make one finding with it.

    Two features are versions if they differ in only a few items, unless the resamples find both
    exactly. The versions of a finding must keep a core in common, or arcs would chain into one.
    """
    first = np.arange(members.shape[1])
    overlap = overlaps(members, members)
    pairs = combinations(np.flatnonzero(may_merge).tolist(), 2)
    for one, other in sorted(pairs, key=lambda pair: -overlap[pair]):
        n_differing = (members[:, one] != members[:, other]).sum()
        least = TUNING.version_overlap
        if n_differing > TUNING.few_differing:
            least = TUNING.large_version_overlap
        if overlap[one, other] < least or (is_exact[one] and is_exact[other]):
            continue
        in_either = np.isin(first, first[[one, other]])
        versions = members[:, in_either]
        if versions.all(axis=1).sum() >= TUNING.least_core * versions.any(axis=1).sum():
            first[in_either] = first[in_either].min()
    return first


def _numbered(name: str, count: int) -> list[str]:
    return [f"{name} ({number})" for number in range(1, count + 1)]


def finding_name(versions: Sequence[str], taken: Collection[str]) -> str:
    """Such as "F4+F7", or "berries" for the versions "berries (1)" and "berries (2)"."""
    stem = versions[0].removesuffix(" (1)")
    if len(versions) > 1 and versions == _numbered(stem, len(versions)) and stem not in taken:
        return stem
    return "+".join(versions)


def names_of_versions(names: Mapping[str, str], finding: pd.Series) -> dict[str, str]:
    """New names by feature, from new names by feature or by finding."""
    names = dict(names)
    for _, group in finding.groupby(finding, sort=False):
        versions = list(group.index)
        present = finding_name(versions, finding.index)
        if present in names and present not in finding.index:
            names.update(zip(versions, _numbered(names.pop(present), len(versions)), strict=True))
    return names


def findings_table(
    summary: pd.DataFrame, fit: Fit, posterior: InferenceData | None, prob: float
) -> pd.DataFrame:
    """An analysis's summary with a row for each finding, named after all its versions.

    Members that only some versions have are unsure. The weight is the versions' sum, which is what
    they add to a pair of sure members.
    """
    rows = {}
    for _, versions in summary.groupby("finding", sort=False):
        row = versions.iloc[0].copy()
        if len(versions) > 1:
            features = fit.features[versions.index]
            is_member = features.any(axis=1)
            is_unsure = is_member & ~features.all(axis=1)
            row["items"] = list(features.index[is_member])
            row["unsure"] = list(features.index[is_unsure])
            row["support"] = versions["support"].max()
            row[["weight", "explains"]] = versions[["weight", "explains"]].sum()
            if posterior is not None:
                row.update(_total_weight(posterior, list(versions.index), prob))
        rows[finding_name(list(versions.index), fit.names)] = row
    table = pd.DataFrame(rows.values(), pd.Index(rows, dtype=str), summary.columns)
    return table.infer_objects()


def _total_weight(posterior: InferenceData, names: list[str], prob: float) -> pd.Series:
    draws = posterior.posterior
    totals = draws["weight"].sel(feature=names).sum("feature").to_numpy().ravel()
    estimates = summarise_draws(pd.DataFrame(totals), prob).iloc[0]
    if "weight_sd" in draws:  # the model takes people's weights to vary independently
        variances = (draws["weight_sd"].sel(feature=names) ** 2).sum("feature")
        estimates["weight_sd"] = float(np.sqrt(variances).mean())
    return estimates
