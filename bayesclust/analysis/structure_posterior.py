"""The posterior over structures, as a user holds it: labelled tables of what `structures` finds."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from bayesclust.analysis.fit import Fit, check_fit
from bayesclust.analysis.verdict import (
    RIVALS,
    Verdict,
    as_rivals,
    rough_notices,
    verdict_interval,
    verdict_tables,
)
from bayesclust.data.features import item_lists
from bayesclust.data.labels import positions
from bayesclust.data.linkage import unlinked_notices
from bayesclust.errors import InputError, Notice, check_count, check_jobs, check_probability, notify
from bayesclust.model.noise import sigma_notices
from bayesclust.recurrence.rho import Interval
from bayesclust.results import InferenceData, SavableResult
from bayesclust.structures.factors import Factors, Rival
from bayesclust.structures.sample import Sample
from bayesclust.structures.settings import Execution, RivalRho
from bayesclust.structures.support import Support, feature_support


class StructurePosterior(SavableResult):
    """Draws of the features, their weights, and ρ or their kinds. Made by `sample_structures`.

    Attributes
    ----------
    converged : bool
        False if R-hat is above 1.01, an effective sample size is under 400, or `feature_gap` is
        above 0.2. The first of `notices` then says what to try.
    idata : InferenceData (ArviZ 0) or DataTree (ArviZ 1)
        Its posterior holds `n_features`, `constant`, `rho` if it is free and `sigma` if it is
        inferred. Its sample_stats hold `lp`, the log joint density of a draw and the data.
    diagnostics : DataFrame
        `r_hat` and `ess_bulk` for `n_features`, `rho`, `sigma` and `lp`.
    feature_gap : float
        The largest difference between two chains' probabilities for any one feature.
    swap_rates : ndarray of shape (chains, temperatures − 1)
        How often neighbouring temperatures swapped, coldest first.
    data, model, priors, max_features, random_seed
    rho, sigma : float or None
        The fixed values; None where they are inferred. The mixed model's `rho` is None too.
    rho_free : bool
    notices : tuple of str
    """

    def __init__(
        self,
        sample: Sample,
        sigma_notices: Sequence[Notice] = (),
        rivals: dict[RivalRho, Rival] | None = None,
        execution: Execution | None = None,
    ) -> None:
        self.sample = sample
        self.sigma_notices = tuple(sigma_notices)  # about where σ came from
        self.factors = Factors(sample, rivals or {})
        self._execution = execution or Execution()
        self._rho_interval: Interval | None = None

        self.data = sample.data
        self.space = sample.space
        self.interrupted = sample.interrupted
        settings = sample.settings
        self.settings = settings
        self.model = settings.model
        self.rho = settings.rho
        self.rho_free = settings.is_rho_free
        self.sigma = None if settings.is_sigma_inferred else settings.sigma
        self.max_features = settings.max_features
        self.priors = settings.priors
        self.random_seed = settings.random_seed

        self.idata = _as_arviz(sample)
        self.diagnostics = sample.mixing.diagnostics
        self.feature_gap = sample.mixing.feature_gap
        self.swap_rates = sample.mixing.swap_rates
        self.unmixed = _convergence_notices(sample)
        self.converged = not self.unmixed
        self.notices = (*self.unmixed, *self.sigma_notices, *_model_notices(sample))

    def summary(self, *, min_probability: float = 0.05, prob: float = 0.95) -> pd.DataFrame:
        """Tabulate the frequent features, the most probable first.

        A feature and its complement count as one if ρ is fixed at 0, or if it is distinctive.

        Returns
        -------
        DataFrame
            `items` and `size`; `probability`, that exactly this feature is present, and `error`,
            its standard error over the chains; `either_side`, the probability of the feature or
            its complement, which are hard to tell apart at a low ρ; and the `weight`'s mean and
            equal-tailed interval (`lower`, `upper`, holding `prob`) where the feature is present.

            With `keep` or `candidates`, also each feature's `name`, if it has one, and `origin`. A
            given feature is present by assumption, so only its weight and kind say anything.

            In the mixed model, also its `kind`. The same items can have a row for each kind, and
            `either_side` counts both kinds.
        """
        min_probability = check_probability("min_probability", min_probability, ends=True)
        tally = self.sample.tally
        table = tally.table(check_probability("prob", prob), self.sample.spreads)
        if self.settings.is_mixed:
            table.insert(0, "kind", np.where(tally.is_sideless, "distinctive", "common"))
        table = table[table["probability"] >= min_probability]
        table = table.sort_values(["probability", "weight"], ascending=False)

        members = tally.features[:, table.index]
        if self.space.is_stated:
            names = {**self.space.kept, **self.space.candidates}
            table.insert(0, "name", [names.get(bytes(feature), "") for feature in members.T])
            # One at a time, as a kept feature may have a row for each kind.
            origins = [self.space.origins(feature[:, None])[0] for feature in members.T]
            table.insert(1, "origin", origins)
        items = item_lists(members, self.data.labels)
        table.insert(0, "items", pd.Series(items, index=table.index, dtype=object))
        return table.set_axis(pd.RangeIndex(1, len(table) + 1, name="rank"))

    @property
    def candidates(self) -> pd.Series | None:
        """Each candidate's probability, by name and in the order given. None if there are none."""
        if not self.space.candidates:
            return None
        over_kinds = self.summary(min_probability=0).groupby("name")["probability"].sum()
        return over_kinds.loc[list(self.space.candidates.values())].rename_axis("candidate")

    def predict(self) -> pd.DataFrame:
        """Return the similarities averaged over structures, on the unit scale, for every pair."""
        return pd.DataFrame(self.sample.predict(), index=self.data.labels, columns=self.data.labels)

    def support(self, fit: Fit, *, within: int | None = None) -> pd.DataFrame:
        """Say how probable each of a fit's features is.

        A near match is as for `stability`: it has a Jaccard index of 0.75 or more, on the feature's
        smaller side. Only members are compared, and not kinds.

        Parameters
        ----------
        fit : Fit
        within : int, optional
            Count instead every feature that differs in at most so many items. This suits a feature
            of two items, whose only near match is itself.

        Returns
        -------
        DataFrame
            A row per feature: its `items`; the `probability` of an exact match; `near`, that of a
            near match; and `either_side`, that of a near match to the feature or its complement. A
            complement is a match if either feature is distinctive, or has ρ fixed at 0.
        """
        supports = self._supports(fit, within)
        table = pd.DataFrame(
            [(support.probability, support.near, support.either_side) for support in supports],
            index=fit.weights.index,
            columns=["probability", "near", "either_side"],
        )
        items = item_lists(fit.solution.members, fit.data.labels)
        table.insert(0, "items", pd.Series(items, index=table.index, dtype=object))
        return table

    def memberships(self, fit: Fit, *, within: int | None = None) -> pd.DataFrame:
        """Give each item's probability of being in each of a fit's features, as items × features.

        It is taken over the draws that hold a near match (see `support`), and is NaN if none does.
        """
        by_feature = pd.DataFrame(
            [support.memberships for support in self._supports(fit, within)],
            index=fit.weights.index,
            columns=pd.Index(self.data.labels, name="item"),
        )
        return by_feature.T.loc[fit.data.labels]

    def _supports(self, fit: Fit, within: int | None) -> list[Support]:
        check_fit(fit)
        if set(fit.data.labels) != set(self.data.labels):
            raise InputError("The fit is of other items than the sampled structures.")
        if within is not None:
            within = check_count("within", within, least=0)
        members = fit.solution.members[positions(self.data.labels, fit.data.labels, "The fit")]
        sideless = fit.solution.rule.sideless(fit.n_features)
        return [
            feature_support(self.sample.tally, feature, is_sideless, within)
            for feature, is_sideless in zip(members.T, sideless, strict=True)
        ]

    def bayes_factor(
        self,
        rho: float | str | Sequence[float | str] = (0, 1),
        *,
        n_jobs: int | None = None,
        progressbar: bool | None = None,
    ) -> pd.DataFrame:
        """Weigh a free ρ against fixed values, or the mixed model, averaged over structures.

        A rival that the draws seldom come near is sampled too, which can take several times as
        long. That work is kept, and saved.

        Parameters
        ----------
        rho : float, "mixed", or a sequence of them
        n_jobs, progressbar : optional
            By default, those that `sample_structures` was given. They are not saved.

        Returns
        -------
        DataFrame
            A row per rival: `log_bayes_factor`, positive where the data favour a free ρ, and its
            Monte Carlo `error`. A notice says if the chains behind one disagree.
        """
        rivals = as_rivals(rho)
        self._check_rho_free()
        table = self.factors.table(rivals, self._execution_with(n_jobs, progressbar))
        notify(*self.unmixed, *rough_notices(table))
        return table.drop(columns="settled")

    def verdict(self, *, n_jobs: int | None = None, progressbar: bool | None = None) -> Verdict:
        """Say in words whether features count as common, as distinctive, or as both.

        This samples ρ = 0, ρ = 1 and the mixed model too, and resamples the data as `analyse`
        does, unless the sampler has not converged.
        `n_jobs` and `progressbar` are as for `bayes_factor`.
        """
        self._check_rho_free()
        execution = self._execution_with(n_jobs, progressbar)
        rivals = RIVALS if self.converged else {}
        bayes_factors, by_sigma = verdict_tables(self.factors, rivals, self.sigma, execution)
        notify(*self.unmixed, *rough_notices(bayes_factors))
        if self.converged and self._rho_interval is None:
            self._rho_interval = verdict_interval(self.sample, execution)
        return Verdict(self, self._rho_interval, bayes_factors, by_sigma)

    def _check_rho_free(self) -> None:
        if not self.rho_free:
            raise InputError(
                'A Bayes factor for ρ needs structures sampled with model="contrast" and '
                'rho="free". Those can be weighed against any fixed ρ, and the mixed model.'
            )

    def _execution_with(self, n_jobs: int | None, progressbar: bool | None) -> Execution:
        if n_jobs is None:
            n_jobs = self._execution.n_jobs
        if progressbar is None:
            progressbar = self._execution.progressbar
        return Execution(check_jobs(n_jobs), progressbar)


def _as_arviz(sample: Sample) -> InferenceData:
    from bayesclust.stacks import from_groups

    groups = {"posterior": sample.population, "sample_stats": {"lp": sample.log_joint}}
    idata = from_groups(groups, {}, {})
    idata.posterior.attrs["priors"] = repr(sample.settings.priors)
    idata.posterior.attrs["random_seed"] = str(sample.settings.random_seed)
    return idata


def _convergence_notices(sample: Sample) -> list[Notice]:
    if not sample.interrupted:
        return sample.mixing.notices()
    text = (
        f"The sampler was interrupted after {len(sample.draws):,} draws, so these probabilities "
        "cannot be trusted."
    )
    return [Notice("not-converged", text)]


def _model_notices(sample: Sample) -> Iterator[Notice]:
    """Where the data and the settings do not suit each other."""
    data = sample.data
    space = sample.space
    yield from space.notices

    for notice in unlinked_notices(data.labels, data.pairs.linked_sets):
        parts = (
            "If a sampled feature spans several sets, each part is listed by itself, with the "
            "whole feature's weight."
        )
        yield Notice(notice.code, f"{notice} {parts}")

    if not sample.settings.is_sigma_inferred:
        spread = data.pairs.sd * data.scale.width
        yield from sigma_notices(sample.settings.sigma, spread, sample.residual_sd())

    limit = sample.settings.max_features
    could_hold_more = space.n_kept < limit < space.most_features(limit + 1)
    share_at_limit = np.mean(sample.scalars["n_features"] == limit)
    if could_hold_more and share_at_limit > 0.1:
        yield Notice(
            "max-features",
            f"{share_at_limit:.0%} of the draws have max_features ({limit}) features, so that "
            "limit shapes the posterior. Raise it (--max-features).",
        )
