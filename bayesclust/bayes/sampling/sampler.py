"""The posterior of the weights, as ArviZ data."""

from typing import Any

from bayesclust.bayes.problem import Problem
from bayesclust.bayes.pymc_model import build_model, pair_names
from bayesclust.bayes.sampling.bootstrap import bootstrap_notices, resample
from bayesclust.bayes.sampling.predictive import pointwise_log_likelihood
from bayesclust.errors import InputError, check_count, check_probability, notify
from bayesclust.models.fit import Fit
from bayesclust.models.notices import shape_notices
from bayesclust.models.priors.settings import Priors
from bayesclust.randomness import RandomSeed, resolve_seed

POINTWISE_LIMIT = 250_000_000  # numbers, which is 2 GB


def sample(
    fit: Fit,
    *,
    priors: Priors | None = None,
    draws: int = 1000,
    tune: int = 400,
    chains: int = 4,
    target_accept: float = 0.85,
    log_likelihood: bool = False,
    resamples: int = 500,
    random_seed: RandomSeed = None,
    progressbar: bool = True,
) -> Any:
    """Sample the posterior of `build_model`'s model by NUTS, given the fit's features.

    Divergences, a high R-hat and a low effective sample size each give a notice.

    Parameters
    ----------
    fit : Fit
    priors : Priors, optional
    draws, tune : int, default 1000 and 400
        Kept and warm-up draws in each chain.
    chains : int, default 4
    target_accept : float, default 0.85
    log_likelihood : bool, default False
        Also store each pair's log likelihood at each draw, as ``arviz.loo`` needs.
    resamples : int, default 500
        With per-participant data, also refit the weights and a free ρ or λ to this many resamples
        of the participants, with a notice where an interval is over 1.5 times the posterior's.
    random_seed : int or Generator, optional
    progressbar : bool, default True

    Returns
    -------
    InferenceData (ArviZ 0) or DataTree (ArviZ 1)
        Its posterior holds `weight` (dim "feature") and `constant` on the unit scale, `rho` and
        `asymmetry` if they are free, and `sigma`, in the data's own units, if the priors have a
        `sigma_scale`. The resampled values are in a group named `bootstrap`.
    """
    problem, seed = Problem.of(fit, priors), resolve_seed(random_seed)
    draws, tune = check_count("draws", draws, least=4), check_count("tune", tune)
    chains, resamples = check_count("chains", chains), check_count("resamples", resamples, least=0)
    target_accept = check_probability("target_accept", target_accept)
    if log_likelihood and (cells := chains * draws * fit.data.n_pairs) > POINTWISE_LIMIT:
        raise InputError(
            f"A pointwise log likelihood would hold {cells:,} numbers (chains × draws × pairs), "
            f"and the limit is {POINTWISE_LIMIT:,}. Take fewer draws."
        )
    import xarray as xr

    from bayesclust.bayes.sampling.diagnostics import missed_peak_notices, sampling_notices
    from bayesclust.bayes.sampling.nuts import run_nutpie, run_pymc
    from bayesclust.bayes.stacks import add_group, from_groups

    options: Any = {"draws": draws, "tune": tune, "chains": chains, "target_accept": target_accept}
    if fast := run_nutpie(problem, seed, progressbar, **options):
        posterior, statistics = fast
        if "sigma" in posterior:
            posterior["sigma"] = posterior["sigma"] * fit.data.scale.width
    else:
        model = build_model(fit, priors=priors)
        posterior, statistics = run_pymc(model, seed, progressbar=progressbar, **options)

    groups = {
        "posterior": posterior,
        "sample_stats": statistics,
        "observed_data": {"similarity": fit.data.values[fit.data.pairs.indices()]},
    }
    if log_likelihood:
        groups["log_likelihood"] = {"similarity": pointwise_log_likelihood(fit, posterior)}
    coords = {"feature": list(fit.names)}
    idata = from_groups(groups, coords, {"weight": ["feature"], "similarity": ["pair"]})
    # Not among `coords`, which ArviZ copies for every variable: seconds, with many pairs.
    pairs = pair_names(fit.data)
    for group in groups.keys() & {"observed_data", "log_likelihood"}:
        idata[group].coords["pair"] = pairs
    notices = [*sampling_notices(idata), *shape_notices(fit)]
    if fit.rho_free and fit.solution.model.is_conjugate:
        notices += missed_peak_notices(problem, posterior["rho"])
    if resampled := resample(fit, resamples, seed, progressbar):
        dims = "resample", "feature"
        variables = {name: (dims[: values.ndim], values) for name, values in resampled.items()}
        add_group(idata, "bootstrap", xr.Dataset(variables, coords))
        notices += bootstrap_notices(fit, resampled, posterior)
    idata.posterior.attrs.update(
        inference_library="nutpie" if fast else "pymc",
        fingerprint=fit.fingerprint,
        sigma=fit.sigma,
        priors=repr(problem.priors),
        random_seed=str(seed),
        options=f"{draws=}, {tune=}, {chains=}, {target_accept=}, {resamples=}, random_seed={seed}",
        notices="\n".join(notices),
        notice_codes=" ".join(notice.code for notice in notices),
    )
    notify(*notices)
    return idata
