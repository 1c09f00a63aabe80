"""One self-contained HTML page about a fit."""

from collections.abc import Iterator, Sequence
from typing import Any

from bayesclust.analysis.evidence import Evidence
from bayesclust.analysis.fit import Fit
from bayesclust.analysis.groups import has_groups
from bayesclust.analysis.result import Analysis
from bayesclust.display import account, choices
from bayesclust.display.analyses import support_table, supported_blocks, well_supported
from bayesclust.display.blocks import Table, number
from bayesclust.display.fits import (
    evidence_blocks,
    feature_table,
    fit_facts,
    fit_title,
    limit_blocks,
    notice_blocks,
)
from bayesclust.display.people import difference_blocks, weight_blocks
from bayesclust.display.sheet import Code, picture, render
from bayesclust.model.rules.base import SYMBOLS


def page_html(result: Analysis, notices: Sequence[str], call: str, title: str | None) -> str:
    from bayesclust.display.plots import checks, maps

    fit, posterior, evidence = result.fit, result.posterior, result.evidence
    sections: dict[str, list[Any]] = {}
    table, words = feature_table(fit, posterior), choices if fit.of_choices else account
    limits = limit_blocks(fit)
    if (stability := result.stability) is not None and fit.n_features:
        sections["Supported features"] = supported_blocks(stability, result, most=None)
        if len(well_supported(summary := result.summary())):
            drawn = picture(lambda fig: maps.support(result, fig=fig), account.SUPPORT)
            sections["Supported features"].insert(0, drawn)
        limits = []  # they stand with the supported features
        table = support_table(summary, stability, most=None)
    sections |= {
        "In brief": [*words.in_brief(fit), *limits, *notice_blocks(dict.fromkeys(notices))],
        "Features": [
            words.FEATURES + account.features(posterior),
            picture(lambda fig: maps.features(fit, posterior, fig=fig), account.MAP),
            table,
            fit_facts(fit, posterior),
        ],
        **_people(fit, posterior),
        "Fit to the data": [picture(lambda fig: checks.matrices(fit, fig=fig), words.MATRICES)],
    }
    if posterior is not None and not fit.by:
        sections["Fit to the data"].append(
            picture(lambda fig: checks.predictive_check(fit, posterior, fig=fig), words.CHECK)
        )
    if alternatives := list(_alternatives(fit, evidence)):
        sections["Alternatives"] = alternatives
    if evidence is not None:
        sections["Evidence"] = [account.evidence(fit, evidence), *evidence_blocks(evidence)[1:]]
    if posterior is not None and (fit.n_parameters or fit.rho_free):
        sections["Sampler"] = _diagnostics(posterior)
    sections["To repeat this"] = [Code(call)]
    return render(title, fit_title(fit), fit.data, sections)


def _people(fit: Fit, posterior: Any) -> dict[str, list[Any]]:
    from bayesclust.display.plots import people

    if (weights := fit.individual_weights) is None or not fit.n_features:
        return {}
    sections = {}
    if posterior is not None and has_groups(fit):
        sections["Groups"] = [
            picture(lambda fig: people.draw_groups(fit, posterior, fig), account.GROUPS),
            *difference_blocks(fit, posterior, list(fit.names), whole=True)[1:],
        ]
    drawn = picture(lambda fig: people.draw_people(fit, posterior, fig), account.PEOPLE)
    return sections | {"People": [drawn, *weight_blocks(fit, weights, whole=True)]}


def _alternatives(fit: Fit, evidence: Evidence | None) -> Iterator[Any]:
    from bayesclust.display.plots import scores, shapes

    counts = {"rho": len(fit.best_by_rho), "n_features": len(fit.best_by_size)}
    if profiles := [by for by, count in counts.items() if count > 1]:

        def draw(figure: Any) -> None:
            figure.set_size_inches(4.8 * len(profiles), 3.4)
            for at, by in enumerate(profiles, start=1):
                scores.profile(fit, by, ax=figure.add_subplot(1, len(profiles), at))

        yield account.rivals(fit)
        yield picture(draw, account.PROFILES)
    for shape in fit.solution.identified if evidence else ():

        def draw_shape(figure: Any, shape: str = shape) -> None:
            figure.set_size_inches(5.6, 3.4)
            getattr(shapes, shape)(
                fit, priors=evidence and evidence.priors, ax=figure.add_subplot()
            )

        yield picture(draw_shape, account.SHAPE.format(SYMBOLS[shape]))


def _diagnostics(posterior: Any) -> list[Any]:
    from bayesclust.posterior.sampling.diagnostics import convergence

    table, diverging = convergence(posterior), posterior.sample_stats["diverging"].to_numpy()
    rows = [
        [str(name), number(r_hat, 3), number(bulk, 0), number(tail, 0)]
        for name, r_hat, bulk, tail in table.itertuples()
    ]
    return [account.sampler(diverging), Table(["", "R-hat", "Bulk ESS", "Tail ESS"], rows)]
