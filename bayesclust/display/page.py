"""One self-contained HTML page about a fit."""

import base64
import io
import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from bayesclust.analysis.groups import has_groups
from bayesclust.analysis.result import Analysis
from bayesclust.bayes.evidence.marginal import Evidence, compute_evidence
from bayesclust.display import account
from bayesclust.display.analyses import support_table, supported_blocks, well_supported
from bayesclust.display.blocks import Table, number
from bayesclust.display.calls import analyse_call, fit_call
from bayesclust.display.fits import (
    evidence_blocks,
    feature_table,
    fit_facts,
    fit_title,
    notice_blocks,
)
from bayesclust.display.html import TEMPLATES
from bayesclust.display.people import difference_blocks, weight_blocks
from bayesclust.errors import InputError
from bayesclust.files import check_absent, write_file
from bayesclust.models.draws import check_posterior, check_sampled_under, posterior_notices
from bayesclust.models.fit import Fit, check_fit
from bayesclust.models.priors.settings import Priors, as_priors
from bayesclust.models.rules.base import SYMBOLS


class Picture(NamedTuple):
    base64: str
    caption: str


class Code(NamedTuple):
    text: str


def report(
    fit: Fit | Analysis,
    path: str | os.PathLike,
    *,
    posterior: Any = None,
    priors: Priors | None = None,
    overwrite: bool = False,
    title: str | None = None,
) -> None:
    """Write one HTML page with a result's tables, plots and diagnostics, and what they mean.

    Parameters
    ----------
    fit : Fit, or the result of `analyse`
    path : path-like
    posterior : ArviZ data, optional
        The result of ``sample(fit)``. Without it a fit's page has no intervals or predictive check.
    priors : Priors, optional
        For a fit's evidence. They must be those of the posterior.
    overwrite : bool, default False
    title : str, optional
    """
    check_absent(file := Path(path).expanduser(), overwrite)
    if isinstance(result := fit, Analysis):
        if posterior is not None or priors is not None:
            raise InputError(
                "An analysis has its own posterior and priors. For others, pass its fit."
            )
        notices, call = result.notices, analyse_call(result)
    else:
        check_fit(result)
        priors = as_priors(priors)
        if posterior is not None:
            check_posterior(result, posterior)
            check_sampled_under(posterior, priors)
        evidence = None if result.by else compute_evidence(result, priors)
        notices = (
            *result.notices,
            *posterior_notices(posterior),
            *(evidence.notices if evidence else ()),
        )
        call = fit_call(result, posterior, priors)
        result = Analysis(result, evidence, posterior)
    write_file(file, page_html(result, [*result.fit.data.notices, *notices], call, title).encode())


def page_html(result: Analysis, notices: Sequence[str], call: str, title: str | None) -> str:
    from bayesclust.display.plots import checks, maps

    fit, posterior, evidence = result.fit, result.posterior, result.evidence
    sections: dict[str, list[Any]] = {}
    table = feature_table(fit, posterior)
    if (stability := result.stability) is not None and fit.n_features:
        sections["Supported features"] = supported_blocks(stability, result, most=None)
        if len(well_supported(summary := result.summary())):
            picture = _picture(lambda fig: maps.support(result, fig=fig), account.SUPPORT)
            sections["Supported features"].insert(0, picture)
        table = support_table(summary, stability, most=None)
    sections |= {
        "In brief": [*account.in_brief(fit), *notice_blocks(dict.fromkeys(notices))],
        "Features": [
            account.features(posterior),
            _picture(lambda fig: maps.features(fit, posterior, fig=fig), account.MAP),
            table,
            fit_facts(fit, posterior),
        ],
        **_people(fit, posterior),
        "Fit to the data": [_picture(lambda fig: checks.matrices(fit, fig=fig), account.MATRICES)],
    }
    if posterior is not None and not fit.by:
        sections["Fit to the data"].append(
            _picture(lambda fig: checks.predictive_check(fit, posterior, fig=fig), account.CHECK)
        )
    if alternatives := list(_alternatives(fit, evidence)):
        sections["Alternatives"] = alternatives
    if evidence is not None:
        sections["Evidence"] = [account.evidence(fit, evidence), *evidence_blocks(evidence)[1:]]
    if posterior is not None:
        sections["Sampler"] = _diagnostics(posterior)
    sections["To repeat this"] = [Code(call)]
    return TEMPLATES.get_template("report.html").render(
        title=fit_title(fit) if title is None else str(title),
        data=str(fit.data),
        sections=sections,
        version=version("bayesclust"),
    )


def _picture(draw: Callable[[Any], object], caption: str) -> Picture:
    from matplotlib import style
    from matplotlib.figure import Figure

    # Text stays text, so the browser draws the characters that Matplotlib's font lacks.
    with style.context(["default", {"svg.fonttype": "none"}]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        draw(figure := Figure(layout="constrained"))
        figure.savefig(svg := io.BytesIO(), format="svg", dpi=150, metadata={"Date": None})
    return Picture(base64.b64encode(svg.getvalue()).decode(), caption)


def _people(fit: Fit, posterior: Any) -> dict[str, list[Any]]:
    from bayesclust.display.plots import people

    if (weights := fit.individual_weights) is None or not fit.n_features:
        return {}
    sections = {}
    if posterior is not None and has_groups(fit):
        sections["Groups"] = [
            _picture(lambda fig: people.draw_groups(fit, posterior, fig), account.GROUPS),
            *difference_blocks(fit, posterior, list(fit.names), whole=True)[1:],
        ]
    picture = _picture(lambda fig: people.draw_people(fit, posterior, fig), account.PEOPLE)
    return sections | {"People": [picture, *weight_blocks(fit, weights, whole=True)]}


def _alternatives(fit: Fit, evidence: Evidence | None) -> Iterator[Any]:
    from bayesclust.display.plots import scores, shapes

    counts = {"rho": len(fit.best_by_rho), "n_features": len(fit.best_by_size)}
    if profiles := [by for by, count in counts.items() if count > 1]:

        def draw(figure: Any) -> None:
            figure.set_size_inches(4.8 * len(profiles), 3.4)
            for at, by in enumerate(profiles, start=1):
                scores.profile(fit, by, ax=figure.add_subplot(1, len(profiles), at))

        yield account.rivals(fit)
        yield _picture(draw, account.PROFILES)
    for shape in fit.solution.identified if evidence else ():

        def draw_shape(figure: Any, shape: str = shape) -> None:
            figure.set_size_inches(5.6, 3.4)
            getattr(shapes, shape)(
                fit, priors=evidence and evidence.priors, ax=figure.add_subplot()
            )

        yield _picture(draw_shape, account.SHAPE.format(SYMBOLS[shape]))


def _diagnostics(posterior: Any) -> list[Any]:
    from bayesclust.bayes.sampling.diagnostics import convergence

    table, diverging = convergence(posterior), posterior.sample_stats["diverging"].to_numpy()
    rows = [
        [str(name), number(r_hat, 3), number(bulk, 0), number(tail, 0)]
        for name, r_hat, bulk, tail in table.itertuples()
    ]
    return [account.sampler(diverging), Table(["", "R-hat", "Bulk ESS", "Tail ESS"], rows)]
