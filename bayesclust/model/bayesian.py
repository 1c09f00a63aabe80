"""A solution's features under priors: what the sampler draws from, and the evidence integrates."""

from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bayesclust.data.similarity import Similarity
from bayesclust.errors import InputError, Notice, listed
from bayesclust.lazy import cached_property
from bayesclust.model.members import structure_key
from bayesclust.model.noise import no_sigma_error
from bayesclust.model.people import PeopleEffect, unexplained_sd
from bayesclust.model.priors.half_normal import HalfNormal
from bayesclust.model.priors.hierarchy import Groups, Hierarchy
from bayesclust.model.priors.settings import Priors
from bayesclust.model.priors.simplex import Simplex
from bayesclust.model.rules.base import Rule
from bayesclust.model.rules.options import shape_option
from bayesclust.model.solution import Solution

WIDEST_SCALE = 5.0  # of a prior on log odds, in the family's units


@dataclass(frozen=True, eq=False)
class Model:
    """Build one with `of`.

    A fit to everyone's mean has one set of weights. If it `is_plain`, this is the papers' model,
    with independent pairs and the fit's σ. Otherwise it has a `PeopleEffect`, and σ is all that the
    features leave unexplained. A fit by participant or group gives a hierarchical model of each
    participant's own answers.
    """

    data: Similarity
    fitted: Solution  # the fit's own, at this model's σ
    names: tuple[str, ...]  # of the features
    priors: Priors
    is_plain: bool
    people: PeopleEffect
    is_hierarchical: bool
    is_tied: bool = False  # see `Hierarchy`

    @classmethod
    def of(
        cls,
        data: Similarity,
        fitted: Solution,
        names: tuple[str, ...],
        priors: Priors,
        is_plain: bool,
    ) -> Self:
        is_hierarchical = fitted.observations.by is not None
        people = PeopleEffect.none(fitted)
        if not (is_plain or is_hierarchical):
            people = PeopleEffect.of(data, fitted)
            fitted = fitted.with_sigma(unexplained_sd(fitted, people))
        model = cls(data, fitted, names, priors, is_plain, people, is_hierarchical)
        model._check_priors()
        return model

    def _check_priors(self) -> None:
        family = self.fitted.family
        priors = self.priors
        if not family.has_constant and priors.constant_scale != Priors().constant_scale:
            raise no_sigma_error(family, "constant_scale")
        if not family.is_least_squares and priors.weight_scale > WIDEST_SCALE:
            raise InputError(
                f"For {family.subject}, weight_scale is in units of {family.unit:g} in log odds, "
                f"and is limited to {WIDEST_SCALE:g}. The default of 0.5 gives "
                f"HalfNormal({family.unit / 2:g})."
            )
        if priors.sigma_scale is None:
            return
        if not family.has_sigma:
            raise no_sigma_error(family, "sigma_scale")
        if self.is_hierarchical:
            raise InputError(
                "sigma_scale does not apply to a fit by participant or group, whose posterior "
                "takes each participant's noise from their own residuals."
            )
        if self.fitted.deviance < 1e-12 * self.data.n_pairs:
            raise InputError("The features fit the data exactly, so σ cannot be inferred.")

    @cached_property
    def solution(self) -> Solution:
        """The features, fitted to the observations and under the family that this model has."""
        fitted = self.fitted
        if not self.is_hierarchical:
            return fitted
        people = fitted.family.observe(self.data, "participant")
        family = fitted.family.for_participants(people, fitted.rule.designs(fitted.pair_basis)[0])
        return Solution(people, family, fitted.rule, fitted.members)

    @cached_property
    def prior(self) -> HalfNormal | Simplex | Hierarchy:
        if self.is_hierarchical:
            groups = Groups.of(self.data.responses, self.fitted.observations.by)
            return Hierarchy(self.solution, groups, self.priors, self.is_tied)
        if self.rule.is_linear:
            return HalfNormal.of(self.solution, self.priors, self.best_sigma, self.people.moves)
        return Simplex(self.solution.parameters)

    @property
    def rule(self) -> Rule:
        return self.fitted.rule

    @property
    def is_conjugate(self) -> bool:
        """Whether the posterior of the weights is a truncated Gaussian."""
        return self.fitted.family.is_least_squares and isinstance(self.prior, HalfNormal)

    @property
    def has_peak(self) -> bool:
        """A hierarchical density grows without bound as an SD between people goes to zero."""
        return not self.is_hierarchical

    @property
    def has_few_unknowns(self) -> bool:
        """Whether their number is independent of the size of the study."""
        return not self.is_hierarchical

    @property
    def sigma_scale(self) -> float | None:
        """That of σ's prior, on the unit scale. None if σ is fixed."""
        if self.priors.sigma_scale is None:
            return None
        return self.priors.sigma_scale / self.data.scale.width

    @property
    def scalars(self) -> list[str]:
        """The unknowns besides the weights and the constant."""
        if self.sigma_scale is None:
            return list(self.rule.free)
        return [*self.rule.free, "sigma"]

    @property
    def best_sigma(self) -> float:
        solution = self.solution
        if self.sigma_scale is None:
            return solution.sigma
        return float(np.sqrt(solution.deviance / solution.observations.n_observed))

    @property
    def has_groups(self) -> bool:
        """Whether two or more groups have weights of their own."""
        return self.is_hierarchical and len(set(self.data.responses.groups)) > 1

    @property
    def coordinates(self) -> dict[str, list[str]]:
        """The labels along the dimensions of the unknowns."""
        coordinates = {"feature": list(self.names)}
        if self.people.size:
            coordinates["direction"] = [str(number + 1) for number in range(self.people.size)]
        if self.is_hierarchical:
            coordinates["participant"] = self.data.participants
            if self.data.groups:
                coordinates["group"] = list(dict.fromkeys(self.data.responses.groups))
        return coordinates

    def pair_names(self) -> np.ndarray:
        labels = np.array(self.data.labels, dtype=object)
        cells = self.solution.observations.cells
        return (labels + (" → " if cells.ordered else " ~ "))[cells.first] + labels[cells.second]

    def notices(self) -> Iterator[Notice]:
        if isinstance(self.prior, Hierarchy):
            yield from self.prior.groups.notices()

    def with_shapes(self, **shapes: float | str) -> Self:
        fitted = self.fitted.with_shapes(**shapes)
        if self.is_hierarchical:
            return replace(self, fitted=fitted)
        return self.of(self.data, fitted, self.names, self.priors, self.is_plain)

    def starting_from(self, **shapes: float) -> Self:
        """The same model, with its free shapes' present values moved."""
        return replace(self, fitted=self.fitted.with_rule(self.rule.at(**shapes)))

    def with_fixed_sigma(self) -> Self:
        """With an inferred σ held at its best value."""
        priors = replace(self.priors, sigma_scale=None)
        return replace(self, fitted=self.fitted.with_sigma(self.best_sigma), priors=priors)

    def without_differences(self) -> Self:
        """The rival of a hierarchical model, in which its groups, or else its people, are alike."""
        if not self.rule.is_linear:
            raise InputError(
                f"The {self.rule.name} model cannot be compared with a fit by participant or "
                "group, whose evidence is of each one's answers, as it has no model of people."
            )
        people = PeopleEffect.none(self.fitted)
        return replace(self, people=people, is_hierarchical=True, is_tied=True)


def on_the_same_observations(models: Sequence[Model]) -> list[Model]:
    """Models of the same data, changed so that their evidence can be compared.

    The evidence of a hierarchical model is that of each person's answers, and not of their means.
    So beside one, a pooled fit stands for a model of those answers without the differences.
    """
    if not any(model.is_hierarchical for model in models):
        return list(models)
    first = models[0].data
    if any(model.data.subset(first.labels) != first for model in models[1:]):
        raise InputError(
            "The fits' data have the same means, but not the same participants' answers, so a fit "
            "by participant or group cannot be compared with the others."
        )
    return [model if model.is_hierarchical else model.without_differences() for model in models]


def tied_notices(models: Mapping[Hashable, Model]) -> Iterator[Notice]:
    """Say what `on_the_same_observations` did."""
    tied = [name for name, model in models.items() if model.is_tied]
    if not tied:
        return
    prior = models[tied[0]].prior
    assert isinstance(prior, Hierarchy)
    alike = "everyone has the same weights"
    advice = ""
    if models[tied[0]].has_groups:
        advice = " To ask whether the groups differ at all, use evidence on the fit by group."
    if prior.groups.size > 1:
        alike = "people differ, but the groups have the same mean weights"
    yield Notice(
        "tied",
        f"The evidence is that of each participant's answers, so {listed(tied)} stands for the "
        f"model in which {alike}. Its rival expects every weight to differ, and so can lose where "
        f"only a few do.{advice} The GCC, BIC and VAF of fits that differ in by are of different "
        "data, so do not compare those columns.",
    )


def twin_notices(models: Mapping[Hashable, Model]) -> Iterator[Notice]:
    """A fit by participant and one by group give the same model, if all else is the same."""
    names_by_model: dict[tuple, list[Hashable]] = {}
    for name, model in models.items():
        if model.is_hierarchical and not model.is_tied:
            shapes = tuple(shape_option(model.rule, shape) for shape in model.rule.shapes)
            features = structure_key(model.rule, model.fitted.members)
            key = model.rule.name, shapes, features, model.data.responses.groups
            names_by_model.setdefault(key, []).append(name)
    for names in names_by_model.values():
        if len(names) > 1:
            yield Notice(
                "same-model",
                f"{listed(names)} are one hierarchical model, which has weights for both the "
                "participants and their groups. Their evidence differs only by its error, and "
                "their probabilities count that model twice, so keep only one of them.",
            )
