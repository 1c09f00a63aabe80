"""The first fit to all the data, from which `analyse` takes ρ and σ."""

from dataclasses import replace

from bayesclust.analysis.fit import Fit
from bayesclust.analysis.search import Request
from bayesclust.recurrence.sampled.first_fit import first_fit, needs_no_search
from bayesclust.recurrence.tuning import TUNING
from bayesclust.searching.settings import SearchSettings


def pilot_settings(n_items: int, settings: SearchSettings) -> SearchSettings:
    if n_items > TUNING.few_items:
        return settings
    return replace(settings, effort=TUNING.pilot_share * settings.effort)


def pilot_fit(request: Request, is_rho_stated: bool, n_jobs: int | None, progressbar: bool) -> Fit:
    data, observations, settings, *_ = request
    if needs_no_search(data.n_items, settings, is_rho_stated):
        return request.fit(*first_fit(data, observations, settings, progressbar))
    brief = request._replace(settings=pilot_settings(data.n_items, settings))
    solution, record = brief.search(n_jobs, progressbar)
    as_asked = replace(record.settings, effort=settings.effort)
    return request.fit(solution, replace(record, settings=as_asked))
