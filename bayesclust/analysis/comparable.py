"""Several fits, made ready to be scored on the same observations."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace

from bayesclust.analysis.fit import Fit, check_fit, model_of
from bayesclust.analysis.fit_notices import CONDITIONAL
from bayesclust.analysis.provenance import is_away_from_its_rho
from bayesclust.data.similarity import Similarity, have_same_means
from bayesclust.errors import InputError, Notice, listed, notify
from bayesclust.model.bayesian import Model, on_the_same_observations, tied_notices, twin_notices
from bayesclust.model.priors.settings import Priors
from bayesclust.model.rules.options import shape_option

Fits = dict[Hashable, Fit]


def comparable(given: object) -> Fits:
    """Refuse fits of different data. If one is of ordered pairs, fit the others to those too."""
    if not isinstance(given, Mapping) or not given:
        raise InputError('Give the fits in a dict by name, such as {"fixed": fit, "free": free}.')
    for fit in given.values():
        check_fit(fit)
    fits = dict(given)
    first_name = next((name for name in fits if fits[name].data.is_ordered), next(iter(fits)))
    first = fits[first_name]
    moved = []
    for name, fit in given.items():
        is_alike = fit.likelihood == first.likelihood and {*fit.data.labels} == {*first.data.labels}
        if is_alike and fit.data.is_ordered != first.data.is_ordered:
            fits[name] = _on_ordered_pairs(fit, first)
            moved.append(name)
        if not (is_alike and have_same_means(first.data, _in_order_of(first, fits[name]))):
            raise InputError(
                f"{name!r} and {first_name!r} are fits of different data (items, values, numbers "
                "of ratings or scale), so their scores cannot be compared."
            )
    if moved:
        text = (
            f"{listed([first_name])} is a fit of ordered pairs. So the features of {listed(moved)} "
            f"were fitted to those too, at its σ of {first.sigma:.3g}, and their scores here "
            "differ from their own."
        )
        notify(Notice("refitted-to-ordered", text))
    return fits


def _on_ordered_pairs(fit: Fit, like: Fit) -> Fit:
    data = fit.data.ordered()
    observations = fit.solution.family.observe(data, fit.by)
    solution = fit.solution.on(observations).with_sigma(like.solution.sigma).with_best_shapes()
    return replace(fit, data=data, solution=solution, sigma=like.sigma)


def _in_order_of(first: Fit, fit: Fit) -> Similarity:
    """The order of the items changes no score."""
    if fit.data.labels == first.data.labels:
        return fit.data
    return fit.data.subset(first.data.labels)


def models_of(fits: Fits, priors: Priors) -> dict[Hashable, Model]:
    models = on_the_same_observations([model_of(fit, priors) for fit in fits.values()])
    return dict(zip(fits, models, strict=True))


def joint_notices(fits: Fits, models: Mapping[Hashable, Model]) -> Iterator[Notice]:
    yield from tied_notices(models)
    yield from twin_notices(models)
    sigmas = {f"{fit.sigma:.6g}" for fit in fits.values() if fit.sigma}
    are_ranked = len({fit.solution.observations.names for fit in fits.values()}) == 1
    if len(sigmas) > 1 and are_ranked:
        yield Notice(
            "sigmas-differ",
            f"The fits differ in σ ({', '.join(sorted(sigmas, key=float))}). The GCC and BIC "
            "drop a term in σ, so do not compare those columns. Their ranks put the term back.",
        )
    rhos = {(fit.model, shape_option(fit.solution.rule, "rho")) for fit in fits.values()}
    differ_in_rho = len(rhos) > len({model for model, _ in rhos})
    if differ_in_rho and any(map(is_away_from_its_rho, fits.values())):
        yield CONDITIONAL
