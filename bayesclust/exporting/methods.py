"""A methods paragraph, in which every setting is read from the result."""

import re
import textwrap
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from bayesclust.analysis.fit import Fit
from bayesclust.analysis.provenance import has_own_sigma, reached_max_features
from bayesclust.analysis.result import Analysis
from bayesclust.analysis.stability import Stability
from bayesclust.display.blocks import PROBABILITY
from bayesclust.display.choices import is_of_choices
from bayesclust.display.explanations import describe_priors
from bayesclust.errors import counted
from bayesclust.exporting import latex, references
from bayesclust.exporting.references import Work
from bayesclust.model.matching import NEAR_MATCH
from bayesclust.model.priors.settings import Priors
from bayesclust.posterior.diagnostics import convergence
from bayesclust.recurrence.tuning import TUNING
from bayesclust.searching.settings import SearchSettings, rho_grid

# A piece of the paragraph is some words, or the works that are cited at that point.
Pieces = Iterator[str | list[Work]]

MODELS = {
    "contrast": "the contrast model",
    "mixed": "a version of the contrast model with common and distinctive kinds of feature",
    "asymmetric": "the asymmetric contrast model",
    "ratio": "the ratio model",
}
CRITERIA = {
    "gcc": "the Geometric Complexity Criterion",
    "bic": "the Bayesian Information Criterion",
}
STATED_SIGMAS = {
    "sem": ", which is the standard error of a pair's mean",
    "sd": ", which is the mean standard deviation of a pair across participants",
}


def methods_files(result: Analysis) -> dict[str, str]:
    """The paragraph as text and as LaTeX, and its references. The fit must be from a search."""
    pieces = list(_paragraph(result))
    works = sorted({work for piece in pieces if isinstance(piece, list) for work in piece})
    plain = []
    marked_up = []
    for piece in pieces:
        if isinstance(piece, str):
            plain.append(piece)
            marked_up.append(latex.prose(piece))
        else:
            plain.append(f"({'; '.join(work.in_text() for work in sorted(piece))})")
            marked_up.append(f"\\citep{{{','.join(work.key for work in sorted(piece))}}}")
    text = "\n\n".join([_joined(plain), "References", *(work.in_list() for work in works)])
    source = textwrap.fill(_joined(marked_up), 100, break_long_words=False, break_on_hyphens=False)
    return {
        "methods.txt": f"{text}\n",
        "methods.tex": f"% This needs \\usepackage{{natbib}} and references.bib.\n{source}\n",
        "references.bib": references.bibtex(works),
    }


def _joined(pieces: list[str]) -> str:
    return re.sub(r" (?=[.,]( |$))", "", " ".join(pieces))


def _paragraph(result: Analysis) -> Pieces:
    fit = result.fit
    settings = fit.settings
    assert settings is not None
    yield from _data(fit, result.version)
    yield from _model(fit)
    yield from _theory(settings)
    if result.stability is not None:
        yield from _support(result.stability)
    yield from _selection(fit, settings)
    yield from _noise(fit, settings)
    if fit.n_features:
        yield from _weights(result)
    if result.evidence is not None and result.evidence.groups_log_bayes_factor is not None:
        yield "We tested for any difference between the groups' mean weights with a Bayes factor."
        yield "The intervals for single differences were not adjusted for their number."
    if result.rho_interval is not None:
        yield "The 90% interval for ρ came from a posterior over the values"
        yield f"{_values(rho_grid(settings))}, which was averaged over bootstrap resamples"
        yield [references.BAGGED_POSTERIORS]
        yield "."
    if result.rivals is not None:
        yield "We compared overlapping features with an average-linkage tree and with non-metric"
        yield "multidimensional scaling, by how well each predicted held-out"
        yield f"{result.rivals['held_out'].iloc[0]}."
        if fit.data.n_items > TUNING.most_rival_items:
            yield f"That comparison used {TUNING.most_rival_items} items, drawn at random."
    yield f"The random seed was {settings.random_seed}, and the search effort was"
    yield f"{settings.effort:g}."


def _kind_of_data(fit: Fit) -> str:
    data = fit.data
    if data.trials is not None:
        task = "odd-one-out" if "odd" in data.trials else "triplet"
        return f"{counted(len(data.trials), f'{task} choice')} among"
    if data.responses.kind == "sortings":
        return "sortings of"
    if data.layout.startswith("confusions"):
        return "similarities that were computed from confusions among"
    if data.layout.startswith("coordinates"):
        return "the distances in spatial arrangements of"
    return "dissimilarities between" if data.scale.dissimilarity else "similarities between"


def _data(fit: Fit, version: str) -> Pieces:
    data = fit.data
    scale = data.scale
    people = ""
    if data.participants:
        people = f", from {counted(len(data.participants), 'participant')}"
    if data.groups:
        people += f" in {counted(len(set(data.groups.values())), 'group')}"
    yield f"We used bayesclust {version} to analyse {_kind_of_data(fit)}"
    yield f"{counted(data.n_items, 'item')}{people}."
    if any(notice.code == "reversed" for notice in data.notices):
        yield "That count omits those who were left out because they had reversed the scale."
    if any(remark.code == "flipped" for remark in data.remarks):
        yield "We reverse-scored the ratings of anyone whom we judged to have reversed the scale."
    if is_of_choices(fit):
        return
    if data.layout.startswith("confusions"):
        yield "The confusions within each pair were taken as a proportion of its correct answers."
    if data.responses.kind == "sortings":
        yield "The similarity of two items was the share of sorters who put them in one pile."
    elif scale.dissimilarity or (scale.low, scale.high) != (0, 1):
        least, most = (scale.high, scale.low) if scale.dissimilarity else (scale.low, scale.high)
        yield f"Values were mapped linearly to similarities, with {least:g} as 0 and {most:g} as 1."
    if any(remark.code == "asymmetric" for remark in data.remarks) and not data.is_ordered:
        yield "The two directions of each pair were averaged."
    if data.pairs.n_missing:
        yield f"There were no data for {counted(data.pairs.n_missing, 'pair')}."


def _model(fit: Fit) -> Pieces:
    yield f"We fitted {MODELS[fit.model]}"
    yield [references.CONTRAST_MODEL, references.CONTRAST_CLUSTERING]
    yield ", in which similarity depends on overlapping features with non-negative weights."
    if fit.rho is not None:
        yield "Its parameter ρ sets the balance between common features (ρ = 1) and distinctive"
        yield "features (ρ = 0)."
    if is_of_choices(fit):
        yield "Each pair that a trial offered was chosen with a probability proportional to the"
        yield "exponential of its similarity."
    if fit.by:
        yield f"The features were shared, and each {fit.by} had a separate set of weights"
        yield [references.INDIVIDUAL_DIFFERENCES]
        yield "."


def _theory(settings: SearchSettings) -> Pieces:
    if settings.keep:
        yield f"We specified {counted(len(settings.keep), 'feature')} in advance."
    if settings.candidates:
        yield f"Features were chosen from {counted(len(settings.candidates), 'candidate')}."


def _support(stability: Stability) -> Pieces:
    finder = "a stochastic search" if stability.method == "search" else "a sampler of memberships"
    record = stability.fit.record
    if record is not None and record.listed is not None:  # which older saved analyses lack
        finder += " and a non-negative lasso"
    yield f"We sought features in each of {stability.n_resamples:,} bootstrap resamples of the"
    yield f"{stability.resampled}, by {finder}. A feature's support is the share of the resamples"
    yield f"that held a near match to it, with a Jaccard index of at least {NEAR_MATCH}."
    space = stability.fit.solution.space
    if space.kept:
        yield "A feature that we had specified counted only where it improved the model's score."
    if space.candidates:
        yield "A candidate counted only where that very candidate was chosen."
    yield f"We call a feature well supported if its support is at least {TUNING.well_supported}."


def _values(grid: tuple[float, ...]) -> str:
    words = [f"{rho:g}" for rho in grid]
    steps = {round(later - earlier, 9) for earlier, later in pairwise(grid)}
    if len(words) > 4 and len(steps) == 1:
        words[2:-1] = ["…"]
    return ", ".join(words)


def _selection(fit: Fit, settings: SearchSettings) -> Pieces:
    is_listed = fit.record is not None and fit.record.listed is not None
    opening = "Among the features that recurred, a" if is_listed else "A"
    yield f"{opening} greedy search chose a set of features, guided by"
    yield CRITERIA[settings.criterion]
    if settings.criterion == "gcc":
        yield [references.GCC]
    if settings.structure_cost and not is_listed:
        yield ", with an added cost for the choice of their members"
    yield "."
    if settings.n_features is not None:
        yield f"The number of features was fixed at {settings.n_features}."
    elif reached_max_features(fit):
        yield f"The search was stopped at a limit of {settings.max_features}, so more may exist."
    if fit.rho is None or not fit.n_features:
        return
    if fit.rho_free:
        yield _estimate_of("rho", fit)
    else:
        is_fixed = len(rho_grid(settings)) == 1
        yield (
            f"We fixed ρ at {fit.rho:g}"
            if is_fixed
            else f"Features are reported at ρ = {fit.rho:g}"
        )
        if fit.rho == 1:
            yield ", which is additive clustering"
            yield [references.ADDITIVE_CLUSTERING]
        yield "."
    if fit.asymmetry_free:
        yield _estimate_of("asymmetry", fit)
    elif fit.asymmetry is not None:
        yield f"We fixed the asymmetry λ at {fit.asymmetry:g}."


def _estimate_of(shape: str, fit: Fit) -> str:
    name = "ρ" if shape == "rho" else "the asymmetry λ"
    if not fit.solution.determines(shape):
        return f"We left {name} free, but these features did not identify it."
    return f"Given these features, we estimated {name} at {getattr(fit, shape):.2f}."


def _noise(fit: Fit, settings: SearchSettings) -> Pieces:
    if fit.sigma is None:
        return
    how = "estimated as" if has_own_sigma(fit) else "set to"
    units = "" if fit.data.scale.width == 1 else " in the original units"
    origin = STATED_SIGMAS.get(str(settings.sigma), "")
    yield f"The noise was Gaussian, and its standard deviation was {how} {fit.sigma:.3g}{units}"
    yield f"{origin}."


def _weights(result: Analysis) -> Pieces:
    fit = result.fit
    posterior = result.posterior
    estimates = "posterior modes" if is_of_choices(fit) else "least-squares estimates"
    averaged = f", averaged over the {fit.by}s" if fit.by else ""
    yield f"The reported weights are {estimates}{averaged}."
    if not result.summary()["finding"].is_unique:
        yield "Well-supported features with nearly the same members are reported as one, with the"
        yield "sum of their weights."
    yield "Each feature's part of the fit is Pratt's measure."
    if posterior is None:
        return
    priors = Priors() if result.evidence is None else result.evidence.priors
    yield f"The weights' {PROBABILITY:.0%} credible intervals take the features as given, and"
    if fit.by:
        yield "come from a hierarchical model of the participants. As priors on the means, we took"
    elif fit.is_plain or len(fit.data.participants) < 2:
        yield f"treat the {fit.solution.observations.noun}s as independent. As priors, we took"
    else:
        yield "allow for differences between participants. As priors, we took"
    yield f"{describe_priors(fit, priors)}."

    diverging = posterior.sample_stats["diverging"].to_numpy()
    n_chains, n_draws = diverging.shape
    yield f"We ran {counted(n_chains, 'chain')} of {counted(n_draws, 'draw')}, using"
    if posterior.posterior.attrs.get("inference_library") == "bayesclust":
        yield "an independence Metropolis sampler."
    else:
        yield "the No-U-Turn sampler"
        yield [references.NUTS]
        yield f", and {diverging.sum() or 'none'} of the draws diverged."
    table = convergence(posterior)
    # Both are rounded towards the worse.
    r_hat = np.ceil(table["r_hat"].max() * 1000) / 1000
    ess = np.floor(table[["ess_bulk", "ess_tail"]].min(axis=None))
    yield f"R-hat was at most {r_hat:.3f}, and the effective sample size was at least {ess:,.0f}."
