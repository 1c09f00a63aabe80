"""The evidence for a fit, set beside its GCC."""

from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from bayesclust.analysis.fit import Fit, model_of
from bayesclust.analysis.fit_notices import shape_notices
from bayesclust.errors import Notice, notify
from bayesclust.model.priors.hierarchy import Hierarchy
from bayesclust.model.priors.settings import Priors
from bayesclust.model.rules.asymmetric import SYMMETRY
from bayesclust.posterior.evidence.group_differences import groups_log_bayes_factor
from bayesclust.posterior.evidence.integration import draw_chains, integrate_out
from bayesclust.posterior.evidence.laplace import Terms, laplace_notices, laplace_terms
from bayesclust.posterior.evidence.tuning import TUNING
from bayesclust.posterior.nuts import Chains
from bayesclust.results import Result


@dataclass(frozen=True, eq=False, repr=False)
class Evidence(Result):
    """The log probability of the data given the features. Higher is better.

    Attributes
    ----------
    log_evidence : float
        A log density of the similarities on the unit scale, or the log probability of the choices.
        For a fit by participant or group it is that of each person's answers, and not of the means.
    error : float
        Its numerical error: one Monte Carlo standard error, plus any quadrature's last change.
    method : str
        "exact": no approximation is made beyond that error. "importance sampling": an estimate, for
        the ratio model and for choices. "bridge sampling": an estimate from the posterior's draws,
        for a fit by participant or group.
    laplace : float
        Laplace's approximation to it. It is NaN where that is undefined, as it is by participant
        or group.
    laplace_gap : float
        `laplace` − `log_evidence`.
    gcc : float
    terms : DataFrame
        The parts that add up to the GCC and to −`laplace`, and their differences.
    rho_mean, rho_sd : float or None
        The posterior mean and SD of ρ; the fit's ρ and 0 if it is fixed.
    asymmetry_log_bayes_factor : float or None
        If λ is free, the log Bayes factor against λ = ½. Positive favours asymmetry.
    groups_log_bayes_factor : float or None
        If groups have weights of their own, the log Bayes factor against their having the same mean
        weights. Positive favours a difference, which may be small, and may be in only one feature.
    priors : Priors
    notices : tuple of str
    """

    log_evidence: float
    error: float
    method: str
    laplace: float
    gcc: float
    terms: pd.DataFrame
    rho_mean: float | None
    rho_sd: float
    asymmetry_log_bayes_factor: float | None
    groups_log_bayes_factor: float | None
    priors: Priors
    notices: tuple[Notice, ...]

    @property
    def laplace_gap(self) -> float:
        return self.laplace - self.log_evidence


class Integrals(NamedTuple):
    """The fields of an `Evidence` that can take long, and so are saved with an analysis."""

    log_evidence: float
    error: float
    method: str
    rho_mean: float | None
    rho_sd: float
    asymmetry_log_bayes_factor: float | None
    groups_log_bayes_factor: float | None


def evidence(fit: Fit, *, priors: Priors | None = None, progressbar: bool = True) -> Evidence:
    """Compute the log evidence and Laplace's approximation to it. Neither needs `sample`.

    The GCC is not an estimate of −ln Z. It shares the misfit and ½ ln det G with Laplace's value,
    has no prior, and charges (p/2) ln N more for the parameters. `terms` shows this.
    For choices, only the prior sets them apart.

    Parameters
    ----------
    fit : Fit
        A free ρ or λ is integrated out, and so are the weights of any participants and groups.
    priors : Priors, optional
        With a `sigma_scale`, σ is integrated out too.
    progressbar : bool, default True
        It shows for a fit by participant or group, whose evidence takes about as long as `sample`.
    """
    result = compute_evidence(fit, priors, progressbar)
    notify(*result.notices)
    return result


def compute_evidence(
    fit: Fit, priors: Priors | None, progressbar: bool = False, chains: Chains | None = None
) -> Evidence:
    model = model_of(fit, priors)
    for_groups = None
    if model.has_groups:
        assert isinstance(model.prior, Hierarchy)
        chains = chains or draw_chains(model, progressbar)
        for_groups = groups_log_bayes_factor(model.prior, chains)
    whole = integrate_out(model, progressbar, chains)
    for_asymmetry = None
    if fit.asymmetry_free:
        symmetric = integrate_out(model.with_shapes(asymmetry=SYMMETRY), progressbar)
        for_asymmetry = whole.log_evidence - symmetric.log_evidence
    return evidence_from(fit, priors, Integrals(*whole, for_asymmetry, for_groups))


def evidence_from(fit: Fit, priors: Priors | None, integrals: Integrals) -> Evidence:
    model = model_of(fit, priors)
    parts = laplace_terms(model)
    laplace = -float(sum(parts))
    terms = pd.DataFrame(
        {"gcc": list(Terms(*fit.solution.terms("gcc"))), "minus_laplace": list(parts)},
        index=pd.Index(Terms._fields, name="term"),
    )
    notices = [
        *laplace_notices(model, laplace - integrals.log_evidence),
        *rough_evidence_notices(integrals.method, integrals.error),
        *shape_notices(fit),
    ]
    return Evidence(
        **integrals._asdict(),
        laplace=laplace,
        gcc=fit.gcc,
        terms=terms.assign(difference=terms["gcc"] - terms["minus_laplace"]),
        priors=model.priors,
        notices=tuple(notices),
    )


def rough_evidence_notices(method: str, error: float) -> list[Notice]:
    if error <= TUNING.unreliable_errors.get(method, float("inf")):
        return []
    text = (
        f"The evidence is a rough estimate: its standard error is {error:.2f}, and may itself be "
        "too low. Many weights near zero have this effect."
    )
    return [Notice("rough-evidence", text)]
