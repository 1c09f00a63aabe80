"""What a user should know before trusting a fit."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from bayesclust.analysis.provenance import (
    has_own_sigma,
    reached_max_features,
    was_selected,
    won_its_search,
)
from bayesclust.data.features import FEATURE_LIMIT
from bayesclust.data.linkage import unlinked_notices
from bayesclust.errors import Notice, listed
from bayesclust.model.feature_spaces import FOUND, GIVEN
from bayesclust.model.gains import joining_features
from bayesclust.model.members import structure_key
from bayesclust.model.noise import as_means, sigma_notices
from bayesclust.model.rules.base import SYMBOLS
from bayesclust.model.weight_notices import weight_notices

if TYPE_CHECKING:
    from bayesclust.analysis.fit import Fit

CONDITIONAL = Notice(
    "conditional",
    "Conclusions about ρ are conditional on features that were searched for in the same data. Such "
    "features favour the ρ at which they were found, so this is not an unbiased test of ρ. Report "
    "the interval from analyse, which searches again at each ρ.",
)


def fit_notices(fit: Fit) -> Iterator[Notice]:
    solution = fit.solution
    yield from (notice for notice in fit.data.notices if notice.code == "reversed")
    yield from unlinked_notices(fit.data.labels, fit.data.pairs.linked_sets)
    joining = fit.weights.index[joining_features(solution)]
    if len(joining):
        yield Notice(
            "joined-sets",
            f"No rated pair links the parts of {listed(joining)}. The data therefore cannot show "
            "that those parts belong together, so read each as a feature of its own.",
        )
    yield from _search_notices(fit)
    yield from _doubts(fit)
    if fit.sigma is not None and fit.is_plain and not has_own_sigma(fit):
        spread = as_means(solution.observations).sd * fit.data.scale.width
        yield from sigma_notices(fit.sigma, spread, fit.residual_sd)
    yield from weight_notices(solution, fit.names)
    yield from shape_notices(fit)


def shape_notices(fit: Fit) -> Iterator[Notice]:
    rule = fit.solution.rule
    for shape in rule.free:
        symbol = SYMBOLS[shape]
        value = getattr(rule, shape)
        if shape == "asymmetry" and fit.rho == 1 and not fit.rho_free:
            yield Notice(
                "no-effect",
                "At ρ = 1 only shared features count, so λ has no effect. To test for asymmetry, "
                "search at a lower ρ.",
            )
        elif shape not in fit.solution.identified:
            yield Notice(
                "unidentified",
                f"These features leave {symbol} unidentified: other weights give the same "
                f"predictions at another {symbol}. The GCC and BIC are those of a fixed "
                f"{symbol} = {value:.3g}.",
            )
        elif not fit.weights.any():
            yield Notice(
                "zero-weights",
                f"Every weight is zero, so any {symbol} fits as well as {value:.3g}.",
            )
        elif value in rule.limits:
            yield Notice(
                "shape-at-edge",
                f"The best-fitting {symbol} is {value:g}, the edge of its range, where the GCC and "
                "Laplace's approximation are rough. The evidence itself is not affected.",
            )
    if fit.asymmetry_free and fit.is_plain and len(fit.data.participants) > 1:
        yield Notice(
            "mean-asymmetry",
            "λ's posterior and its Bayes factor are about the mean of these participants. If "
            "people differ in λ, both overstate what holds for others. Leave out sigma, and they "
            "allow for that.",
        )
    if fit.rho_free and was_selected(fit):
        yield CONDITIONAL
    has_sides = fit.rho_free or not rule.sideless(fit.n_features).all()
    if (
        has_sides
        and fit.record
        and FOUND in fit.solution.origins
        and fit.record.only_without_sides(structure_key(rule, fit.solution.members))
    ):
        yield Notice(
            "arbitrary-side",
            "These features were found at ρ = 0, where a feature means the same as the set of "
            "all the other items, and the smaller of the two was kept. At any other ρ, that "
            "arbitrary choice changes the scores.",
        )


def _search_notices(fit: Fit) -> Iterator[Notice]:
    settings = fit.settings
    if settings is None:
        return
    yield from fit.solution.space.notices
    or_fewer = "" if fit.sigma is None else ", or keep fewer{} with a larger σ"
    if fit.interrupted:
        yield Notice(
            "interrupted",
            "The search was interrupted: this is only the best structure found so far.",
        )
    if fit.n_starts_at_best == 1 and won_its_search(fit) and not fit.interrupted:
        yield Notice(
            "unsettled",
            f"The search has not settled: only 1 of its {fit.n_starts} independent starts reached "
            "this score, so another seed may give other features, most often the lighter ones. "
            f"Raise effort (--effort) above {settings.effort:g}{or_fewer.format(' features')}.",
        )
    if reached_max_features(fit):
        remedy = "Raise it (--max-features)"
        if settings.max_features == FEATURE_LIMIT:
            remedy = "That is the limit, so fit fewer items"
        yield Notice(
            "max-features",
            f"The search stopped at max_features ({settings.max_features}), and so is unfinished. "
            "Features may be missing, and those found may be distorted by standing in for them. "
            f"{remedy}{or_fewer.format('')}.",
        )


def _doubts(fit: Fit) -> Iterator[Notice]:
    """About a search's features that do not pay for themselves."""
    settings = fit.settings
    if settings is None:
        return
    is_unpaid = fit.gains["gain"] < fit.gains["cost"]
    is_given = fit.solution.origins == GIVEN
    unsupported = fit.gains.index[is_unpaid & is_given]
    if len(unsupported):
        level = "" if fit.sigma is None else f" (a residual SD of {fit.residual_sd:.2g})"
        yield Notice(
            "unsupported",
            f"At this level of noise{level}, the data do not "
            f"support {len(unsupported)} of the {is_given.sum()} given features "
            f"({listed(unsupported)}): the GCC is lower without them. They stay, marked as "
            "doubtful. What the fit misses counts as noise, and can hide a true but light feature.",
        )
    doubtful = fit.gains.index[is_unpaid & ~is_given]
    if len(doubtful):
        if fit.record and fit.record.listed:
            remedy = "Go by their support"
        elif settings.n_features is not None:
            remedy = "Search without n_features (--n-features)"
        elif fit.sigma is None:
            remedy = "Search again under these settings, or with more effort,"
        elif settings.structure_cost:
            remedy = "Search with a σ no smaller than the residual SD"
        else:
            remedy = "Search with the structure cost, which is the default,"
        yield Notice(
            "doubtful",
            f"{len(doubtful)} of {fit.n_features} features may be noise ({listed(doubtful)}), "
            f"because a search could find features that fit as well by chance. {remedy} to keep "
            "only those that stand out.",
        )
