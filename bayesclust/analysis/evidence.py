"""The evidence for a fit, set beside its GCC."""

from dataclasses import dataclass

import pandas as pd

from bayesclust.analysis.fit import Fit
from bayesclust.analysis.fit_notices import shape_notices
from bayesclust.errors import Notice, notify
from bayesclust.model.priors.settings import Priors
from bayesclust.model.rules.asymmetric import SYMMETRY
from bayesclust.posterior.evidence.integration import integrate_out
from bayesclust.posterior.evidence.laplace import Terms, laplace_notices, laplace_terms
from bayesclust.posterior.evidence.tuning import TUNING
from bayesclust.posterior.problem import Problem
from bayesclust.results import Result


@dataclass(frozen=True, eq=False, repr=False)
class Evidence(Result):
    """The log probability of the data given the features. Higher is better.

    Attributes
    ----------
    log_evidence : float
        A log density of the similarities on the unit scale, or the log probability of the choices.
    error : float
        Its numerical error: one Monte Carlo standard error, plus any quadrature's last change.
    method : str
        "exact": no approximation is made beyond that error. "importance sampling": an estimate, for
        the ratio model and for choices.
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
    notices: tuple[Notice, ...]

    @property
    def laplace_gap(self) -> float:
        return self.laplace - self.log_evidence


def evidence(fit: Fit, *, priors: Priors | None = None) -> Evidence:
    """Compute the log evidence and Laplace's approximation to it. Neither needs `sample`.

    The GCC is not an estimate of −ln Z. It shares the misfit and ½ ln det G with Laplace's value,
    has no prior, and charges (p/2) ln N more for the parameters. `terms` shows this.
    For choices, only the prior sets them apart.

    Parameters
    ----------
    fit : Fit
        A free ρ or λ is integrated out.
    priors : Priors, optional
        With a `sigma_scale`, σ is integrated out too.
    """
    result = compute_evidence(fit, priors)
    notify(*result.notices)
    return result


def compute_evidence(fit: Fit, priors: Priors | None) -> Evidence:
    problem = Problem.of(fit, priors)
    integral, parts = integrate_out(problem), laplace_terms(problem)
    laplace = -float(sum(parts))
    terms = pd.DataFrame(
        {"gcc": list(Terms(*fit.solution.terms("gcc"))), "minus_laplace": list(parts)},
        index=pd.Index(Terms._fields, name="term"),
    )
    factor, notices = None, [*laplace_notices(problem, fit.names, laplace - integral.log_evidence)]
    if integral.method != "exact" and integral.error > TUNING.unreliable_error:
        text = (
            f"The evidence is a rough estimate: its standard error is {integral.error:.2f}, and "
            "may itself be too low. Many weights near zero have this effect."
        )
        notices.append(Notice("rough-evidence", text))
    if fit.asymmetry_free:
        symmetric = integrate_out(problem.with_shapes(asymmetry=SYMMETRY))
        factor = integral.log_evidence - symmetric.log_evidence
    return Evidence(
        **integral._asdict(),
        asymmetry_log_bayes_factor=factor,
        laplace=laplace,
        gcc=fit.gcc,
        terms=terms.assign(difference=terms["gcc"] - terms["minus_laplace"]),
        priors=problem.priors,
        notices=(*notices, *shape_notices(fit)),
    )
