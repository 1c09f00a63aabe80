"""Which features a structure may hold, and what it costs to choose them.

Kept features were not chosen from the data, and cost nothing. The number of other features is
uniform. They may be any subsets of the items, or else they come from a list of candidates.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from typing import ClassVar, Protocol, Self

import numpy as np
from scipy.special import gammaln

from bayesclust.data.features import NamedLists, as_features
from bayesclust.errors import InputError, Notice, counted, listed
from bayesclust.model.criteria import membership_cost

GIVEN = "given"  # kept
CHOSEN = "chosen"  # among candidates
FOUND = "found"  # among all subsets

Names = Mapping[bytes, str]  # each feature's name, by the bytes of its column of `members`


class FeatureSpace(Protocol):
    """The prior over structures. Every structure starts with the kept features, in their order."""

    @property
    def kept(self) -> Names: ...

    @property
    def candidates(self) -> Names:
        """The only other features allowed. It is empty if any subset is allowed."""

    @property
    def notices(self) -> tuple[Notice, ...]: ...

    @property
    def n_kept(self) -> int: ...

    @property
    def is_stated(self) -> bool:
        """Whether the user named any feature in advance."""

    def n_fixed(self, n_features: int) -> int:
        """How many features, from the first on, have members that may not change."""

    def most_features(self, limit: int) -> int:
        """The limit, or fewer if the space runs out of features."""

    def size_costs(self, n_items: int, sizes: np.ndarray) -> np.ndarray:
        """What a feature of each size adds to the cost, unless it was kept."""

    def count_costs(self, counts: np.ndarray) -> np.ndarray:
        """What so many such features add together."""

    def cost(self, members: np.ndarray) -> float:
        """−ln prior of a structure, up to a constant."""

    def origins(self, members: np.ndarray) -> np.ndarray:
        """`GIVEN`, `CHOSEN` or `FOUND`, for each feature."""

    def names(self, members: np.ndarray) -> tuple[str, ...]:
        """Each feature's stated name, or else F1, F2 and so on."""

    def keeping(self, kept: Names) -> Self:
        """The same space with other kept features."""


@dataclass(frozen=True, eq=False)
class Subsets:
    """Besides the kept features, any subset of 2 to n − 1 items."""

    kept: Names = field(default_factory=dict)
    candidates: Names = field(default_factory=dict)
    notices: tuple[Notice, ...] = ()

    origin: ClassVar[str] = FOUND

    @property
    def n_kept(self) -> int:
        return len(self.kept)

    @property
    def is_stated(self) -> bool:
        return bool(self.kept or self.candidates)

    def n_fixed(self, n_features: int) -> int:
        return self.n_kept

    def most_features(self, limit: int) -> int:
        return limit

    def size_costs(self, n_items: int, sizes: np.ndarray) -> np.ndarray:
        return membership_cost(n_items, sizes)

    def count_costs(self, counts: np.ndarray) -> np.ndarray:
        return -gammaln(counts + 1)  # the m! orders of the features are one structure

    def cost(self, members: np.ndarray) -> float:
        sizes = members.sum(axis=0)
        if self.kept:
            sizes = sizes[self.origins(members) != GIVEN]
        for_members = self.size_costs(len(members), sizes).sum()
        return float(for_members + self.count_costs(np.array(len(sizes))))

    def origins(self, members: np.ndarray) -> np.ndarray:
        # Each kept feature counts once, since the mixed model may find it again as the other kind.
        unused = dict(self.kept)
        origins = [GIVEN if unused.pop(bytes(column), "") else self.origin for column in members.T]
        return np.array(origins, dtype=object)

    def names(self, members: np.ndarray) -> tuple[str, ...]:
        taken = set(self.kept.values())
        unused = {**self.candidates, **self.kept}
        spare = (f"F{number}" for number in count(1) if f"F{number}" not in taken)
        return tuple(unused.pop(bytes(column), "") or next(spare) for column in members.T)

    def keeping(self, kept: Names) -> Self:
        return replace(self, kept=kept)


class Candidates(Subsets):
    """Besides the kept features, m of the K candidates, at a cost of ln C(K, m)."""

    origin = CHOSEN

    def n_fixed(self, n_features: int) -> int:
        return n_features

    def most_features(self, limit: int) -> int:
        return min(limit, self.n_kept + len(self.candidates))

    def size_costs(self, n_items: int, sizes: np.ndarray) -> np.ndarray:
        return np.zeros(sizes.shape)

    def count_costs(self, counts: np.ndarray) -> np.ndarray:
        total = len(self.candidates)
        return gammaln(total + 1) - gammaln(counts + 1) - gammaln(total - counts + 1)


ANY_SUBSETS: FeatureSpace = Subsets()


def feature_space(
    keep: NamedLists | None, candidates: NamedLists | None, labels: Sequence[str]
) -> FeatureSpace:
    kept: dict[bytes, str] = {}
    for key, name in _keyed(keep or {}, labels):
        if key in kept:
            raise InputError(f"The kept features {kept[key]!r} and {name!r} are the same.")
        kept[key] = name
    if candidates is None:
        return Subsets(kept)

    offered: dict[bytes, str] = {}
    unfit = []
    twins = []
    for key, name in _keyed(candidates, labels):
        if not 2 <= sum(key) < len(labels):
            unfit.append(name)
            continue
        first_name = kept.get(key) or offered.setdefault(key, name)
        if first_name != name:
            twins.append(f"{name} = {first_name}")
    if not offered:
        raise InputError(
            f"candidates leaves nothing to choose. One must hold 2 to {len(labels) - 1} items, "
            "and not be kept already."
        )
    return Candidates(kept, offered, tuple(_set_aside(unfit, twins)))


def check_room(space: FeatureSpace, **limits: int | None) -> None:
    for name, limit in limits.items():
        if limit is not None and limit < space.n_kept:
            raise InputError(f"{name} is {limit}, but it counts the {space.n_kept} kept too.")


def _keyed(lists: NamedLists, labels: Sequence[str]) -> Iterator[tuple[bytes, str]]:
    features = as_features(lists, labels)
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
