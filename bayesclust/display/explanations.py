"""The report's plain words."""

import numpy as np

from bayesclust.analysis.evidence import Evidence
from bayesclust.analysis.fit import Fit
from bayesclust.analysis.provenance import has_own_sigma, won_its_search
from bayesclust.display.choices import is_of_choices
from bayesclust.display.rules import explain_rule
from bayesclust.errors import counted
from bayesclust.model.families.choice import LOGITS
from bayesclust.model.priors.settings import Priors
from bayesclust.model.rules.base import SYMBOLS

SLIGHT_GAP = 2  # in the criterion
FEW_STARTS = 2

OVERVIEW = "The features, with their members. A weight says how much its feature matters."
OVERVIEW_INTERVALS = " The lines are 95% credible intervals, which take the features as given."
OVERVIEW_SUPPORT = (
    " Support is the share of the resamples of the data in which the feature came back. Features "
    "that reach the dotted line are well supported, and any grey ones are tentative."
)
OVERVIEW_UNSURE = (
    " An unsure member was left out in over a fifth of the resamples, or by one version of its "
    "group. A possible member is not listed, but over a fifth of the resamples took it in."
)
MAP = (
    "Each column is a feature, and a filled cell means that the item has it. Items with like "
    "features are next to each other. A pale feature, marked ?, may be noise."
)
SUPPORT = (
    "Each column is a feature. The darker a cell, the more often the item belonged to that feature "
    "in the resamples of the data. Any grey features, marked ?, are tentative, and show only "
    "their listed members."
)
RIVALS = (
    "Each model was fitted afresh to part of the data, and asked to predict the rest. A tree "
    "allows only groups that nest. A space makes items more alike the nearer they are."
)
SPACE = (
    "Nearer items are more alike. Each of the first features has an outline around its members, "
    "which may enclose other items too. Any dashed features are tentative."
)
MATRICES = "The similarity of each pair, on a scale from 0 to 1. Grey cells have no value."
RESIDUALS = (
    "In the residuals, red pairs are more alike than the features explain, and blue pairs are less "
    "alike. A block of one colour suggests a missing feature."
)
CHECK = (
    "Data that were drawn from the fitted model are shown beside the real data. If the model "
    "and σ are right, the black curve lies among the blue ones, and about 5% of pairs fall outside "
    "their intervals."
)
PEOPLE = (
    "The colour shows how much each feature matters to each participant or group. Those with like "
    "weights are next to each other. Posterior means are drawn towards the group's mean, the more "
    "so for noisy participants."
)
GROUPS = (
    "Each point is a feature's mean weight in one group, less that in another. The intervals "
    "allow for how people vary within the groups. They are not adjusted for their number."
)
PROFILES = (
    "Each point is the best score that the search found under that setting, and the lowest is "
    "ringed. The ρ with the lowest score is not an estimate of ρ."
)
AVERAGED = "What the data say about ρ, averaged over all sets of features by their probabilities."
PROBABILITIES = (
    "The most probable features, each with the probability that exactly it is present. A real "
    "feature with a doubtful member shares its probability among its variants."
)
COMPARISON = (
    "Each row is one set of features under one model, so these figures are conditional on those "
    "features. Searched features favour the ρ and the model that found them. The verdict on ρ, "
    "which analyse prints, allows for that."
)
DECOMPOSITION = "The terms of each row's GCC. A better fit has to pay for its extra complexity."
SHAPE = "What the data say about {} if these features are right."
FEATURES = (
    "A weight says how much its feature matters, with the similarities mapped to run from 0 to 1."
)


def in_brief(fit: Fit) -> list[str]:
    n_doubtful = int(fit.summary()["doubtful"].sum())
    caveat = f" {n_doubtful} of the features may be noise." if n_doubtful else ""
    noise = "an estimated noise" if has_own_sigma(fit) else "an assumed noise"
    whose = f"each {fit.by}'s" if fit.by else "the"
    overview = (
        f"A model with {counted(fit.n_features, 'feature')} accounts for {fit.vaf:z.1%} of the "
        f"variance in {whose} similarities. A feature is a group of items, and groups may "
        f"overlap. The model misses a pair by about {fit.residual_sd:.2g}, against {noise} (σ) of "
        f"{fit.sigma:.2g}. A smaller σ would support more features, and a larger one fewer.{caveat}"
    )
    return [overview, explain_rule(fit)]


def feature_caveats(*, has_intervals: bool) -> str:
    text = " What each feature means is for you to judge."
    if has_intervals:
        text += (
            " The intervals take these features as given. They do not show whether a feature "
            "would be found again. Its support, which analyse gives, is the guide to that."
        )
    return text


def runners_up(fit: Fit) -> str:
    gaps = []
    if fit.record:
        gaps = [rival.score - fit.record.winner.score for rival in fit.record.runners_up]
    n_close = sum(gap < SLIGHT_GAP for gap in gaps)
    if n_close == 0:
        count = "no"
    elif n_close == len(gaps):
        count = f"at least {n_close}"  # the search keeps only so many runners-up
    else:
        count = str(n_close)
    structures = "structure" if n_close == 1 else "structures"
    text = (
        f"The criterion weighs misfit against complexity, and a difference under {SLIGHT_GAP} is "
        f"slight. The search met {count} other {structures} that close to its best."
    )
    if won_its_search(fit) and fit.n_starts_at_best <= FEW_STARTS < fit.n_starts:
        text += " Few of its starts reached that best, so more effort may find a better one."
    return text


def describe_priors(fit: Fit, priors: Priors) -> str:
    if is_of_choices(fit):
        parts = [f"weight ~ HalfNormal({LOGITS * priors.weight_scale:g})"]
    elif fit.model == "ratio":
        parts = ["weights ~ Dirichlet(1)"]
    else:
        parts = [
            f"weight ~ HalfNormal({priors.weight_scale:g})",
            f"constant ~ HalfNormal({priors.constant_scale:g})",
        ]
    for shape in fit.solution.rule.free:
        alpha, beta = getattr(priors, shape)
        parts.append(f"{SYMBOLS[shape]} ~ Beta({alpha:g}, {beta:g})")
    if priors.sigma_scale:
        parts.append(f"σ ~ HalfNormal({priors.sigma_scale:g})")
    return ", ".join(parts)


def evidence(fit: Fit, result: Evidence) -> str:
    priors = describe_priors(fit, result.priors)
    text = (
        "The evidence is the probability of the data given these features, averaged over the "
        f"priors ({priors}). It means something only beside another model's. "
    )
    if fit.by:
        return text + _evidence_by_source(result)
    difference = "has no prior"
    if not is_of_choices(fit):
        difference += " and charges more for each parameter"
    return text + (
        "Laplace's approximation to it shares its misfit and ½ ln det G with the GCC, but the GCC "
        f"{difference}, so they are not the same number."
    )


def _evidence_by_source(result: Evidence) -> str:
    text = (
        "Here the data are each person's answers, and the evidence is averaged over everyone's own "
        "weights too, which vary around means with those priors. It is estimated from the "
        "posterior's draws. To set it beside a fit to the means, use compare."
    )
    if result.groups_log_bayes_factor is not None:
        text += (
            " The Bayes factor for the groups asks whether their mean weights differ at all. "
            "A difference may be small, and may be in only one feature."
        )
    return text


def sampler(diverging: np.ndarray) -> str:
    """`diverging` is boolean, of shape (n_chains, n_draws)."""
    n_chains, n_draws = diverging.shape
    return (
        f"The sampler ran {counted(n_chains, 'chain')} of {counted(n_draws, 'draw')}, of which "
        f"{diverging.sum() or 'none'} diverged. The intervals can be trusted when none diverges, "
        "R-hat is at most 1.01, and each effective sample size (ESS) is at least 400."
    )
