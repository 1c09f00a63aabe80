"""What searches on resampled data say about a fit."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from bayesclust.analysis.findings import first_versions
from bayesclust.analysis.fit import Fit
from bayesclust.analysis.tuning import TUNING
from bayesclust.errors import Notice
from bayesclust.model.blending import Resample
from bayesclust.model.feature_spaces import FOUND, GIVEN
from bayesclust.model.matching import NEAR_MATCH, best_matches
from bayesclust.recurrence.consensus import Found
from bayesclust.recurrence.rho import Interval
from bayesclust.recurrence.tuning import TUNING as RECURRENCE
from bayesclust.results import Result


@dataclass(frozen=True, eq=False, repr=False)
class Stability(Result):
    """How often a fit's features come back from resampled data. Made by `stability`.

    Attributes
    ----------
    fit : Fit
    resampled : "participants", "pairs" or "trials"
    n_resamples : int
        Fewer than were asked for, if `interrupted`.
    support : Series, by feature
        The share of resamples that hold a near match. A candidate must be chosen
        itself, and a kept feature must lower the GCC.
    findings : Series, by feature
        The first of the well-supported features that are versions of the same group, or its own
        name if it has no others.
    rho : Series, by resample
        The ρ that each one chose, or with the sampler each of twenty. None in a model without ρ.
    rho_interval : (lower, upper) or None
        As in `Analysis`.
    method : "search" or "sampler"
        What found each resample's features, beside the lasso. Studies of over 150 items get the
        sampler of memberships, which costs far less.
    random_seed : int
    notices : tuple of str
    """

    fit: Fit
    resampled: str
    random_seed: int
    interrupted: bool
    resamples: tuple[Resample, ...]
    rhos: tuple[float | None, ...]
    blend: tuple[float, ...]  # the factor in `predict` of each of a resample's structures
    n_counted: int  # how many of those may hold a match
    rho_interval: Interval | None
    method: str

    @property
    def n_resamples(self) -> int:
        return len(self.resamples)

    @cached_property
    def _matches(self) -> list[tuple[np.ndarray, np.ndarray]]:
        members = self.fit.solution.members
        origins = self.fit.solution.origins

        def match(resample: Resample) -> tuple[np.ndarray, np.ndarray]:
            counted = resample[: self.n_counted]
            found = Found.of(counted, self.fit.solution.space, self.fit.rho)
            index, matches = best_matches(members, found.sides)
            for feature in np.flatnonzero(origins != FOUND):
                held = resample[0].members if origins[feature] == GIVEN else found.members
                index[feature] = (held == members[:, [feature]]).all(axis=0).any()
                matches[:, feature] = members[:, feature]
            return index, matches

        return [*map(match, self.resamples)]

    @property
    def support(self) -> pd.Series:
        is_near = [index >= NEAR_MATCH for index, _ in self._matches]
        return pd.Series(np.mean(is_near, axis=0), self.fit.weights.index, name="support")

    @property
    def findings(self) -> pd.Series:
        solution = self.fit.solution
        overlap = np.array([index for index, _ in self._matches])
        is_exact = (overlap == 1).mean(axis=0) >= RECURRENCE.well_supported
        is_supported = self.support.to_numpy() >= RECURRENCE.well_supported
        may_merge = is_supported & (solution.origins == FOUND)
        names = self.fit.weights.index
        first = first_versions(solution.members, may_merge, is_exact)
        return pd.Series(names[first], names, name="finding")

    @property
    def rho(self) -> pd.Series | None:
        if self.fit.rho is None:
            return None
        return pd.Series(self.rhos, name="rho", dtype=float).rename_axis("resample")

    def memberships(self) -> pd.DataFrame:
        """Items × features: the share of resamples whose best match to the feature has the item."""
        shares = np.mean([match for _, match in self._matches], axis=0)
        features = self.fit.features
        return pd.DataFrame(shares, features.index, features.columns)

    def typicality(self) -> pd.DataFrame:
        """Items × features: how much more alike an item is to the members than to the other items.

        It is on the scale of `predict`, and is highest for a feature's best examples.
        """
        features = self.fit.features
        similarities = np.nan_to_num(self._similarities)

        def mean_with(is_partner: np.ndarray) -> np.ndarray:
            return similarities @ is_partner / (is_partner.sum(axis=0) - is_partner).clip(1)

        members = features.to_numpy(float)
        leads = mean_with(members) - mean_with(1 - members)
        return pd.DataFrame(leads, features.index, features.columns)

    def summary(self) -> pd.DataFrame:
        """A row per feature, in the fit's order.

        Returns
        -------
        DataFrame
            `items`, `size`, `weight` and `support`; and `unsure`, the items that are on the fit's
            side of the feature, in or out, in under 80% of the resamples' best matches.
        """
        shares = self.memberships()
        is_unsure = shares.where(self.fit.features, 1 - shares) < TUNING.sure_member - 1e-9
        unsure = [list(shares.index[is_unsure[name]]) for name in shares]
        table = self.fit.summary()[["items", "size", "weight"]].join(self.support)
        return table.assign(unsure=pd.Series(unsure, table.index, dtype=object))

    def predict(self) -> pd.DataFrame:
        """Return the similarities as the fit does, averaged over the resamples' structures.

        Those have more features than the fit, as averaging cancels the noise in the light ones.
        For choices, the average is scaled to suit the trials that each resample left out.
        """
        labels = self.fit.data.labels
        return pd.DataFrame(self._similarities, index=labels, columns=labels, copy=True)

    @cached_property
    def _similarities(self) -> np.ndarray:
        total = sum(
            factor * rule.matrix(members, parameters)
            for resample in self.resamples
            for factor, (rule, members, parameters) in zip(self.blend, resample, strict=True)
            if factor
        )
        return np.divide(total, self.n_resamples)

    @property
    def notices(self) -> tuple[Notice, ...]:
        return tuple(self._notices())

    def _notices(self) -> Iterator[Notice]:
        if self.interrupted:
            yield Notice(
                "interrupted",
                f"The resampling was interrupted, so support is from only {self.n_resamples} "
                "resamples. Run it again to the end before you report it.",
            )
        elif self.n_resamples < TUNING.enough_resamples:
            text = f"Support is rough with under {TUNING.enough_resamples} resamples: ask for 100."
            yield Notice("few-resamples", text)
        n_people = len(self.fit.data.participants)
        stands_in = self.resampled != "participants"
        if self.fit.n_features and 1 < n_people < TUNING.enough_participants:
            how = f"{self.resampled} were resampled in their place, and " if stands_in else ""
            yield Notice(
                "few-to-resample",
                f"With only {n_people} participants, {how}support says little about other people. "
                f"Test at least {TUNING.enough_participants} before you rely on it.",
            )
        elif self.fit.n_features and n_people > 1 and stands_in:
            yield Notice(
                "few-to-resample",
                f"A group has under {TUNING.fewest_participants} participants, so "
                f"{self.resampled} were resampled in their place, and support says little about "
                "other people.",
            )
