"""Score a user's own features."""

from typing import Any

from bayesclust.analysis.fit import Fit, checked
from bayesclust.data.similarity import as_similarity
from bayesclust.errors import notify
from bayesclust.model.families import family_for
from bayesclust.model.noise import on_unit_scale, sigma_for
from bayesclust.model.rules import rule_named
from bayesclust.model.rules.options import data_for, set_kinds, set_shapes
from bayesclust.model.solution import Solution
from bayesclust.model.sources import check_by
from bayesclust.reading.features import parse_features


def evaluate(
    data: Any,
    features: Any,
    *,
    model: str = "contrast",
    rho: float | str | None = None,
    sigma: float | str | None = None,
    kinds: Any = None,
    asymmetry: float | str | None = None,
    likelihood: str | None = None,
    by: str | None = None,
) -> Fit:
    """Fit and score features of your own.

    Parameters
    ----------
    data : Similarity, or a square array or DataFrame
    features : array or DataFrame of shape (n, m), or lists of labels, optionally named in a dict
        Or the path of a file that holds either. Their order is kept.
        Each holds 2 to n − 1 items, and none may be redundant.
    model : "contrast", "mixed", "asymmetric" or "ratio", default "contrast"
    rho : float or "free", optional
        1 counts only common features (additive clustering), and 0 only distinctive ones. By default
        it is 1 for the contrast model, and free for the asymmetric and ratio models.
    sigma : float, "sem" or "sd", optional
        The SD of the noise, in the data's own units. If you state it, the posterior is the papers'
        model, with independent pairs. Otherwise it allows for the people and for what the features
        miss, and only the GCC and the BIC use a default: "sem" or, for one matrix, 0.1 of the
        scale.
    kinds : list or dict of "common" and "distinctive"
        Each feature's kind, which the mixed model needs in place of `rho`.
    asymmetry : float or "free", default "free"
        The asymmetric model's λ.
    likelihood : "gaussian" or "choice", optional
        The data decide: "choice" is for triplets, which take no `sigma`.
    by : "participant" or "group", optional
        Give each its own weights and constant. See `search`.

    Examples
    --------
    >>> from bayesclust import datasets
    >>> grand = ["grandfather", "grandmother", "grandson", "granddaughter"]
    >>> fit = evaluate(datasets.kinship(), {"grand": grand}, rho=1, sigma=0.2)
    >>> fit.weights.round(2).to_dict()
    {'grand': 0.44}
    """
    rule = set_shapes(rule_named(model), rho=rho, asymmetry=asymmetry)
    data = as_similarity(data)
    family = family_for(data, rule, likelihood)
    data = data_for(rule, data)
    members, _, names = parse_features(features, data.labels)
    rule = set_kinds(rule, kinds, names)
    rule = rule.at(**dict.fromkeys(rule.free, 0.5))  # where they stay if the data say nothing
    observations = family.observe(data, check_by(by, data, rule))
    value, notices = sigma_for(family, data, sigma, observations)
    solution = Solution(observations, family, rule, members, on_unit_scale(data, value))
    fit = checked(Fit(data, solution, names, value, None, notices, is_plain=sigma is not None))
    notify(*fit.notices)
    return fit
