"""Common features, distinctive ones, or both: the answer in words.

An *account* is one of the four answers. A free ρ is "between", and the other three are its rivals.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from bayesclust.analysis.each_rho import search_quietly
from bayesclust.analysis.resampled_searches import rho_interval_of
from bayesclust.analysis.rho_answer import NEAR_AN_END, answer_from, rho_sentence
from bayesclust.errors import Notice, as_list
from bayesclust.model.rules.contrast import Contrast
from bayesclust.model.rules.options import check_shape_values
from bayesclust.recurrence.rho import Interval, cell_edges, grid_interval
from bayesclust.results import Result
from bayesclust.searching.settings import SearchSettings
from bayesclust.structures.factors import Factors
from bayesclust.structures.path import Estimate
from bayesclust.structures.sample import Sample
from bayesclust.structures.settings import MIXED, Execution, RivalRho, rival_name
from bayesclust.structures.tuning import TUNING

RIVALS: dict[str, RivalRho] = {"common": 1.0, "distinctive": 0.0, "mixed": MIXED}
MEANINGS = {
    "common": "common features alone (ρ = 1)",
    "distinctive": "distinctive features alone (ρ = 0)",
    "between": "features that each count both ways (0 < ρ < 1)",
    "mixed": "features of two separate kinds (the mixed model)",
}


@dataclass(frozen=True, eq=False, repr=False)
class Verdict(Result):
    """What the data say about ρ, averaged over structures. Made by `StructurePosterior.verdict`.

    Attributes
    ----------
    rho_interval : (lower, upper) or None
        A 90% interval. It spans that of the draws and that of `analyse`, so the two verdicts never
        contradict each other. None if the sampler has not converged, and then the tables are empty.
    decision : str or None
        "common" if additive clustering is enough; "distinctive" if the interval lies as near to 0;
        "between" if it leaves out 0 and 1; "mixed" if that model is ten times as likely as each of
        the others; else "undecided". None if the sampler has not converged.
    standing : list of str
        The accounts that are not ruled out. The mixed model is one only if it is the likeliest.
    text : str
    bayes_factors : DataFrame
        A row for "common", "distinctive" and "mixed": `log_bayes_factor`, which is positive where
        the data favour a free ρ, its Monte Carlo `error`, and `settled`. Where that is false, the
        decision allows for an error of 2.
    by_sigma : DataFrame
        The same log Bayes factors, a row for σ and for larger values, with their errors and the
        accounts that they alone leave `standing`. Empty if σ was inferred. Where the factors
        allow for people, it has only the first row.
    posterior : StructurePosterior
    notices : tuple of str
    """

    posterior: Any  # a StructurePosterior, whose module imports this one
    rho_interval: Interval | None
    bayes_factors: pd.DataFrame
    by_sigma: pd.DataFrame

    @property
    def standing(self) -> list[str]:
        if self.rho_interval is None:
            return []
        by_evidence = still_standing(self.bayes_factors)
        if by_evidence == ["mixed"]:
            return by_evidence
        if by_evidence[0] == "mixed":
            return ["mixed", *_accounts_within(self.rho_interval)]
        return _accounts_within(self.rho_interval)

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
        if self.rho_interval is None:
            return f"There is no verdict on ρ. {self.posterior.unmixed[0]}"
        sentences = [rho_sentence(self.rho_interval)]
        if self.decision == "mixed":
            sentences.append(f"But the data favour {MEANINGS['mixed']} over any one ρ.")
        elif "mixed" in self.standing:
            sentences.append(f"The data are explained at least as well by {MEANINGS['mixed']}.")
        sentences.append(self._dependence_on_sigma())
        return " ".join(sentences)

    @property
    def notices(self) -> tuple[Notice, ...]:
        return (*self.posterior.notices, *rough_notices(self.bayes_factors))

    def _dependence_on_sigma(self) -> str:
        if self.posterior.sigma is None:
            return "σ was inferred, so this allows for not knowing it."
        opening = f"The Bayes factors take the noise to be σ = {self.posterior.sigma:.3g}"
        at_sigma = still_standing(self.bayes_factors)
        for sigma, standing in self.by_sigma["standing"].items():
            if set(standing) == set(at_sigma):
                continue
            if len(standing) == len(MEANINGS):
                outcome = "they rule nothing out"
            else:
                outcome = f"they point to {_in_words(standing, 'or')}"
            return f"{opening}, and depend on that: at {sigma:.3g}, {outcome}."
        return f"{opening}."


def _accounts_within(interval: Interval) -> list[str]:
    lower, upper = interval
    if answer_from(interval) == "enough":
        return ["common"]
    if lower == 0 and upper <= NEAR_AN_END:
        return ["distinctive"]
    is_allowed = {"between": True, "common": upper == 1, "distinctive": lower == 0}
    return [account for account in is_allowed if is_allowed[account]]


def verdict_interval(sample: Sample, execution: Execution) -> Interval:
    """The chains weigh every structure, and resamples show which ones other people would give."""
    settings = sample.settings
    grid = Contrast.grid
    edges = cell_edges(grid)
    # Each value of the grid has the same prior, as in `analyse`, though the end cells are narrower.
    densities = np.histogram(sample.population["rho"], edges, density=True)[0]
    drawn = grid_interval(grid, densities)
    asked = SearchSettings(
        sigma=settings.sigma if settings.is_plain else "auto",
        keep=settings.keep,
        candidates=settings.candidates,
        random_seed=settings.random_seed,
    )
    searched = search_quietly(sample.data, asked, *execution)
    resampled = rho_interval_of(searched, *execution) or drawn
    return min(drawn[0], resampled[0]), max(drawn[1], resampled[1])


def verdict_tables(
    factors: Factors, rivals: dict[str, RivalRho], sigma: float | None, execution: Execution
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A verdict's `bayes_factors` and `by_sigma`. `sigma` is None if it was inferred."""
    bayes_factors = factors.table(list(rivals.values()), execution)
    bayes_factors = bayes_factors.set_axis(pd.Index(rivals, name="against"))

    rows = {}
    if rivals and sigma is not None:
        rows[sigma] = _row(bayes_factors)
        if not factors.allows_for_people:  # the paths to a larger σ do not
            paths = [factors.by_path(rho, execution) for rho in rivals.values()]
            rows |= _rows_at_larger_sigma(sigma, bayes_factors, paths)
    by_sigma = pd.DataFrame(
        rows.values(),
        index=pd.Index(rows, name="sigma"),
        columns=[*RIVALS, *(f"{account}_error" for account in RIVALS), "standing"],
    )
    return bayes_factors, by_sigma


def _row(factors: pd.DataFrame) -> list[float | list[str]]:
    """The log Bayes factors, their errors, and what they leave standing."""
    return [*factors["log_bayes_factor"], *factors["error"], still_standing(factors)]


def _rows_at_larger_sigma(
    sigma: float, factors: pd.DataFrame, paths: list[Estimate]
) -> dict[float, list[float | list[str]]]:
    """At each σ that the ladders reach."""
    rows = {}
    for index, multiple in enumerate(TUNING.sigma_multiples[1:], start=1):
        cells = [(path.value[index], path.error[index], path.is_settled) for path in paths]
        table = pd.DataFrame(cells, index=factors.index, columns=factors.columns)
        if table.notna().all(axis=None):
            rows[multiple * sigma] = _row(table)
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
