"""Features that are searched for again at each ρ, so that a comparison favours none of them."""

import warnings
from collections.abc import Sequence
from dataclasses import asdict, replace

from bayesclust.analysis.fit import Fit, model_of, with_shapes
from bayesclust.analysis.provenance import has_records_sigma
from bayesclust.analysis.search import search
from bayesclust.data.features import item_lists
from bayesclust.data.similarity import Similarity
from bayesclust.errors import BayesclustWarning, Notice, counted
from bayesclust.model.priors.settings import Priors
from bayesclust.model.rules.options import shape_option
from bayesclust.model.solution import shares_pooled_rho
from bayesclust.posterior.evidence.integration import Integrated, integrate_out
from bayesclust.searching.settings import SearchSettings


def search_quietly(
    data: Similarity, settings: SearchSettings, n_jobs: int | None, progressbar: bool
) -> Fit:
    """Its notices would be about a fit that the user never sees."""
    with warnings.catch_warnings(action="ignore", category=BayesclustWarning):
        searched = search(data, **asdict(settings), n_jobs=n_jobs, progressbar=progressbar)
    if searched.interrupted:
        raise KeyboardInterrupt
    return searched


def searched_at(fit: Fit, values: Sequence[float], n_jobs: int | None, progressbar: bool) -> Fit:
    """The fit's search, over these values of ρ and the usual ones. Given features are kept."""
    rule = fit.solution.rule
    grid = tuple(sorted({*rule.grid, *values}))
    if has_records_sigma(fit) and set(grid) <= set(fit.best_by_rho):
        assert fit.record is not None
        return fit.best_by_rho[min(fit.record.best_by_rho, key=lambda found: found.score).rule.rho]
    settings = fit.settings
    if settings is None:
        members = item_lists(fit.solution.members, fit.data.labels)
        theory = dict(zip(fit.names, members, strict=True))
        settings = SearchSettings(fit.model, likelihood=fit.likelihood, keep=theory or None)
    elif not has_records_sigma(fit):
        settings = replace(settings, sigma=fit.sigma)
    asymmetry = shape_option(rule, "asymmetry")
    settings = replace(settings, rho=grid, asymmetry=asymmetry, by=fit.by)
    return replace(search_quietly(fit.data, settings, n_jobs, progressbar), is_plain=fit.is_plain)


def best_at(searched: Fit, rho: float, n_jobs: int | None, progressbar: bool) -> Fit:
    if rho in searched.best_by_rho:
        return searched.best_by_rho[rho]
    if searched.settings and shares_pooled_rho(searched.solution.observations):
        settings = replace(searched.settings, rho=(rho,))  # that search tried only one value
        return search_quietly(searched.data, settings, n_jobs, progressbar)
    # Kept features are degenerate there. They have an evidence all the same.
    nearest = min(searched.best_by_rho.values(), key=lambda fit: abs(fit.solution.rule.rho - rho))
    return with_shapes(nearest, rho=rho)


def best_with_free_rho(searched: Fit, priors: Priors, progressbar: bool) -> tuple[Fit, Integrated]:
    """Of the best structures at each value, the likeliest under a free ρ, and its evidence."""
    # By participant or group, each evidence takes a run of the sampler.
    rivals = [searched] if searched.by else searched.best_by_rho.values()
    distinct = {fit.solution.members.tobytes(): fit for fit in rivals}
    weighed = []
    for fit in distinct.values():
        free = with_shapes(fit, rho="free")
        weighed.append((free, integrate_out(model_of(free, priors), progressbar)))
    return max(weighed, key=lambda pair: pair[1].log_evidence - pair[0].structure_cost)


def n_added(searched: Fit) -> int:
    return searched.n_features - searched.solution.space.n_kept


def completed_notice(searched: Fit) -> Notice:
    return Notice(
        "completed",
        "The given features leave clear structure unexplained, which can pass for distinctive "
        f"features. So the search completed them at each ρ, and added "
        f"{counted(n_added(searched), 'feature')} at the best one.",
    )
