"""The evidence for a fit, set beside its GCC."""

from dataclasses import dataclass

import pandas as pd

from bayesclust.bayes.evidence.integration import integrate_out
from bayesclust.bayes.evidence.laplace import Terms, laplace_notices, laplace_terms
from bayesclust.errors import notify
from bayesclust.models.fit import Fit, check_fit
from bayesclust.models.notices import shape_notices
from bayesclust.models.priors.base import Priors, as_priors
from bayesclust.models.rules.asymmetric import SYMMETRY
from bayesclust.shown import Shown


@dataclass(frozen=True, eq=False, repr=False)
class Evidence(Shown):
    """The log probability of the data given the features. Higher is better.

    Attributes
    ----------
    log_evidence : float
        A log density of the similarities on the unit scale.
    error : float
        Its numerical error: one Monte Carlo standard error, plus any quadrature's last change.
    method : str
        "exact": no approximation is made beyond that error. "importance sampling": an estimate, for
        the ratio model.
    laplace : float
        Laplace's approximation to it; NaN where that is undefined.
    laplace_gap : float
        `laplace` − `log_evidence`.
    gcc : float
    terms : DataFrame
        The parts that add up to the GCC and to −`laplace`, and their differences.
    rho_mean, rho_sd : float or None
        The posterior mean and SD of ρ; the fit's ρ and 0 if it is fixed.
    asymmetry_log_bayes_factor : float or None
        If λ is free, the log Bayes factor against λ = ½. Positive favours asymmetry.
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
    priors: Priors
    notices: tuple[str, ...]

    @property
    def laplace_gap(self) -> float:
        return self.laplace - self.log_evidence


def evidence(fit: Fit, *, priors: Priors | None = None) -> Evidence:
    """Compute the log evidence and Laplace's approximation to it. Neither needs `sample`.

    The GCC is not an estimate of −ln Z. It shares the misfit and ½ ln det G with Laplace's value,
    has no prior, and charges (p/2) ln N more for the parameters. `terms` shows this.

    Parameters
    ----------
    fit : Fit
        A free ρ or λ is integrated out.
    priors : Priors, optional
        With a `sigma_scale`, σ is integrated out too.
    """
    check_fit(fit)
    result = compute_evidence(fit, as_priors(priors))
    notify(*result.notices)
    return result


def compute_evidence(fit: Fit, priors: Priors) -> Evidence:
    integral, parts = integrate_out(fit, priors), laplace_terms(fit, priors)
    laplace = -float(sum(parts))
    terms = pd.DataFrame(
        {"gcc": list(Terms(*fit._terms("gcc"))), "minus_laplace": list(parts)},
        index=pd.Index(Terms._fields, name="term"),
    )
    factor, notices = None, [*laplace_notices(fit, priors, laplace - integral.log_evidence)]
    if fit.asymmetry_free:
        symmetric = integrate_out(fit._given(asymmetry=SYMMETRY), priors)
        factor = integral.log_evidence - symmetric.log_evidence
    return Evidence(
        **integral._asdict(),
        asymmetry_log_bayes_factor=factor,
        laplace=laplace,
        gcc=fit.gcc,
        terms=terms.assign(difference=terms["gcc"] - terms["minus_laplace"]),
        priors=priors,
        notices=(*notices, *integral.notices(), *shape_notices(fit)),
    )
