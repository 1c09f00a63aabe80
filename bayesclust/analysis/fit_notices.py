"""What a user should know before trusting a fit."""

from collections.abc import Iterator

from bayesclust.analysis.labelled import (
    Labelled,
    has_own_sigma,
    reached_max_features,
    was_selected,
    won_its_search,
)
from bayesclust.data.features import FEATURE_LIMIT
from bayesclust.data.linkage import unlinked_notices
from bayesclust.data.noise import sigma_notices
from bayesclust.errors import Notice, counted, listed
from bayesclust.model.choices import ChoiceSolution
from bayesclust.model.feature_spaces import FOUND, GIVEN
from bayesclust.model.rules.base import SYMBOLS


def fit_notices(fit: Labelled) -> Iterator[Notice]:
    yield from (notice for notice in fit.data.notices if notice.code == "reversed")
    yield from unlinked_notices(fit.data.labels, fit.data.pairs.linked_sets)
    if fit._joins.any():
        yield Notice(
            "joined-sets",
            f"{listed(fit.weights.index[fit._joins])} joins groups of items with no rated pair "
            "between them. That is no finding: read each group as a feature of its own.",
        )
    yield from _search_notices(fit)
    if not (has_own_sigma(fit) or fit.of_choices):
        spread = fit.solution.observations.sd * fit.data.scale.width
        yield from sigma_notices(fit.sigma, spread, fit.residual_sd)
    if (own := fit.individual_weights) is not None and (loose := own.isna().any(axis=1)).any():
        what = "trials" if fit.of_choices else "pairs"
        yield Notice(
            "undetermined",
            f"The {what} that {listed(own.index[loose])} judged leave some of their weights "
            "undetermined. Those are blank (NaN), and are left out of the means. The posterior "
            "estimates them from everyone else's.",
        )
    if isinstance(fit.solution, ChoiceSolution):
        yield from _choice_notices(fit, fit.solution)
    elif len(heavy := fit.weights[fit.weights > 1 + 1e-9]):
        yield Notice(
            "heavy-weight",
            f"The weight of {listed(heavy.index)} is above 1, but the GCC assumes weights from "
            "0 to 1, so it understates this model's complexity.",
        )
    yield from shape_notices(fit)


def _choice_notices(fit: Labelled, solution: ChoiceSolution) -> Iterator[Notice]:
    are_unbounded = solution.are_unbounded()
    if len(names := fit.weights.index[are_unbounded.any(axis=0)]):
        whose = f" for {counted(are_unbounded.any(axis=1).sum(), fit.by)}" if fit.by else ""
        yield Notice(
            "unbounded-weight",
            f"The trials set no upper limit on the weight of {listed(names)}{whose}: all or nearly "
            "all that it bears on went its way. Only the prior keeps such a weight finite, so read "
            'it as "at least this".',
        )


def shape_notices(fit: Labelled) -> Iterator[Notice]:
    rule = fit.solution.rule
    for shape in rule.free:
        symbol, value = SYMBOLS[shape], getattr(rule, shape)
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
    if fit.asymmetry_free and len(fit.data.participants) > 1:
        yield Notice(
            "mean-asymmetry",
            "λ's posterior and its Bayes factor are about the mean of these participants. If "
            "people differ in λ, both overstate what holds for others: use the interval over "
            "resampled participants, which sample gives.",
        )
    if fit.rho_free and was_selected(fit):
        yield conditional(fit)
    has_sides = fit.rho_free or not rule.sideless(fit.n_features).all()
    if (
        has_sides
        and fit.record
        and FOUND in fit.solution.origins
        and fit.record.only_without_sides(rule.identity(fit.solution.members))
    ):
        yield Notice(
            "arbitrary-side",
            "These features were found at ρ = 0, where each equals its complement, and the smaller "
            "side was kept. Elsewhere that arbitrary choice changes the scores.",
        )


def conditional(fit: Labelled) -> Notice:
    remedy = "For the contrast model, sample_structures (bayesclust structures) gives one."
    if fit.of_choices:
        remedy = "cross_validate (bayesclust cross-validate) compares whole searches at each ρ."
    return Notice(
        "conditional",
        "Conclusions about ρ are conditional on features that were searched for in the same data. "
        "Such features favour the ρ at which they were found, so this is not an unbiased test of "
        f"ρ. {remedy}",
    )


def _search_notices(fit: Labelled) -> Iterator[Notice]:
    if (settings := fit.settings) is None:
        return
    yield from fit.solution.space.notices
    or_fewer = ", or keep fewer{} with a larger σ" * (not fit.of_choices)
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
    is_unpaid, is_given = fit._worth["gain"] < fit._worth["cost"], fit.solution.origins == GIVEN
    if len(unsupported := fit._worth.index[is_unpaid & is_given]):
        level = f" (a residual SD of {fit.residual_sd:.2g})" * (not fit.of_choices)
        yield Notice(
            "unsupported",
            f"At this level of noise{level}, the data do not "
            f"support {len(unsupported)} of the {is_given.sum()} given features "
            f"({listed(unsupported)}): the GCC is lower without them. They stay, marked as "
            "doubtful. What the fit misses counts as noise, and can hide a true but light feature.",
        )
    if len(doubtful := fit._worth.index[is_unpaid & ~is_given]):
        if settings.n_features is not None:
            remedy = "Search without n_features (--n-features)"
        elif fit.of_choices:
            remedy = "Search again under these settings, or with more effort,"
        elif settings.structure_cost:
            remedy = "Search with a σ no smaller than the residual SD"
        else:
            remedy = "Search with the structure cost, which is the default,"
        yield Notice(
            "doubtful",
            f"{len(doubtful)} of {fit.n_features} features may be noise ({listed(doubtful)}): at "
            f"the residual noise level, the gain does not pay for choosing the members. {remedy} "
            "to keep only those that pay.",
        )
