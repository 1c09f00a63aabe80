"""Several fits of the same data in one table."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from bayesclust.analysis.comparable import Fits, comparable, joint_notices, models_of
from bayesclust.analysis.evidence import rough_evidence_notices
from bayesclust.analysis.fit import Fit
from bayesclust.analysis.fit_notices import shape_notices
from bayesclust.analysis.leave_one_out import loo_columns
from bayesclust.errors import InputError, Notice, check_choice, listed, notify
from bayesclust.model.bayesian import Model
from bayesclust.model.members import structure_key
from bayesclust.model.priors.settings import Priors, as_priors
from bayesclust.posterior.evidence.integration import integrate_out
from bayesclust.posterior.evidence.laplace import Terms, laplace_notices, laplace_terms
from bayesclust.posterior.evidence.tuning import TUNING
from bayesclust.randomness import RandomSeed, resolve_seed

OWN_COLUMNS = [
    "model",
    "by",
    "rho",
    "rho_free",
    "asymmetry",
    "sigma",
    "n_features",
    "vaf",
    "gcc",
    "bic",
]
# For each criterion, its column and the sign that makes lower better.
RANKED = {
    "gcc": ("gcc", 1),
    "bic": ("bic", 1),
    "laplace": ("laplace", -1),
    "evidence": ("log_evidence", -1),
    "loo": ("elpd_loo", -1),
}


def compare(
    fits: Mapping[Any, Fit],
    *,
    priors: Priors | None = None,
    by: str = "evidence",
    loo: bool = False,
    random_seed: RandomSeed = None,
    progressbar: bool = True,
) -> pd.DataFrame:
    """Score fits of the same data by every criterion, best first.

    Parameters
    ----------
    fits : dict of Fit, by name
        They may be of any models. If one is of ordered pairs, the features of the others are
        fitted again to those pairs at its σ, with a notice. If one is by participant or group,
        the evidence is that of each person's answers. A fit without `by` then stands for the model
        in which the groups, or else the participants, do not differ.
    priors : Priors, optional
    by : "evidence", "laplace", "gcc", "bic" or "loo", default "evidence"
        What orders the rows. "evidence" and "laplace" count the structure prior.
    loo : bool, default False
        Also sample each posterior and compute PSIS-LOO over pairs or trials.
    random_seed, progressbar
        For that sampling. The progress of a fit by participant or group shows too.

    Returns
    -------
    DataFrame
        A row per fit, with these columns.

        - `model`, `rho`, `rho_free`, `sigma`, `n_features`, `vaf`, and `asymmetry` and `by` if a
          fit has them.
        - `gcc` and `bic` (lower is better); `laplace`, `log_evidence` (higher is better), the
          evidence's `error` and `method`, and `laplace_gap`.
        - `log_structure_prior`, only if the fits' features, or their searches' costs, differ. A
          searched structure pays for the choice of its members, or among its candidates.
          Features given to `evaluate` or as `keep` pay nothing.
        - `log_bayes_factor`: the log evidence less the first row's.
        - `probability`: from the evidence and the structure prior, with these fits as the only
          possibilities.
        - With `loo`: `elpd_loo`, `elpd_loo_se`, `elpd_diff` and `elpd_diff_se` against the best,
          and the largest `pareto_k`.
        - `rank_gcc`, `rank_bic` and so on, each by its column alone, and `ranks_agree`. The GCC
          and BIC are ranked with the term in σ that they drop, since the fits may differ in σ.
          They are not ranked if the fits differ in `by`, since they then score different data.
        - The terms that add up to each score: `gcc_fit`, `gcc_parameters`, `gcc_log_det`;
          `bic_fit`, `bic_parameters`; and `laplace_fit`, `laplace_parameters`, `laplace_log_det`,
          `laplace_prior`, `laplace_noise`.
    """
    priors = as_priors(priors)
    by = check_choice("by", by, RANKED)
    if by == "loo" and not loo:
        raise InputError('by="loo" needs loo=True.')
    fits = comparable(fits)
    models = models_of(fits, priors)
    loo_scores = loo_columns(fits, priors, resolve_seed(random_seed), progressbar) if loo else {}
    names = pd.Index(list(fits), name="fit", tupleize_cols=False)
    scores = [_scores(fits[name], model, progressbar) for name, model in models.items()]
    table = pd.DataFrame(scores, names).astype(dict.fromkeys(["rho", "asymmetry", "sigma"], float))
    table = table.drop(columns=[name for name in ("asymmetry", "by") if table[name].isna().all()])

    log_prior = _log_structure_prior(fits)
    if log_prior is None:
        log_prior = np.zeros(len(table))
    else:
        table["log_structure_prior"] = log_prior
    table["log_bayes_factor"] = np.nan  # known once the rows are in order
    table["probability"] = softmax(table["log_evidence"].to_numpy() + log_prior)
    table = table.assign(**loo_scores)

    costs = _costs(table, fits)
    if costs[by].isna().all() and by != "evidence":
        raise InputError(f'These fits cannot be ordered by "{by}". Use by="evidence".')
    # Rounded, so that scores which are equal in theory share a rank.
    ranks = costs.round(6).rank(method="min").astype("Int64").add_prefix("rank_")
    ranks["ranks_agree"] = ranks.nunique(axis=1) == 1
    terms = pd.DataFrame([_terms(fits[name], model) for name, model in models.items()], names)
    table = pd.concat([table, ranks, terms], axis=1)
    key = costs[by].to_numpy()
    if by in ("evidence", "laplace"):
        key = key - log_prior
    table = table.iloc[np.argsort(key, stable=True)].copy()
    table["log_bayes_factor"] = table["log_evidence"] - table["log_evidence"].iloc[0]

    notify(*joint_notices(fits, models))
    for (name, model), row in zip(models.items(), scores, strict=True):
        for notice in _fit_notices(fits[name], model, row):
            notify(Notice(notice.code, f"{listed([name])}: {notice}"))
    return table


def _scores(fit: Fit, model: Model, progressbar: bool) -> dict[str, Any]:
    integral = integrate_out(model, progressbar)
    laplace = -sum(laplace_terms(model))
    scores = {name: getattr(fit, name) for name in OWN_COLUMNS}
    scores["laplace"] = laplace
    scores["log_evidence"] = integral.log_evidence
    scores["error"] = integral.error
    scores["method"] = integral.method
    scores["laplace_gap"] = laplace - integral.log_evidence
    return scores


def _terms(fit: Fit, model: Model) -> dict[str, float]:
    by_criterion = {
        "gcc": fit.solution.terms("gcc"),
        "bic": fit.solution.terms("bic")[:2],
        "laplace": [-term for term in laplace_terms(model)],
    }
    return {
        f"{criterion}_{name}": term
        for criterion, terms in by_criterion.items()
        for name, term in zip(Terms._fields, terms, strict=False)
    }


def _log_structure_prior(fits: Fits) -> np.ndarray | None:
    """None if it is the same for all."""
    structures = {
        structure_key(fit.solution.rule, fit.solution.members[np.argsort(fit.data.labels)])
        for fit in fits.values()
    }
    costs = {round(fit.structure_cost, 6) for fit in fits.values() if fit.settings}
    if len(structures) == 1 and len(costs) <= 1:
        return None
    # Features that were fixed beforehand were not picked from among all the possible ones.
    return np.array([-fit.structure_cost if fit.settings else 0.0 for fit in fits.values()])


def _costs(table: pd.DataFrame, fits: Fits) -> pd.DataFrame:
    """A column for each criterion, in which lower is better."""
    costs = pd.DataFrame(
        {name: sign * table[column] for name, (column, sign) in RANKED.items() if column in table}
    )
    # The criteria drop a term in σ, which matters where the fits differ in it.
    solutions = [fit.solution for fit in fits.values()]
    dropped = np.array([one.observations.n_observed * np.log(one.sigma) for one in solutions])
    costs["gcc"] += dropped
    costs["bic"] += 2 * dropped
    if len({solution.observations.names for solution in solutions}) > 1:
        costs[["gcc", "bic"]] = np.nan
    return costs


def _fit_notices(fit: Fit, model: Model, scores: dict[str, Any]) -> Iterator[Notice]:
    yield from (notice for notice in shape_notices(fit) if notice.code != "conditional")
    yield from rough_evidence_notices(scores["method"], scores["error"])
    if np.isnan(fit.gcc):
        yield Notice(
            "degenerate",
            "At this ρ the features' weights cannot be told apart, so only the evidence is "
            "defined.",
        )
    elif not abs(scores["laplace_gap"]) <= TUNING.notable_gap:
        yield from laplace_notices(model, scores["laplace_gap"])
