"""The public search: check the options, run the starts, and report the best structure."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, Self

from bayesclust.analysis.fit import Fit
from bayesclust.data.observations import Observations
from bayesclust.data.similarity import Similarity, as_similarity
from bayesclust.errors import Notice, check_jobs, notify
from bayesclust.model.families import family_for
from bayesclust.model.noise import is_auto, sigma_for
from bayesclust.model.rules import rule_named
from bayesclust.model.rules.options import data_for
from bayesclust.model.solution import Solution
from bayesclust.model.sources import check_by
from bayesclust.randomness import RandomSeed, resolve_seed
from bayesclust.reading.features import parse_keep_and_candidates
from bayesclust.searching.kept import check_kept
from bayesclust.searching.record import SearchRecord
from bayesclust.searching.running import run_search
from bayesclust.searching.settings import SearchSettings, checked_settings


def search(
    data: Any,
    *,
    model: str = "contrast",
    by: str | None = None,
    keep: Any = None,
    candidates: Any = None,
    sigma: float | str | None = None,
    rho: float | Sequence[float] | str | None = None,
    asymmetry: float | str | None = None,
    likelihood: str | None = None,
    criterion: str = "gcc",
    structure_cost: bool = True,
    n_features: int | None = None,
    max_features: int | None = None,
    effort: float = 1,
    random_seed: RandomSeed = 0,
    n_jobs: int | None = -1,
    progressbar: bool = True,
) -> Fit:
    """Find the features that explain the similarities best, for their complexity.

    Parameters
    ----------
    data : Similarity, or a square array or DataFrame
    model : "contrast", "mixed", "asymmetric" or "ratio", default "contrast"
    by : "participant" or "group", optional
        Give each its own weights and constant on one set of features (INDCLUS). The criterion pays
        for them all, and σ is then the noise in one participant's or group's value for a pair.
    keep : features as for `evaluate`, optional
        These stay as they are, and the search adds to them. They pay no structure cost, and count
        towards `n_features` and `max_features`. One that the data do not support is marked.
    candidates : features as for `evaluate`, optional
        Add only some of these, which keep their names. The structure cost is then always paid, and
        is that of choosing among so many.
    sigma : float, "auto", "sem" or "sd", default "auto"
        The SD of the noise, in the data's own units. A smaller σ keeps more features. "auto" finds
        σ with the features, and always pays the structure cost. With per-participant data, "sem" is
        the standard error of a pair's mean and "sd" the mean SD across participants. Any value but
        "auto" gives the papers' model, whose posterior takes the pairs to be independent.
    rho : float, sequence of float, or "free", default 0, 0.1, ..., 1
        1 counts only common features (additive clustering), and 0 only distinctive ones. Over a
        sequence the best fixed ρ wins. "free" makes ρ a parameter, which the criterion charges for.
        The ratio model's default runs from 0.1 to 0.9, and the mixed model has no ρ.
    asymmetry : float or "free", default "free"
        The asymmetric model's λ: 0.5 is symmetry. Above it, the first item's features count more.
    likelihood : "gaussian" or "choice", optional
        The data decide. "choice" is for triplets, which take no `sigma`, always pay the structure
        cost, and need the contrast or the mixed model.
    criterion : "gcc" or "bic", default "gcc"
    structure_cost : bool, default True
        Also charge for choosing each feature's members. False gives the criterion of Navarro and
        Lee (2001), which finds features even in noise. It needs a σ, so the default is then "sem"
        or, for one matrix, 0.1 of the scale.
    n_features : int, optional
        Fix the number of features, and minimise the squared error plus any structure cost.
    max_features : int, optional
        A fit that reaches it is marked as unfinished. Left out, the search makes room for as many
        features as it needs, up to 200. Without the structure cost the default is 50.
    effort : float, default 1
        Scales the time taken. Raise it when a notice says that the search has not settled.
    random_seed : int, Generator or None, default 0
    n_jobs : int, default -1
        joblib's number of workers. It does not change the result.
    progressbar : bool, default True

    Returns
    -------
    Fit
        With any kept features first, and then the heaviest. After Ctrl-C it is the best so far,
        marked `interrupted`.
    """
    asked = SearchSettings(
        model=model,
        sigma=sigma,
        asymmetry=asymmetry,
        criterion=criterion,
        structure_cost=structure_cost,
        n_features=n_features,
        max_features=max_features,
        effort=effort,
        random_seed=resolve_seed(random_seed),
        by=by,
        keep=keep,
        candidates=candidates,
    )
    request = Request.of(data, asked, rho, likelihood)
    fit = request.fit(*request.search(check_jobs(n_jobs), progressbar))
    notify(*fit.notices)
    return fit


class Request(NamedTuple):
    """A search that has been asked for, with its options checked."""

    data: Similarity
    observations: Observations
    settings: SearchSettings
    sigma_notices: tuple[Notice, ...]
    is_plain: bool

    @classmethod
    def of(cls, data: Any, asked: SearchSettings, rho: object, likelihood: str | None) -> Self:
        """`asked` holds the options as the user gave them."""
        rule = rule_named(asked.model)
        data = as_similarity(data)
        family = family_for(data, rule, likelihood)
        data = data_for(rule, data)
        by = check_by(asked.by, data, rule)
        observations = family.observe(data, by)
        sigma = asked.sigma
        notices: tuple[Notice, ...] = ()
        is_plain = sigma is not None and not is_auto(sigma)
        if is_auto(sigma) or (sigma is None and asked.structure_cost):
            sigma = "auto" if family.has_sigma else None
        else:
            sigma, notices = sigma_for(family, data, sigma, observations)
        kept, offered = parse_keep_and_candidates(asked.keep, asked.candidates, data.labels)
        asked = replace(
            asked, sigma=sigma, likelihood=family.name, by=by, keep=kept, candidates=offered
        )
        settings = checked_settings(asked, rho)
        check_kept(data, settings)
        return cls(data, observations, settings, notices, is_plain)

    def search(self, n_jobs: int | None, progressbar: bool) -> tuple[Solution, SearchRecord]:
        return run_search(self.data, self.observations, self.settings, n_jobs, progressbar)

    def fit(self, solution: Solution, record: SearchRecord) -> Fit:
        names = solution.space.names(solution.members)
        return Fit(
            self.data, solution, names, record.sigma, record, self.sigma_notices, self.is_plain
        )
