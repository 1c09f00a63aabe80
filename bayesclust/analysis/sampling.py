"""The posterior of the weights, as ArviZ data."""

from typing import Any

import numpy as np

from bayesclust.analysis.fit import Fit, check_fit, check_pooled
from bayesclust.analysis.fit_notices import shape_notices
from bayesclust.errors import InputError, check_count, check_probability, notify
from bayesclust.model.priors.settings import Priors, as_priors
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
        Also store each pair's (or trial's) log likelihood at each draw, as ``arviz.loo`` needs.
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

        For a fit by participant or group the model is hierarchical, and needs no resamples.
        `weight` is the population's mean and `weight_sd` the SD between people. There are also
        `participant_weight`, `group_weight` if the data have groups, and the same for `constant`.

        For choices, the weights are in log odds, and there is no `constant`.
    """
    check_fit(fit)
    priors, seed = as_priors(priors), resolve_seed(random_seed)
    draws, tune = check_count("draws", draws, least=4), check_count("tune", tune)
    chains, resamples = check_count("chains", chains), check_count("resamples", resamples, least=0)
    target_accept = check_probability("target_accept", target_accept)
    if log_likelihood:
        check_pooled(fit, "A pointwise log likelihood")
    n_points, points = fit.solution.observations.n_observed, "trials" if fit.of_choices else "pairs"
    if log_likelihood and (cells := chains * draws * n_points) > POINTWISE_LIMIT:
        raise InputError(
            f"A pointwise log likelihood would hold {cells:,} numbers (chains × draws × "
            f"{points}), and the limit is {POINTWISE_LIMIT:,}. Take fewer draws."
        )
    from bayesclust.posterior.choices.sampler import sample_choices
    from bayesclust.posterior.people.sampler import sample_people
    from bayesclust.posterior.sampling.bootstrap import add_bootstrap
    from bayesclust.posterior.sampling.diagnostics import sampling_notices
    from bayesclust.posterior.sampling.pooled import sample_pooled

    options = {"draws": draws, "tune": tune, "chains": chains, "target_accept": target_accept}
    asked = fit, priors, seed, progressbar, options
    if fit.of_choices:
        idata, library, notices = sample_choices(*asked, log_likelihood)
    elif fit.by:
        idata, library, notices = sample_people(*asked)
    else:
        idata, library, notices = sample_pooled(*asked, log_likelihood)
    if not fit.by:
        notices += add_bootstrap(idata, fit, resamples, seed, progressbar)
    notices = [*sampling_notices(idata), *shape_notices(fit), *notices]
    idata.posterior.attrs.update(
        inference_library=library,
        fingerprint=fit.fingerprint,
        sigma=np.nan if fit.of_choices else fit.sigma,
        priors=repr(priors),
        random_seed=str(seed),
        options=f"{draws=}, {tune=}, {chains=}, {target_accept=}, {resamples=}, random_seed={seed}",
        notices="\n".join(notices),
        notice_codes=" ".join(notice.code for notice in notices),
    )
    notify(*notices)
    return idata
