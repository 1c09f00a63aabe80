"""The report about a fit or an analysis: its sections, in order.

This loads Matplotlib, so import it inside the function that needs it.
"""

from collections.abc import Sequence

from bayesclust.analysis.groups import has_groups
from bayesclust.analysis.result import Analysis
from bayesclust.display import choices, explanations, figures
from bayesclust.display.analyses import supported_blocks
from bayesclust.display.answer import answer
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
from bayesclust.display.report_parts import Code, Page, Part, Sections
from bayesclust.display.rivals import rivals_table
from bayesclust.display.rules import explain_rule
from bayesclust.posterior.diagnostics import convergence
from bayesclust.recurrence.rivals import adequate_space
from bayesclust.results import InferenceData


def fit_page(result: Analysis, notices: Sequence[str], call: str) -> Page:
    fit = result.fit
    posterior = result.posterior
    sections: Sections = {
        "The answer": _answer(result, notices),
        "Features": _features(result),
        "Features, a tree or a space?": _rivals(result),
        **_people_sections(result),
        "Fit to the data": [*figures.fit_to_the_data(fit, posterior)],
        "Alternatives": _alternatives(result),
    }
    if result.evidence is not None:
        _heading, *blocks = evidence_blocks(result.evidence)
        sections["Evidence"] = [explanations.evidence(fit, result.evidence), *blocks]
    if posterior is not None and (fit.n_parameters or fit.rho_free):
        sections["Sampler"] = _diagnostics(posterior)
    sections["To repeat this"] = [Code(call)]
    filled = {heading: parts for heading, parts in sections.items() if parts}
    return Page(fit_title(fit), fit.data, filled)


def _answer(result: Analysis, notices: Sequence[str]) -> list[Part]:
    fit = result.fit
    if result.stability is None:
        wording = choices if choices.is_of_choices(fit) else explanations
        parts: list[Part] = [*wording.in_brief(fit), *limit_blocks(fit)]
    else:
        parts = [*answer(result)]
    parts += notice_blocks(dict.fromkeys(notices))
    if fit.n_features:
        parts.append(figures.main_figure(result))
    return parts


def _features(result: Analysis) -> list[Part]:
    fit = result.fit
    posterior = result.posterior
    wording = choices if choices.is_of_choices(fit) else explanations
    caveats = wording.FEATURES + explanations.feature_caveats(has_intervals=posterior is not None)
    if result.stability is None:
        blocks: list[Part] = [feature_table(fit, posterior), fit_facts(fit, posterior)]
    else:
        blocks = [explain_rule(fit), *supported_blocks(result.stability, result, whole=True)]
    return [caveats, *blocks, *figures.membership_map(result)]


def _rivals(result: Analysis) -> list[Part]:
    if result.rivals is None:
        return []
    parts: list[Part] = [explanations.RIVALS, rivals_table(result.rivals)]
    if result.fit.n_features and adequate_space(result.rivals) is not None:
        parts.append(figures.space(result))
    return parts


def _people_sections(result: Analysis) -> Sections:
    fit = result.fit
    posterior = result.posterior
    weights = fit.individual_weights
    if weights is None or not fit.n_features:
        return {}
    sections: Sections = {}
    if posterior is not None and has_groups(fit):
        _heading, table = difference_blocks(fit, posterior, list(fit.names), whole=True)
        sections["Groups"] = [figures.group_differences(fit, posterior), table]
        if result.evidence is not None:
            sections["Groups"].insert(0, Facts(group_facts(result.evidence)))
    sections["People"] = [
        figures.individual_weights(fit, posterior),
        *weight_blocks(fit, weights, whole=True),
    ]
    return sections


def _alternatives(result: Analysis) -> list[Part]:
    # Those of an analysis are from its first search, and not of the features that it lists.
    profiles = figures.profiles(result.fit) if result.stability is None else []
    opening = [explanations.runners_up(result.fit)] if profiles else []
    return [*opening, *profiles, *figures.shape_densities(result)]


def _diagnostics(posterior: InferenceData) -> list[Part]:
    rows = [
        [str(name), number(r_hat, 3), number(bulk_ess, 0), number(tail_ess, 0)]
        for name, r_hat, bulk_ess, tail_ess in convergence(posterior).itertuples()
    ]
    diverging = posterior.sample_stats["diverging"].to_numpy()
    return [explanations.sampler(diverging), Table(["", "R-hat", "Bulk ESS", "Tail ESS"], rows)]
