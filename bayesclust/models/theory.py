"""Features stated in advance, and the price of a structure that builds on them.

Kept features were not chosen from the data, and cost nothing. The number of others is uniform.
Choosing m of K candidates then costs ln C(K, m). Without candidates, the others may hold any items.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import gammaln

from bayesclust.errors import InputError, Notice, counted, listed
from bayesclust.models import criteria
from bayesclust.models.features import Features, default_names, item_lists, parse_features

CANDIDATE_LIMIT = 10_000
GIVEN, CHOSEN, FOUND = "given", "chosen", "found"
NamedLists = dict[str, list[str]]


def as_named_lists(keep: Any, candidates: Any, labels: Sequence[str]) -> dict[str, Any]:
    """A user's `keep` and `candidates`, in the one form that settings and saved files hold."""

    def named(features: Any) -> NamedLists:
        features = features.to_dict() if isinstance(features, pd.Series) else features
        members, _, names = parse_features(features, labels)
        if len(names) > CANDIDATE_LIMIT:
            raise InputError(f"There are {len(names):,} features, of at most {CANDIDATE_LIMIT:,}.")
        return dict(zip(names, item_lists(members, labels), strict=True))

    kept = {} if keep is None else named(keep)
    pool = None if candidates is None else named(candidates)
    if pool and (clashes := [name for name in kept if pool.get(name, kept[name]) != kept[name]]):
        if tuple(pool) != default_names(len(pool)):
            raise InputError(f"keep and candidates give {listed(clashes)} different members.")
        pool = {f"C{number}": own for number, own in enumerate(pool.values(), start=1)}
    return {"keep": kept or None, "candidates": pool}


@dataclass(frozen=True, eq=False)
class Theory:
    """Each feature's name, by the bytes of its members. A structure starts with the kept ones."""

    kept: dict[bytes, str] = field(default_factory=dict)
    candidates: dict[bytes, str] = field(default_factory=dict)
    notices: tuple[Notice, ...] = ()

    @classmethod
    def of(cls, settings: Any, labels: Sequence[str]) -> Self:
        """From anything with the `keep` and `candidates` of `as_named_lists`."""
        kept: dict[bytes, str] = {}
        for key, name in _keyed(parse_features(settings.keep or {}, labels)):
            if kept.setdefault(key, name) != name:
                raise InputError(f"The kept features {kept[key]!r} and {name!r} are the same.")
        if settings.candidates is None:
            return cls(kept)
        pool: dict[bytes, str] = {}
        unfit, twins = [], []
        for key, name in _keyed(parse_features(settings.candidates, labels)):
            if not 2 <= sum(key) < len(labels):
                unfit.append(name)
            elif (first := kept.get(key) or pool.setdefault(key, name)) != name:
                twins.append(f"{name} = {first}")
        if not pool:
            raise InputError(
                f"candidates leaves nothing to choose. One must hold 2 to {len(labels) - 1} items, "
                "and not be kept already."
            )
        return cls(kept, pool, tuple(_set_aside(unfit, twins)))

    def __bool__(self) -> bool:
        return bool(self.kept or self.candidates)

    @property
    def n_kept(self) -> int:
        return len(self.kept)

    def n_fixed(self, n_features: int) -> int:
        """How many features, from the first on, have members that may not change."""
        return n_features if self.candidates else self.n_kept

    def most_features(self, limit: int) -> int:
        return min(limit, self.n_kept + len(self.candidates)) if self.candidates else limit

    def check_room(self, **limits: int | None) -> None:
        for name, limit in limits.items():
            if limit is not None and limit < self.n_kept:
                raise InputError(f"{name} is {limit}, but it counts the {self.n_kept} kept too.")

    def origins(self, members: np.ndarray) -> np.ndarray:
        """`GIVEN`, `CHOSEN` or `FOUND`. The mixed model may find a kept feature's other kind."""
        unused, other = dict(self.kept), CHOSEN if self.candidates else FOUND
        origins = [GIVEN if unused.pop(bytes(own), None) else other for own in members.T]
        return np.array(origins, dtype=object)

    def names(self, members: np.ndarray) -> tuple[str, ...]:
        taken, unused = set(self.kept.values()), self.candidates | self.kept
        spare = (name for number in count(1) if (name := f"F{number}") not in taken)
        return tuple(unused.pop(bytes(own), "") or next(spare) for own in members.T)

    def cost(self, members: np.ndarray) -> float:
        """−ln prior of a structure, up to a constant."""
        others = members[:, self.origins(members) != GIVEN] if self.kept else members
        sizes = others.sum(axis=0)
        return float(self.size_costs(len(members), sizes).sum() + self.count_costs(len(sizes)))

    def size_costs(self, n_items: int, sizes: np.ndarray) -> np.ndarray:
        """What each feature that was not kept adds to the cost."""
        return 0.0 * sizes if self.candidates else criteria.membership_cost(n_items, sizes)

    def count_costs(self, counts: Any) -> Any:
        """What so many such features add together. Their order does not matter: hence m!."""
        size = len(self.candidates)
        if not size:
            return -gammaln(counts + 1)
        return gammaln(size + 1) - gammaln(counts + 1) - gammaln(size - counts + 1)


NO_THEORY = Theory()


def as_rows(features: Iterable[bytes], n_items: int) -> np.ndarray:
    """Features × items, as the kernels hold them."""
    return np.frombuffer(b"".join(features), np.uint8).reshape(-1, n_items).copy()


def _keyed(features: Features) -> Iterator[tuple[bytes, str]]:
    return zip(map(bytes, features.members.T), features.names, strict=True)


def _set_aside(unfit: list[str], twins: list[str]) -> Iterator[Notice]:
    if unfit:
        yield Notice(
            "unfit-candidates",
            f"{counted(len(unfit), 'candidate')} left out, for holding under 2 of these items or "
            f"all of them: {listed(unfit)}.",
        )
    if twins:
        yield Notice(
            "twin-candidates",
            f"{counted(len(twins), 'candidate')} left out, for having the same members as an "
            f"earlier feature, whose name stands for both: {listed(twins)}.",
        )
