"""Common features, distinctive ones, or both: the answer in words.

An *account* is one of the four answers. A free ρ is "between", and the other three are its rivals.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayesclust.errors import Notice, as_list
from bayesclust.model.rules.contrast import Contrast
from bayesclust.model.rules.options import check_shape_values
from bayesclust.results import Result
from bayesclust.structures.factors import Factors
from bayesclust.structures.path import Estimate
from bayesclust.structures.settings import MIXED, Execution, RivalRho, rival_name
from bayesclust.structures.tuning import TUNING

RIVALS: dict[str, RivalRho] = {"common": 1.0, "distinctive": 0.0, "mixed": MIXED}
MEANINGS = {
    "common": "common features alone (ρ = 1)",
    "distinctive": "distinctive features alone (ρ = 0)",
    "between": "features that each count both ways (0 < ρ < 1)",
    "mixed": "features of two separate kinds (the mixed model)",
}
INDEPENDENT = (
    "Pairs are taken to be independent. One person's pairs are not, nor are the pairs of one item, "
    "so the evidence may be overstated."
)


@dataclass(frozen=True, eq=False, repr=False)
class Verdict(Result):
    """What the data say about ρ, averaged over structures. Made by `StructurePosterior.verdict`.

    Attributes
    ----------
    decision : str or None
        "common" (ρ = 1), "distinctive" (ρ = 0), "between" or "mixed", if that is ten times as
        likely as each of the others, by over two standard errors; else "undecided". None if the
        sampler has not converged, and then the tables are empty.
    standing : list of str
        The accounts that are not ruled out, best first.
    text : str
    bayes_factors : DataFrame
        A row for "common", "distinctive" and "mixed": `log_bayes_factor`, which is positive where
        the data favour a free ρ, its Monte Carlo `error`, and `settled`. Where that is false, the
        decision allows for an error of 2.
    by_sigma : DataFrame
        The same log Bayes factors, a row for σ and for larger values, with their errors and what is
        `standing`. Empty if σ was inferred.
    posterior : StructurePosterior
    notices : tuple of str
    """

    posterior: Any  # a StructurePosterior, whose module imports this one
    bayes_factors: pd.DataFrame
    by_sigma: pd.DataFrame

    @property
    def standing(self) -> list[str]:
        if not self.posterior.converged:
            return []
        return still_standing(self.bayes_factors)

    @property
    def decision(self) -> str | None:
        standing = self.standing
        if not standing:
            return None
        if len(standing) > 1:
            return "undecided"
        return standing[0]

    @property
    def text(self) -> str:
        standing = self.standing
        if not standing:
            return f"There is no verdict on ρ. {self.posterior.unmixed[0]}"
        ruled_out = [account for account in MEANINGS if account not in standing]
        if len(standing) == 1:
            answer = f"The data favour {MEANINGS[standing[0]]}."
        elif ruled_out:
            answer = (
                f"The data speak against {_in_words(ruled_out, 'and')}, but are undecided between "
                f"{_in_words(standing, 'and')}."
            )
        else:
            answer = "The data are undecided: they rule out no account of how features count."
        return f"{answer} {self._dependence_on_sigma()} {INDEPENDENT}"

    @property
    def notices(self) -> tuple[Notice, ...]:
        return (*self.posterior.notices, *rough_notices(self.bayes_factors))

    def _dependence_on_sigma(self) -> str:
        if self.posterior.sigma is None:
            return "σ was inferred, so this allows for not knowing it."
        opening = f"This takes the noise to be σ = {self.posterior.sigma:.3g}"
        for sigma, standing in self.by_sigma["standing"].items():
            if set(standing) == set(self.standing):
                continue
            if len(standing) == len(MEANINGS):
                outcome = "nothing is ruled out"
            else:
                outcome = f"the data point to {_in_words(standing, 'or')}"
            return f"{opening}, and may depend on that: at {sigma:.3g}, {outcome}."
        if len(self.by_sigma) < 2 or len(self.standing) == len(MEANINGS):
            return f"{opening}."
        largest = self.by_sigma.index[-1]
        return f"{opening}, and holds up to {largest:.3g}. A smaller σ was not tried."


def verdict_tables(
    factors: Factors, rivals: dict[str, RivalRho], sigma: float | None, execution: Execution
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A verdict's `bayes_factors` and `by_sigma`. `sigma` is None if it was inferred."""
    bayes_factors = factors.table(list(rivals.values()), execution)
    bayes_factors = bayes_factors.set_axis(pd.Index(rivals, name="against"))

    rows = {}
    if rivals and sigma is not None:
        paths = [factors.by_path(rho, execution) for rho in rivals.values()]
        rows = _rows_by_sigma(sigma, bayes_factors, paths)
    by_sigma = pd.DataFrame(
        rows.values(),
        index=pd.Index(rows, name="sigma"),
        columns=[*RIVALS, *(f"{account}_error" for account in RIVALS), "standing"],
    )
    return bayes_factors, by_sigma


def _rows_by_sigma(
    sigma: float, factors: pd.DataFrame, paths: list[Estimate]
) -> dict[float, list[float | list[str]]]:
    """At each σ that the ladders reach: the log Bayes factors, their errors, and what stands."""
    rows = {}
    for index, multiple in enumerate(TUNING.sigma_multiples):
        if multiple == 1:
            table = factors  # it may have a more precise estimate than the path's
        else:
            cells = [(path.value[index], path.error[index], path.is_settled) for path in paths]
            table = pd.DataFrame(cells, index=factors.index, columns=factors.columns)
        if table.notna().all(axis=None):
            standing = still_standing(table)
            rows[multiple * sigma] = [*table["log_bayes_factor"], *table["error"], standing]
    return rows


def still_standing(factors: pd.DataFrame) -> list[str]:
    """The accounts that the best one does not clearly beat, best first. NaN rules out nothing."""
    behind_free = pd.concat([pd.Series({"between": 0.0}), factors["log_bayes_factor"]])
    behind_free = behind_free.sort_values(kind="stable")
    behind_best = behind_free - behind_free.iloc[0]

    least_errors = np.where(factors["settled"], 0, TUNING.unsettled_error)
    errors = np.maximum(factors["error"], least_errors).reindex(behind_free.index, fill_value=0)
    margins = np.log(TUNING.decisive_odds) + 2 * np.hypot(errors, errors.iloc[0])
    is_beaten = behind_best >= margins
    return list(behind_best.index[~is_beaten])


def as_rivals(rho: float | str | Sequence[float | str]) -> list[RivalRho]:
    """A user's rivals, checked: the values of ρ in order, and then the mixed model."""
    given = as_list(rho)
    numbers = [value for value in given if not (isinstance(value, str) and value.lower() == MIXED)]
    has_mixed = len(numbers) < len(given)
    if has_mixed and not numbers:
        return [MIXED]
    rivals: list[RivalRho] = list(check_shape_values(Contrast(), "rho", numbers))
    if has_mixed:
        rivals.append(MIXED)
    return rivals


def rough_notices(factors: pd.DataFrame) -> list[Notice]:
    """A notice about the imprecise rows of a table, whose index holds accounts or values of ρ."""
    is_precise = (factors["error"] <= TUNING.rough_error) & factors["settled"].astype(bool)
    if is_precise.all():
        return []
    names = [rival_name(RIVALS.get(rival, rival)) for rival in factors.index[~is_precise]]
    text = (
        f"The chains behind the Bayes factor against {' and '.join(names)} have not settled, so it "
        "may be further off than its error says. Unless it is far from zero, raise effort "
        "(--effort)."
    )
    return [Notice("rough-evidence", text)]


def _in_words(accounts: list[str], conjunction: str) -> str:
    *others, last = (MEANINGS[account] for account in accounts)
    if not others:
        return last
    return f"{', '.join(others)} {conjunction} {last}"
