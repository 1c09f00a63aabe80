"""Common features, distinctive ones, or both: the answer in words."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayesclust.errors import Notice
from bayesclust.results import Result
from bayesclust.structures.factors import Estimate, rival_name
from bayesclust.structures.running import MIXED
from bayesclust.structures.tuning import TUNING

RIVALS = {"common": 1.0, "distinctive": 0.0, "mixed": MIXED}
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


def still_standing(factors: pd.DataFrame) -> list[str]:
    """The accounts that the best one does not clearly beat, best first. NaN rules out nothing."""
    behind = pd.concat([pd.Series({"between": 0.0}), factors["log_bayes_factor"]])
    behind = behind.sort_values(kind="stable")
    least = TUNING.unsettled_error * ~factors["settled"]
    error = np.maximum(factors["error"], least).reindex(behind.index, fill_value=0)
    margin = np.log(TUNING.decisive_odds) + 2 * np.hypot(error, error.iloc[0])
    return list(behind.index[~(behind - behind.iloc[0] >= margin)])


def by_sigma(sigma: Any, factors: pd.DataFrame, paths: list[Estimate]) -> pd.DataFrame:
    rows, errors = {}, [f"{name}_error" for name in RIVALS]
    for at, multiple in enumerate(TUNING.sigma_multiples if paths else ()):
        there = [(value[at], error[at], is_settled) for value, error, is_settled in paths]
        own = pd.DataFrame(there, factors.index, factors.columns) if at else factors
        if own.notna().all(axis=None):
            rows[multiple * sigma] = [*own["log_bayes_factor"], *own["error"], still_standing(own)]
    return pd.DataFrame(rows.values(), pd.Index(rows, name="sigma"), [*RIVALS, *errors, "standing"])


def _joined(accounts: list[str], word: str) -> str:
    *others, last = (MEANINGS[own] for own in accounts)
    return f"{', '.join(others)} {word} {last}" if others else last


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

    posterior: Any
    bayes_factors: pd.DataFrame
    by_sigma: pd.DataFrame

    @property
    def standing(self) -> list[str]:
        if not self.posterior.converged:
            return []
        return still_standing(self.bayes_factors)

    @property
    def decision(self) -> str | None:
        return "undecided" if len(self.standing) > 1 else next(iter(self.standing), None)

    def _on_sigma(self) -> str:
        if self.posterior.sigma is None:
            return "σ was inferred, so this allows for not knowing it."
        opening = f"This takes the noise to be σ = {self.posterior.sigma:.3g}"
        for sigma, standing in self.by_sigma["standing"].items():
            if set(standing) != set(self.standing):
                then = "nothing is ruled out" if len(standing) == len(MEANINGS) else None
                then = then or f"the data point to {_joined(standing, 'or')}"
                return f"{opening}, and may depend on that: at {sigma:.3g}, {then}."
        if len(self.by_sigma) < 2 or len(self.standing) == len(MEANINGS):
            return f"{opening}."
        return (
            f"{opening}, and holds up to {self.by_sigma.index[-1]:.3g}. A smaller σ was not tried."
        )

    @property
    def text(self) -> str:
        if not (standing := self.standing):
            return f"There is no verdict on ρ. {self.posterior.unmixed[0]}"
        if len(standing) == 1:
            answer = f"The data favour {MEANINGS[standing[0]]}."
        elif out := [own for own in MEANINGS if own not in standing]:
            answer = (
                f"The data speak against {_joined(out, 'and')}, but are undecided between "
                f"{_joined(standing, 'and')}."
            )
        else:
            answer = "The data are undecided: they rule out no account of how features count."
        return f"{answer} {self._on_sigma()} {INDEPENDENT}"

    @property
    def notices(self) -> tuple[Notice, ...]:
        return (*self.posterior.notices, *rough_notices(self.bayes_factors))


def rough_notices(factors: pd.DataFrame) -> list[Notice]:
    is_rough = ~(factors["error"] <= TUNING.rough_error) | ~factors["settled"].astype(bool)
    if not is_rough.any():
        return []
    names = " and ".join(rival_name(RIVALS.get(own, own)) for own in factors.index[is_rough])
    text = (
        f"The chains behind the Bayes factor against {names} have not settled, so it may be "
        "further off than its error says. Unless it is far from zero, raise effort (--effort)."
    )
    return [Notice("rough-evidence", text)]
