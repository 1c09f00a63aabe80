"""The public `report`: which page a result gets."""

import os
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from bayesclust.analysis.draws import check_posterior, check_sampled_under, posterior_notices
from bayesclust.analysis.evidence import compute_evidence
from bayesclust.analysis.fit import Fit, check_fit, model_of
from bayesclust.analysis.result import Analysis
from bayesclust.analysis.structure_posterior import StructurePosterior
from bayesclust.analysis.verdict import Verdict
from bayesclust.display.calls import analyse_call, fit_call, structures_call
from bayesclust.display.comparisons import table_blocks
from bayesclust.display.pages import comparison_page, structures_page
from bayesclust.display.report_parts import Page, render
from bayesclust.errors import InputError
from bayesclust.files import check_absent, write_file
from bayesclust.model.priors.settings import Priors, as_priors
from bayesclust.posterior.evidence.integration import needs_draws
from bayesclust.results import InferenceData


def report(
    fit: Fit | Analysis | StructurePosterior | Verdict | pd.DataFrame,
    path: str | os.PathLike,
    *,
    posterior: InferenceData | None = None,
    priors: Priors | None = None,
    overwrite: bool = False,
    title: str | None = None,
) -> None:
    """Write one HTML page with a result's tables, plots and diagnostics, and what they mean.

    Parameters
    ----------
    fit : Fit, or the result of `analyse`, `sample_structures` or `compare`
        With ρ free, a posterior over structures gets its `verdict`, if it has none yet.
    path : path-like
    posterior : ArviZ data, optional
        The result of ``sample(fit)``. Without it a fit's page has no intervals or predictive check.
    priors : Priors, optional
        For a fit's evidence. They must be those of the posterior.
    overwrite : bool, default False
    title : str, optional
    """
    file = Path(path).expanduser()
    check_absent(file, overwrite)
    result = fit.posterior if isinstance(fit, Verdict) else fit
    if not _is_comparison(result) and not isinstance(result, Analysis | StructurePosterior):
        check_fit(result)
        page = _fit_page(result, posterior, as_priors(priors))
    elif posterior is not None or priors is not None:
        raise InputError("This result has its own posterior and priors. For others, pass a fit.")
    elif isinstance(result, Analysis):
        page = analysis_page(result)
    elif isinstance(result, StructurePosterior):
        page = _structures_page(result)
    else:
        page = comparison_page(table_blocks(result), result, data=None, call=None)
    html, _ = render(page.with_title(title))
    write_file(file, html)


def _is_comparison(result: object) -> bool:
    return isinstance(result, pd.DataFrame) and "gcc_fit" in result and "rank_gcc" in result


def _fit_page(fit: Fit, posterior: InferenceData | None, priors: Priors) -> Page:
    from bayesclust.display.page import fit_page

    if posterior is not None:
        check_posterior(fit, posterior)
        check_sampled_under(posterior, priors)
    notices = [*fit.data.notices, *fit.notices, *posterior_notices(posterior)]
    evidence = None
    if not needs_draws(model_of(fit, priors)):  # writing a page should not start a sampler
        evidence = compute_evidence(fit, priors)
        notices += evidence.notices
    call = fit_call(fit, posterior, priors)
    return fit_page(Analysis(fit, evidence, posterior), notices, call)


def analysis_page(result: Analysis, earlier_notices: Sequence[str] = ()) -> Page:
    from bayesclust.display.page import fit_page

    notices = [*earlier_notices, *result.fit.data.notices, *result.notices]
    return fit_page(result, notices, result.command or analyse_call(result))


def _structures_page(posterior: StructurePosterior) -> Page:
    verdict = posterior.verdict() if posterior.rho is None else None
    notices = list(posterior.data.notices)
    notices += posterior.notices if verdict is None else verdict.notices
    return structures_page(posterior, verdict, notices, structures_call(posterior))
