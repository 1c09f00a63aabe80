"""One self-contained HTML page about a fit."""

from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING

from bayesclust.analysis.evidence import Evidence
from bayesclust.analysis.fit import Fit
from bayesclust.analysis.groups import has_groups
from bayesclust.analysis.result import Analysis
from bayesclust.display import choices, explanations
from bayesclust.display.analyses import has_many_items, supported_blocks
from bayesclust.display.blocks import Facts, Table, number
from bayesclust.display.fits import (
    evidence_blocks,
    feature_table,
    fit_facts,
    fit_title,
    limit_blocks,
    notice_blocks,
)
from bayesclust.display.people import difference_blocks, group_facts, weight_blocks
from bayesclust.display.report_parts import Code, Part, Picture, Sections, picture, render
from bayesclust.display.rivals import rivals_sentence, rivals_table
from bayesclust.model.priors.settings import Priors
from bayesclust.model.rules.base import SYMBOLS
from bayesclust.recurrence.rivals import adequate_space
from bayesclust.results import InferenceData

if TYPE_CHECKING:
    from matplotlib.figure import Figure

FEWEST_OFFERS = 3  # of the average pair

# The plots and the diagnostics are imported where they are used, as they load Matplotlib and ArviZ.


def page_html(result: Analysis, notices: Sequence[str], call: str, title: str | None) -> str:
    fit = result.fit
    posterior = result.posterior
    evidence = result.evidence
    wording = choices if choices.is_of_choices(fit) else explanations

    sections: Sections = {}
    in_brief: list[Part] = list(wording.in_brief(fit))
    notes = notice_blocks(dict.fromkeys(notices))
    caveats = wording.FEATURES + explanations.feature_caveats(has_intervals=posterior is not None)
    if result.stability is not None and fit.n_features:
        blocks = supported_blocks(result.stability, result, whole=True)
        sections["Features"] = [_support_map(result), *blocks, caveats]
        sections["In brief"] = [*in_brief, *notes]
    else:
        sections["In brief"] = [*in_brief, *limit_blocks(fit), *notes]
        sections["Features"] = [
            caveats,
            _feature_map(fit, posterior),
            feature_table(fit, posterior),
            fit_facts(fit, posterior),
        ]
    sections |= _rivals_section(result)
    sections |= _people_sections(result)
    if _has_shares_to_show(fit):
        sections["Fit to the data"] = [_matrices(fit, wording.MATRICES)]
        if posterior is not None:
            sections["Fit to the data"].append(_predictive_check(fit, posterior, wording.CHECK))

    alternatives = _profiles(fit) + _shape_densities(fit, evidence)
    if alternatives:
        sections["Alternatives"] = alternatives
    if evidence is not None:
        _heading, *blocks = evidence_blocks(evidence)
        sections["Evidence"] = [explanations.evidence(fit, evidence), *blocks]
    if posterior is not None and (fit.n_parameters or fit.rho_free):
        sections["Sampler"] = _diagnostics(posterior)
    sections["To repeat this"] = [Code(call)]
    return render(title, fit_title(fit), fit.data, sections)


def _has_shares_to_show(fit: Fit) -> bool:
    """A pair that was offered only once or twice has no share of wins worth drawing."""
    is_sparse = choices.is_of_choices(fit) and fit.data.pairs.mean_count < FEWEST_OFFERS
    return not (is_sparse and has_many_items(fit))


def _support_map(result: Analysis) -> Picture:
    from bayesclust.display.plots import maps

    caption = (
        explanations.SUPPORT_BY_EXAMPLES if has_many_items(result.fit) else explanations.SUPPORT
    )
    return picture(lambda fig: maps.support(result, fig=fig), caption)


def _rivals_section(result: Analysis) -> Sections:
    from bayesclust.display.plots import spaces

    rivals = result.rivals
    if rivals is None:
        return {}

    def draw(figure: "Figure") -> None:
        figure.set_size_inches(spaces.SIZE)
        spaces.space(result, ax=figure.add_subplot())

    parts: list[Part] = [
        rivals_sentence(rivals, result.fit),
        rivals_table(rivals),
        explanations.RIVALS,
    ]
    if result.fit.n_features and adequate_space(rivals) is not None:
        parts.append(picture(draw, explanations.SPACE))
    return {"Features, a tree or a space?": parts}


def _feature_map(fit: Fit, posterior: InferenceData | None) -> Picture:
    from bayesclust.display.plots import maps

    return picture(lambda fig: maps.features(fit, posterior, fig=fig), explanations.MAP)


def _matrices(fit: Fit, caption: str) -> Picture:
    from bayesclust.display.plots import checks

    return picture(lambda fig: checks.matrices(fit, fig=fig), caption)


def _predictive_check(fit: Fit, posterior: InferenceData, caption: str) -> Picture:
    from bayesclust.display.plots import checks

    return picture(lambda fig: checks.predictive_check(fit, posterior, fig=fig), caption)


def _people_sections(result: Analysis) -> Sections:
    from bayesclust.display.plots import people

    fit = result.fit
    posterior = result.posterior
    weights = fit.individual_weights
    if weights is None or not fit.n_features:
        return {}
    sections: Sections = {}
    if posterior is not None and has_groups(fit):
        _heading, table = difference_blocks(fit, posterior, list(fit.names), whole=True)
        sections["Groups"] = [
            picture(lambda fig: people.draw_groups(fit, posterior, fig), explanations.GROUPS),
            table,
        ]
        if result.evidence is not None:
            sections["Groups"].insert(0, Facts(group_facts(result.evidence)))
    sections["People"] = [
        picture(lambda fig: people.draw_people(fit, posterior, fig), explanations.PEOPLE),
        *weight_blocks(fit, weights, whole=True),
    ]
    return sections


def _profiles(fit: Fit) -> list[Part]:
    """The best score under each setting that the search varied."""
    from bayesclust.display.plots import scores

    varied = []
    if len(fit.best_by_rho) > 1:
        varied.append("rho")
    if len(fit.best_by_size) > 1:
        varied.append("n_features")
    if not varied:
        return []

    def draw(figure: "Figure") -> None:
        figure.set_size_inches(4.8 * len(varied), 3.4)
        for panel, setting in enumerate(varied, start=1):
            scores.profile(fit, setting, ax=figure.add_subplot(1, len(varied), panel))

    return [explanations.runners_up(fit), picture(draw, explanations.PROFILES)]


def _shape_densities(fit: Fit, evidence: Evidence | None) -> list[Part]:
    """The posterior of a free ρ or λ, under the evidence's priors."""
    if evidence is None:
        return []
    pictures: list[Part] = []
    for shape in fit.solution.identified:
        draw = partial(_draw_shape, fit, shape, evidence.priors)
        pictures.append(picture(draw, explanations.SHAPE.format(SYMBOLS[shape])))
    return pictures


def _draw_shape(fit: Fit, shape: str, priors: Priors, figure: "Figure") -> None:
    from bayesclust.display.plots import shapes

    figure.set_size_inches(5.6, 3.4)
    shapes.draw_shape(shape, fit, priors, figure.add_subplot())


def _diagnostics(posterior: InferenceData) -> list[Part]:
    from bayesclust.posterior.diagnostics import convergence

    rows = [
        [str(name), number(r_hat, 3), number(bulk_ess, 0), number(tail_ess, 0)]
        for name, r_hat, bulk_ess, tail_ess in convergence(posterior).itertuples()
    ]
    diverging = posterior.sample_stats["diverging"].to_numpy()
    return [explanations.sampler(diverging), Table(["", "R-hat", "Bulk ESS", "Tail ESS"], rows)]
