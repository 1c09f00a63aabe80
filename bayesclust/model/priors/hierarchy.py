"""Each participant's parameters are normal, around half-normal means of their group's."""

from collections.abc import Iterator
from dataclasses import dataclass
from types import ModuleType
from typing import NamedTuple, Self

import numpy as np

from bayesclust.data.groups import numbered
from bayesclust.data.responses.base import Responses
from bayesclust.errors import InputError, Notice, listed
from bayesclust.lazy import cached_property
from bayesclust.model.priors.base import Arrays, name_parameters
from bayesclust.model.priors.settings import Priors, parameter_scales
from bayesclust.model.rules.base import Tensor
from bayesclust.model.solution import Solution

SPREAD_SHARE = 0.5  # the prior scale of an SD between people, as a share of its mean's
POOLING_ROUNDS = 15
MOST_GROUPS = 100
ENOUGH_PEOPLE = 5  # with fewer, the prior on the spread decides the intervals
ZERO = -1  # in a layout


class Groups(NamedTuple):
    """The groups that have a mean and a spread of their own."""

    names: tuple[str, ...]  # of the data's groups
    of_person: np.ndarray  # (n_participants,): all 0 unless some group has two people
    shares: np.ndarray  # (n_groups,): of the population, as in the mean of the fit's own weights

    @classmethod
    def of(cls, responses: Responses, by: str | None) -> Self:
        group, names = numbered(responses.groups)
        n_people = len(responses.participants)
        if len(names) in (0, n_people):  # lone people are their own groups
            group = np.zeros(n_people, dtype=int)
        elif len(names) > MOST_GROUPS:
            raise InputError(f"The posterior takes {MOST_GROUPS} groups, not {len(names)}.")
        sizes = np.ones(group.max() + 1) if by == "group" else np.bincount(group)
        return cls(names, group, sizes / sizes.sum())

    @property
    def size(self) -> int:
        return len(self.shares)

    @property
    def are_lone(self) -> bool:
        """Whether each of the data's groups is one person."""
        return len(self.names) > self.size

    def notices(self) -> Iterator[Notice]:
        if self.are_lone:
            yield Notice(
                "lone-groups",
                f"Each group ({listed(self.names, 3)}) is one matrix, so nothing shows how people "
                "vary within it. Its intervals allow only for noise in the pairs, and so are about "
                "these matrices, and not about other people in such groups.",
            )
        is_few = np.bincount(self.of_person) < ENOUGH_PEOPLE
        if is_few.any():
            where = f" in {listed(np.array(self.names)[is_few])}" if self.size > 1 else ""
            yield Notice(
                "few-people",
                f"Under {ENOUGH_PEOPLE} participants{where} say little about how people vary, so "
                "the width of the intervals for their mean rests on the prior.",
            )


class PersonalQuadratics(NamedTuple):
    """For each person, a Gaussian that is like their likelihood where their parameters lie."""

    centres: np.ndarray  # (n_participants, n_free): partly pooled
    information: np.ndarray  # (n_participants, n_free, n_free): H
    pulls: np.ndarray  # (n_participants, n_free): Hŵ, which stays finite where the peak ŵ does not


def times(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """Each person's matrix times their vector."""
    return (matrices @ vectors[..., None])[..., 0]


@dataclass(frozen=True, eq=False)
class Hierarchy:
    """The *population* is an array of (2, n_groups, n_free): the means, and then the SDs."""

    people: Solution  # the features, fitted to each participant
    groups: Groups
    priors: Priors
    # Whether the top level is taken away: groups share their mean weights or, if there are no
    # groups of several people, everyone has the same weights. The constants differ as before.
    is_tied: bool = False

    source_prefix = "participant_"

    @property
    def n_free(self) -> int:
        return self.people.n_features + self.people.family.has_constant

    @cached_property
    def scales(self) -> np.ndarray:
        """Those of the population's priors."""
        people = self.people
        of_means = parameter_scales(self.priors, people.n_features, people.family.unit)
        both = np.outer([1, SPREAD_SHARE], of_means[: self.n_free])
        return both[:, None].repeat(self.groups.size, axis=1)

    @cached_property
    def layout(self) -> np.ndarray:
        """For each entry of the population, which distinct unknown it is, or `ZERO`."""
        layout = np.arange(self.scales.size).reshape(self.scales.shape)
        weights = slice(self.people.n_features)
        if self.is_tied and self.groups.size > 1:
            layout[0, :, weights] = layout[0, 0, weights]
        elif self.is_tied:
            layout[1, :, weights] = ZERO
        is_unknown = layout != ZERO
        layout[is_unknown] = np.unique(layout[is_unknown], return_inverse=True)[1]
        return layout

    @cached_property
    def n_unknowns(self) -> int:
        return int(self.layout.max(initial=ZERO)) + 1

    def population(self, unknowns: np.ndarray) -> np.ndarray:
        """From (..., n_unknowns)."""
        padded = np.concatenate([unknowns, np.zeros((*unknowns.shape[:-1], 1))], axis=-1)
        return padded[..., self.layout]

    def sum_by_unknown(self, amounts: np.ndarray) -> np.ndarray:
        """From an amount for each entry of the population, such as a slope, to (n_unknowns,)."""
        return np.bincount(self.layout.ravel() + 1, amounts.ravel(), self.n_unknowns + 1)[1:]

    def unknowns(self, population: np.ndarray) -> np.ndarray:
        """The nearest to this population."""
        return self.sum_by_unknown(population) / self.sum_by_unknown(np.ones(self.scales.shape))

    @cached_property
    def quadratics(self) -> PersonalQuadratics:
        """By some rounds of EM. They need not converge, as only a sampler's speed is at stake."""
        people = self.people
        cells = people.observations.cells
        design = people.cell_design[:, : self.n_free]
        longest_step = people.family.unit / 10
        centres = people.estimate.parameters[:, : self.n_free]
        errors = np.full(self.n_free, longest_step**2)
        for _ in range(POOLING_ROUNDS):
            expansion = people.family.expand(people.observations, cells.combine(design, centres))
            information = expansion.information(design)
            pulls = times(information, centres) + cells.weigh_by_source(expansion.slopes, design)
            variances = centres.var(axis=0) + errors
            covariances = np.linalg.inv(information + np.diag(1 / variances))
            target = times(covariances, pulls + centres.mean(axis=0) / variances)
            centres = centres + (target - centres).clip(-longest_step, longest_step)
            errors = covariances.mean(axis=0).diagonal()
        return PersonalQuadratics(centres, information, pulls)

    def name_draws(self, population: np.ndarray, people: np.ndarray) -> Arrays:
        """From (..., 2, n_groups, n_free) and (..., n_participants, n_free)."""
        means, spreads = np.moveaxis(population, -3, 0)
        groups = self.groups
        levels = {
            "{}": groups.shares @ means,
            "participant_{}": people,
            "{}_sd": np.sqrt(groups.shares @ spreads**2),
        }
        if groups.size > 1:
            levels["group_{}_sd"] = spreads
        if groups.names:
            levels["group_{}"] = means if len(groups.names) == groups.size else people
        return name_parameters(levels, self.people.n_features)

    def add_variables(self, pm: ModuleType) -> Tensor:
        n_features = self.people.n_features
        parts = [np.zeros((len(self.groups.of_person), 0))]
        if n_features:
            parts.append(self._add_levels(pm, "weight", slice(n_features), ("feature",)))
        if self.n_free > n_features:
            parts.append(self._add_levels(pm, "constant", -1, ())[:, None])
        return pm.math.concatenate(parts, axis=1)

    def _add_levels(
        self, pm: ModuleType, name: str, columns: int | slice, dims: tuple[str, ...]
    ) -> Tensor:
        """Add the variables of the weights, or of the constant. Return the participants' own."""
        from bayesclust.model.priors.transforms import PartlyPooled

        groups = self.groups
        mean_scale, spread_scale = self.scales[:, 0, columns]
        by_group = ("group", *dims)
        if groups.size == 1:
            mean = pm.HalfNormal(name, mean_scale, dims=dims or None)
            spread = pm.HalfNormal(f"{name}_sd", spread_scale, dims=dims or None)
        else:
            means = pm.HalfNormal(f"group_{name}", mean_scale, dims=by_group)
            spreads = pm.HalfNormal(f"group_{name}_sd", spread_scale, dims=by_group)
            pm.Deterministic(name, groups.shares @ means, dims=dims or None)
            pm.Deterministic(f"{name}_sd", (groups.shares @ spreads**2) ** 0.5, dims=dims or None)
            mean = means[groups.of_person]
            spread = spreads[groups.of_person]

        _, information, pulls = self.quadratics
        peaks = times(np.linalg.inv(information + np.diag(self.scales[0, 0] ** -2)), pulls)
        precisions = information.diagonal(axis1=1, axis2=2).clip(0)
        # A normal that starts at the data, as a chain can get lost on its way from the prior's
        # mean. An `initval` would stop PyMC from computing log likelihoods.
        participants = pm.CustomDist(
            f"participant_{name}",
            mean,
            spread,
            dist=lambda mean, sd, size: pm.Normal.dist(mean, sd, size=size),
            support_point=lambda *_: pm.math.constant(peaks[:, columns]),
            transform=PartlyPooled(peaks[:, columns], precisions[:, columns]),
            dims=("participant", *dims),
        )
        if groups.names and groups.size == 1:
            of_groups = participants if groups.are_lone else mean[None]
            pm.Deterministic(f"group_{name}", of_groups, dims=by_group)
        return participants
