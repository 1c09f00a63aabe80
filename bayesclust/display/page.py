"""One self-contained HTML page about a fit."""

import base64
import io
import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from bayesclust.bayes.evidence.marginal import Evidence, compute_evidence
from bayesclust.display import account
from bayesclust.display.blocks import Table, number
from bayesclust.display.fits import (
    evidence_blocks,
    feature_table,
    fit_facts,
    fit_title,
    notice_blocks,
)
from bayesclust.display.html import TEMPLATES
from bayesclust.files import check_absent, write_file
from bayesclust.models.draws import check_posterior, check_sampled_under
from bayesclust.models.features import default_names
from bayesclust.models.fit import Fit, check_fit
from bayesclust.models.labelled import won_its_search
from bayesclust.models.priors.settings import Priors, as_priors
from bayesclust.models.rules.base import SYMBOLS


class Picture(NamedTuple):
    base64: str
    caption: str


class Code(NamedTuple):
    text: str


def report(
    fit: Fit,
    path: str | os.PathLike,
    *,
    posterior: Any = None,
    priors: Priors | None = None,
    overwrite: bool = False,
) -> None:
    """Write one HTML page with the fit's tables, plots and diagnostics, and what they mean.

    Parameters
    ----------
    fit : Fit
    path : path-like
    posterior : ArviZ data, optional
        The result of ``sample(fit)``. Without it the page has no intervals or predictive check.
    priors : Priors, optional
        For the evidence. They must be those of the posterior.
    overwrite : bool, default False
    """
    check_fit(fit)
    priors, file = as_priors(priors), Path(path).expanduser()
    notices: list[str] = [*fit.data.notices, *fit.notices]
    if posterior is not None:
        check_posterior(fit, posterior)
        check_sampled_under(posterior, priors)
        notices += filter(None, posterior.posterior.attrs.get("notices", "").split("\n"))
    check_absent(file, overwrite)
    evidence = compute_evidence(fit, priors)
    call = _python_call(fit, posterior, priors)
    page = page_html(fit, posterior, evidence, [*notices, *evidence.notices], call)
    write_file(file, page.encode())


def page_html(
    fit: Fit,
    posterior: Any,
    evidence: Evidence | None,
    notices: Sequence[str],
    call: str,
) -> str:
    from bayesclust.display.plots import checks, maps

    sections: dict[str, list[Any]] = {
        "In brief": [*account.in_brief(fit), *notice_blocks(dict.fromkeys(notices))],
        "Features": [
            account.features(posterior),
            _picture(lambda fig: maps.features(fit, posterior, fig=fig), account.MAP),
            feature_table(fit, posterior),
            fit_facts(fit, posterior),
        ],
        "Fit to the data": [_picture(lambda fig: checks.matrices(fit, fig=fig), account.MATRICES)],
    }
    if posterior is not None:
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
        title=fit_title(fit), data=str(fit.data), sections=sections, version=version("bayesclust")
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


def _python_call(fit: Fit, posterior: Any, priors: Priors) -> str:
    data = "data.ordered()" if fit.data.is_ordered else "data"

    def call(function: str, **options: Any) -> str:
        lines = (f"    {name}={value!r},\n" for name, value in options.items() if value is not None)
        return f"fit = bc.{function}(\n    {data},\n{''.join(lines)})"

    if fit.settings and won_its_search(fit):
        lines = [call("search", **asdict(fit.settings))]
        if fit.names != default_names(fit.n_features):
            lines.append(f"fit = fit.rename({list(fit.names)!r})")
    else:
        features = fit.summary()["items"].to_dict()
        shapes = {shape: fit.solution.rule.describe(shape) for shape in fit.solution.rule.shapes}
        options = {"model": fit.model, **shapes, "kinds": fit.kinds, "sigma": fit.sigma}
        lines = [call("evaluate", features=features, likelihood=fit.likelihood, **options)]
    if posterior is not None and "options" in (attrs := posterior.posterior.attrs):
        lines.append(f"posterior = bc.sample(fit, priors=bc.{priors!r}, {attrs['options']})")
    return "\n".join(lines)
