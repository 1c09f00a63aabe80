"""Several fits of the same data in one table."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from bayesclust.analysis.fit import Fit, check_fit
from bayesclust.analysis.fit_notices import conditional, shape_notices
from bayesclust.analysis.labelled import was_selected
from bayesclust.analysis.leave_one_out import loo_columns
from bayesclust.data.similarity import have_same_means
from bayesclust.errors import InputError, Notice, check_choice, listed, notify
from bayesclust.model.priors.settings import Priors, as_priors
from bayesclust.posterior.evidence.integration import integrate_out
from bayesclust.posterior.evidence.laplace import Terms, laplace_notices, laplace_terms
from bayesclust.posterior.evidence.tuning import TUNING
from bayesclust.posterior.problem import Problem
from bayesclust.randomness import RandomSeed, resolve_seed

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
        fitted again to those pairs at its σ, with a notice.
    priors : Priors, optional
    by : "evidence", "laplace", "gcc", "bic" or "loo", default "evidence"
        What orders the rows. "evidence" and "laplace" count the structure prior.
    loo : bool, default False
        Also sample each posterior and compute PSIS-LOO over pairs or trials.
        Nothing else needs sampling.
    random_seed, progressbar
        For that sampling.

    Returns
    -------
    DataFrame
        A row per fit, with these columns.

        - `model`, `rho`, `rho_free`, `sigma`, `n_features`, `vaf`, and `asymmetry` if a fit has it.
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
        - The terms that add up to each score: `gcc_fit`, `gcc_parameters`, `gcc_log_det`;
          `bic_fit`, `bic_parameters`; and `laplace_fit`, `laplace_parameters`, `laplace_log_det`,
          `laplace_prior`, `laplace_noise`.
    """
    fits = _comparable(fits)
    priors, by = as_priors(priors), check_choice("by", by, RANKED)
    if by == "loo" and not loo:
        raise InputError('by="loo" needs loo=True.')
    names = pd.Index(list(fits), name="fit", tupleize_cols=False)
    scores, terms = zip(*(_score(fit, priors) for fit in fits.values()), strict=True)
    table = pd.DataFrame(scores, index=names).astype(
        dict.fromkeys(["rho", "asymmetry", "sigma"], float)
    )
    if table["asymmetry"].isna().all():
        del table["asymmetry"]

    log_prior = np.zeros(len(table))
    costs = {round(fit.structure_cost, 6) for fit in fits.values() if fit.settings}
    if len(set(map(_structure, fits.values()))) > 1 or len(costs) > 1:
        # Features that were fixed beforehand were not picked from among all the possible ones.
        log_prior -= [fit.structure_cost if fit.settings else 0 for fit in fits.values()]
        table["log_structure_prior"] = log_prior
    table["log_bayes_factor"] = np.nan  # known once the rows are in order
    table["probability"] = softmax(table["log_evidence"].to_numpy() + log_prior)
    if loo:
        seed = resolve_seed(random_seed)
        table = table.assign(**loo_columns(fits, priors, random_seed=seed, progressbar=progressbar))

    ranked = {
        name: sign * table[column] for name, (column, sign) in RANKED.items() if column in table
    }
    # The criteria drop a term in σ, which matters where the fits differ in it.
    dropped = [
        fit.solution.observations.n_observed * np.log(fit.solution.sigma) for fit in fits.values()
    ]
    ranked["gcc"] = ranked["gcc"] + dropped
    ranked["bic"] = ranked["bic"] + 2 * np.array(dropped)
    # Rounded, so that scores which are equal in theory share a rank.
    ranks = pd.DataFrame(ranked).round(6).rank(method="min").astype("Int64").add_prefix("rank_")
    ranks["ranks_agree"] = ranks.nunique(axis=1) == 1
    table = pd.concat([table, ranks, pd.DataFrame(terms, index=names)], axis=1)
    key = ranked[by].to_numpy() - log_prior * (by in ("evidence", "laplace"))
    table = table.iloc[np.argsort(key, stable=True)].copy()
    table["log_bayes_factor"] = table["log_evidence"] - table["log_evidence"].iloc[0]
    notify(*_joint_notices(fits))
    for (name, fit), score in zip(fits.items(), scores, strict=True):
        notify(*_fit_notices(name, fit, priors, score["laplace_gap"]))
    return table


def _structure(fit: Fit) -> frozenset:
    return fit.solution.rule.identity(fit.solution.members[np.argsort(fit.data.labels)])


def _comparable(fits: Any) -> dict[Any, Fit]:
    if not isinstance(fits, Mapping) or not fits:
        raise InputError('Give the fits in a dict by name, such as {"fixed": fit, "free": free}.')
    for fit in fits.values():
        check_fit(fit)
    fits = dict(fits)
    first_name = next((name for name in fits if fits[name].data.is_ordered), next(iter(fits)))
    first = fits[first_name]
    moved = [name for name in fits if fits[name].data.is_ordered != first.data.is_ordered]
    for name in fits:
        if (
            name in moved
            and not fits[name].of_choices
            and set(fits[name].data.labels) == set(first.data.labels)
        ):
            data, own = fits[name].data.ordered(), fits[name].solution
            own = replace(own, pairs=data.pairs, sigma=first.unit_sigma).with_best_shapes()
            fits[name] = replace(fits[name], data=data, solution=own, sigma=first.sigma)
        if not _same_data(first, fits[name]):
            raise InputError(
                f"{name!r} and {first_name!r} are fits of different data (items, values, numbers "
                "of ratings or scale), so their scores cannot be compared."
            )
    if moved:
        text = (
            f"{listed([first_name])} is a fit of ordered pairs. So the features of {listed(moved)} "
            f"were fitted to those too, at its σ of {first.sigma:.3g}, and their scores here "
            "differ from their own."
        )
        notify(Notice("refitted-to-ordered", text))
    return fits


def _same_data(one: Fit, other: Fit) -> bool:
    """The order of the items changes no score."""
    if one.of_choices != other.of_choices:
        return False
    if one.data.labels == other.data.labels or set(one.data.labels) != set(other.data.labels):
        return have_same_means(one.data, other.data)
    return have_same_means(one.data, other.data.subset(one.data.labels))


def _score(fit: Fit, priors: Priors) -> tuple[dict[str, Any], dict[str, float]]:
    problem = Problem.of(fit, priors)
    integral, laplace = integrate_out(problem), laplace_terms(problem)
    own = "model", "rho", "rho_free", "asymmetry", "sigma", "n_features", "vaf", "gcc", "bic"
    scores = {name: getattr(fit, name) for name in own} | {
        "laplace": -sum(laplace),
        "log_evidence": integral.log_evidence,
        "error": integral.error,
        "method": integral.method,
        "laplace_gap": -sum(laplace) - integral.log_evidence,
    }
    parts = {
        "gcc": fit.solution.terms("gcc"),
        "bic": fit.solution.terms("bic")[:2],
        "laplace": [-x for x in laplace],
    }
    terms = {
        f"{criterion}_{name}": value
        for criterion, values in parts.items()
        for name, value in zip(Terms._fields, values, strict=False)
    }
    return scores, terms


def _fit_notices(name: Any, fit: Fit, priors: Priors, gap: float) -> Iterator[Notice]:
    own = [notice for notice in shape_notices(fit) if notice.code != "conditional"]
    if np.isnan(fit.gcc):
        text = "The features are degenerate at this ρ, so only the evidence is defined."
        own.append(Notice("degenerate", text))
    elif not abs(gap) <= TUNING.notable_gap:
        own += laplace_notices(Problem.of(fit, priors), fit.names, gap)
    yield from (Notice(notice.code, f"{listed([name])}: {notice}") for notice in own)


def _joint_notices(fits: Mapping[Any, Fit]) -> Iterator[Notice]:
    if len(sigmas := {f"{fit.sigma:.6g}" for fit in fits.values() if fit.sigma}) > 1:
        yield Notice(
            "sigmas-differ",
            f"The fits differ in σ ({', '.join(sorted(sigmas, key=float))}). The GCC and BIC "
            "drop a term in σ, so do not compare those columns. Their ranks put the term back.",
        )
    searched = any(map(was_selected, fits.values()))
    rhos = {(fit.model, fit.solution.rule.describe("rho")) for fit in fits.values()}
    if searched and len(rhos) > len({model for model, _ in rhos}):
        yield conditional(next(iter(fits.values())))


def prior_sensitivity(
    fits: Mapping[Any, Fit],
    *,
    weight_scales: Sequence[float] = (0.1, 0.25, 0.5, 1, 2),
    priors: Priors | None = None,
) -> pd.DataFrame:
    """Show how Bayes factors move with the scale of the weights' prior.

    Parameters
    ----------
    fits : dict of Fit, by name
    weight_scales : sequence of float
    priors : Priors, optional
        The other priors, which stay as they are.

    Returns
    -------
    DataFrame
        A row per scale and a column per fit: its log Bayes factor against the first fit. The last
        column, `error`, bounds the row's numerical errors.
    """
    fits = _comparable(fits)
    if not np.iterable(weight_scales) or not len(scales := list(weight_scales)):
        raise InputError(f"weight_scales must be a list of numbers, not {weight_scales!r}.")
    if "error" in fits:
        raise InputError('A fit cannot be named "error", which is the last column.')
    rows = []
    for varied in [replace(as_priors(priors), weight_scale=scale) for scale in scales]:
        problems = (Problem.of(fit, varied) for fit in fits.values())
        values, errors = np.array([integrate_out(problem)[:2] for problem in problems]).T
        rows.append([*(values - values[0]), errors[0] + errors.max()])
    notify(*_joint_notices(fits))
    priors_of = {name: fit.solution.model.weight_prior for name, fit in fits.items()}
    if unmoved := listed(name for name in fits if not priors_of[name].is_half_normal):
        text = f"The weights of {unmoved} add up to 1, so weight_scale plays no part there."
        notify(Notice("scale-unused", text))
    return pd.DataFrame(rows, index=pd.Index(scales, name="weight_scale"), columns=[*fits, "error"])
