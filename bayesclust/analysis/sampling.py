"""A fit's posterior: the PyMC model, and draws from it."""

from typing import TYPE_CHECKING

import numpy as np

from bayesclust.analysis.bootstrap import add_bootstrap
from bayesclust.analysis.fit import Fit, model_of
from bayesclust.analysis.fit_notices import shape_notices
from bayesclust.errors import check_count, check_probability, notify
from bayesclust.model.priors.settings import Priors
from bayesclust.posterior.diagnostics import sampling_notices
from bayesclust.posterior.inference_data import check_room, inference_data
from bayesclust.posterior.nearly_normal import independent_chains
from bayesclust.posterior.nuts import Chains, SamplerOptions
from bayesclust.posterior.peaks import across_peaks, missed_peak_notices
from bayesclust.posterior.pymc_model import pymc_model
from bayesclust.randomness import RandomSeed, resolve_seed
from bayesclust.results import InferenceData

if TYPE_CHECKING:
    import pymc


def build_model(fit: Fit, *, priors: Priors | None = None, observe: bool = True) -> "pymc.Model":
    """Return the fit's features as a plain PyMC model.

    Its variables are `weight` (dim "feature"), `constant`, `rho` and `asymmetry` if they are free,
    `sigma` if the priors have a `sigma_scale`, and the observed `similarity` (dim "pair", on the
    unit scale). Missing pairs are left out, and a pair with more ratings has less noise. In the
    ratio model the weights and the constant are independent exponentials, `unscaled_weight` and
    `unscaled_constant`, divided by their sum, which is to say Dirichlet(1).

    Unless the fit's σ was stated, the noise is all that the features leave unexplained. Data with
    participants then add the standard normal `people` (dim "direction"), which moves the
    population's weights to the mean weights of those who were tested.

    With ``observe=False`` there is no `similarity`. ``model["mean"]`` is then each pair's predicted
    similarity, and ``model["observed"]`` and ``model["pair_weight"]`` its data, for any likelihood.

    A fit by participant or group gives the hierarchical model, with the variables that `sample`
    names. `similarity`, `mean` and `observed` then have the dim "rating", and `rater` says whose.

    Choices have no constant, and their weights are in log odds, with a prior scale of 10 ×
    `weight_scale`. The observed `choice` (dim "trial") is 0 for the pair that was chosen, as in
    ``data.trials``. With ``observe=False``, `mean` has the dims "trial" and "offer", in that order.
    """
    return pymc_model(model_of(fit, priors), observe)


def sample(
    fit: Fit,
    *,
    priors: Priors | None = None,
    draws: int = 1000,
    tune: int = 400,
    chains: int = 4,
    target_accept: float = 0.85,
    log_likelihood: bool = False,
    resamples: int = 0,
    random_seed: RandomSeed = None,
    progressbar: bool = True,
) -> InferenceData:
    """Sample the posterior of `build_model`'s model by NUTS, given the fit's features.

    Unless the fit's σ was stated, the weights are those of the population that the participants
    come from, and their intervals allow for the people and for what the features miss.

    With over about 15,000 trials, the posterior is usually close to a normal distribution. That
    then proposes the draws in place of NUTS, and `tune` and `target_accept` play no part.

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
    resamples : int, default 0
        As a check, also refit the weights and a free ρ or λ to this many resamples of the
        participants.
    random_seed : int or Generator, optional
    progressbar : bool, default True

    Returns
    -------
    InferenceData (ArviZ 0) or DataTree (ArviZ 1)
        Its posterior holds `weight` (dim "feature") and `constant` on the unit scale, `rho` and
        `asymmetry` if they are free, and `sigma`, in the data's own units, if the priors have a
        `sigma_scale`. It also holds any `people` of `build_model`. Resampled values are in a group
        named `bootstrap`.

        For a fit by participant or group the model is hierarchical.
        `weight` is the population's mean and `weight_sd` the SD between people. There are also
        `participant_weight`, `group_weight` if the data have groups, and the same for `constant`.

        For choices, the weights are in log odds, and there is no `constant`.
    """
    options = SamplerOptions(
        draws=check_count("draws", draws, least=4),
        tune=check_count("tune", tune),
        chains=check_count("chains", chains),
        target_accept=check_probability("target_accept", target_accept),
    )
    resamples = check_count("resamples", resamples, least=0)
    seed = resolve_seed(random_seed)
    return sample_chains(fit, priors, options, log_likelihood, resamples, seed, progressbar)[0]


def sample_chains(
    fit: Fit,
    priors: Priors | None,
    options: SamplerOptions,
    log_likelihood: bool,
    resamples: int,
    seed: int,
    progressbar: bool,
) -> tuple[InferenceData, Chains]:
    """What `sample` returns, and the chains behind it, which the evidence may be able to use."""
    model = model_of(fit, priors)
    check_room(model, options.chains * options.draws, log_likelihood)
    chains = independent_chains(model, options, seed, progressbar)
    library = "nutpie" if chains is None else "bayesclust"
    chains = chains or across_peaks(model, options, seed, progressbar)
    idata = inference_data(model, chains, log_likelihood, seed, progressbar)

    notices = [*sampling_notices(idata), *shape_notices(fit), *model.notices()]
    if fit.rho_free:
        notices += missed_peak_notices(model, idata.posterior["rho"].to_numpy())
    if resamples and fit.n_features and fit.by is None and len(fit.data.participants) > 1:
        add_bootstrap(idata, fit, resamples, seed, progressbar)
    asked = options._asdict() | {"resamples": resamples, "random_seed": seed}
    idata.posterior.attrs.update(
        inference_library=library,
        fingerprint=fit.fingerprint,
        sigma=np.nan if fit.sigma is None else model.fitted.sigma * fit.data.scale.width,
        priors=repr(model.priors),
        random_seed=str(seed),
        options=", ".join(f"{name}={value}" for name, value in asked.items()),
        notices="\n".join(notices),
        notice_codes=" ".join(notice.code for notice in notices),
    )
    notify(*notices)
    return idata, chains
