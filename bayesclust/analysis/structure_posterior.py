"""What the draws over structures say."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from bayesclust.analysis.fit import Fit, check_fit
from bayesclust.analysis.verdict import RIVALS, Verdict, by_sigma, rough_notices
from bayesclust.data.features import item_lists
from bayesclust.data.labels import positions
from bayesclust.data.linkage import unlinked_notices
from bayesclust.data.noise import sigma_notices
from bayesclust.data.similarity import Similarity
from bayesclust.errors import (
    InputError,
    Notice,
    as_list,
    check_count,
    check_jobs,
    check_probability,
    notify,
)
from bayesclust.model.families.gaussian import Gaussian
from bayesclust.model.feature_spaces import feature_space
from bayesclust.model.priors.half_normal import HalfNormal
from bayesclust.model.priors.settings import log_beta, log_half_normal
from bayesclust.model.rules.contrast import Contrast
from bayesclust.results import SavableResult
from bayesclust.structures.chain import Draw, Run
from bayesclust.structures.factors import Factors, Rival
from bayesclust.structures.mixing import diagnose, mixing_notices
from bayesclust.structures.running import MIXED, Settings
from bayesclust.structures.tally import Tally


class StructurePosterior(SavableResult):
    """Draws of the features, their weights and ρ. Made by `sample_structures`.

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
    data, priors, max_features, random_seed
    rho, sigma : float or None
        The fixed values; None where they are inferred.
    notices : tuple of str
    """

    def __init__(
        self,
        data: Similarity,
        settings: Settings,
        rho: float | None,
        runs: Sequence[Run],
        notices: Sequence[Notice],
        interrupted: bool = False,
        rivals: dict[Any, Rival] | None = None,
    ) -> None:
        self.data, self.settings, self.rho, self.runs = data, settings, rho, runs
        self.priors, self.random_seed = settings.priors, settings.random_seed
        self.sigma = settings.sigma if self.priors.sigma_scale is None else None
        self.max_features, self.interrupted = settings.max_features, interrupted
        self.sigma_notices, self.factors = (
            tuple(notices),
            Factors(data, settings, runs, rivals or {}),
        )
        self._draws = [draw for run in runs for draw in run.draws]
        self.space, sets = (
            feature_space(settings.keep, settings.candidates, data.labels),
            data.pairs.linked_sets,
        )
        self._tally = Tally(self._draws, len(runs), sets, self.space, sideless=rho == 0)
        self.idata = self._as_arviz(len(runs))
        self.diagnostics = diagnose(self.idata)
        self.feature_gap = float(np.ptp(self._tally.by_chain, axis=1).max(initial=0))
        self.swap_rates = np.array([run.swap_rates for run in runs])
        self.unmixed = mixing_notices(self.diagnostics, self.feature_gap, self.swap_rates)
        if interrupted:
            cause = f"The sampler was interrupted after {len(self._draws):,} draws"
            self.unmixed = [
                Notice("not-converged", f"{cause}, so these probabilities cannot be trusted.")
            ]
        self.converged = not self.unmixed
        self.notices = (*self.unmixed, *notices, *self._own_notices())

    def _own_notices(self) -> Iterator[Notice]:
        yield from self.space.notices
        for notice in unlinked_notices(self.data.labels, self.data.pairs.linked_sets):
            joins = (
                "Features drawn across sets are listed by part, with one weight, but count once."
            )
            yield Notice(notice.code, f"{notice} {joins}")
        if self.sigma is not None:
            spread = self.data.pairs.sd * self.data.scale.width
            yield from sigma_notices(self.sigma, spread, self._residual_sd())
        most = self.max_features
        is_limit = self.space.n_kept < most < self.space.most_features(most + 1)
        if is_limit and (share := np.mean(self._values("n_features") == most)) > 0.1:
            yield Notice(
                "max-features",
                f"{share:.0%} of the draws have max_features ({most}) features, so that "
                "limit shapes the posterior. Raise it (--max-features).",
            )

    def _values(self, name: str) -> np.ndarray:
        return self.idata.posterior[name].to_numpy()

    def _residual_sd(self) -> float:
        """In the data's own units. A draw's weights are not the best, which makes up for N − p."""
        n_pairs = self.data.n_pairs
        squares = [
            -2 * draw.sigma**2 * (draw.log_likelihood / n_pairs + np.log(draw.sigma))
            for draw in self._draws
        ]
        return float(np.sqrt(max(np.mean(squares), 0))) * self.data.scale.width

    def _log_density(self, draw: Draw) -> float:
        n_counts = self.space.most_features(self.max_features) - self.space.n_kept + 1
        priors, total = self.priors, draw.log_likelihood - np.log(n_counts)
        total += Gaussian().log_normaliser(self.data.pairs, 1.0)
        total += HalfNormal().log_density(draw.parameters, priors)
        if self.rho is None:
            total += log_beta(np.clip(draw.rho, 1e-16, 1 - 1e-16), *priors.rho)
        if priors.sigma_scale is not None:
            total += log_half_normal(draw.sigma, priors.sigma_scale / self.data.scale.width)
        return total - self.space.cost(draw.members)

    def _as_arviz(self, n_chains: int) -> Any:
        from bayesclust.posterior.stacks import from_groups

        def by_chain(quantity: Any) -> np.ndarray:
            return np.reshape([*map(quantity, self._draws)], (n_chains, -1))

        posterior = {
            "n_features": by_chain(lambda draw: draw.members.shape[1]),
            "constant": by_chain(lambda draw: draw.parameters[-1]),
        }
        if self.rho is None:
            posterior["rho"] = by_chain(lambda draw: draw.rho)
        if self.sigma is None:
            posterior["sigma"] = by_chain(lambda draw: draw.sigma * self.data.scale.width)
        groups = {"posterior": posterior, "sample_stats": {"lp": by_chain(self._log_density)}}
        idata = from_groups(groups, {}, {})
        idata.posterior.attrs.update(priors=repr(self.priors), random_seed=str(self.random_seed))
        return idata

    def summary(self, *, min_probability: float = 0.05, prob: float = 0.95) -> pd.DataFrame:
        """Tabulate the frequent features, the most probable first.

        With ρ fixed at 0, a feature and its complement count as one.

        Returns
        -------
        DataFrame
            `items` and `size`; `probability`, that exactly this feature is present, and `error`,
            its standard error over the chains; `either_side`, the probability of the feature or
            its complement, which are hard to tell apart at a low ρ; and the `weight`'s mean and
            equal-tailed interval (`lower`, `upper`, holding `prob`) where the feature is present.
            With `keep` or `candidates`, also each feature's `name`, if it has one, and `origin`. A
            given feature's probability is 1 by assumption, so only its weight says anything.
        """
        least = check_probability("min_probability", min_probability, ends=True)
        tail, tally = (1 - check_probability("prob", prob)) / 2, self._tally
        weights = tally.rows.groupby("feature")["weight"]
        table = pd.DataFrame(
            {
                "size": tally.features.sum(axis=0),
                "probability": tally.by_chain.mean(axis=1),
                "error": tally.by_chain.std(axis=1, ddof=1) / np.sqrt(tally.n_chains),
                "either_side": tally.either_side(),
                "weight": weights.mean(),
                "lower": weights.quantile(tail),
                "upper": weights.quantile(1 - tail),
            },
            pd.RangeIndex(tally.features.shape[1]),  # a candidate may never have been drawn
        )
        if self.space.is_stated:
            names = {**self.space.kept, **self.space.candidates}
            table.insert(0, "name", [names.get(bytes(own), "") for own in tally.features.T])
            table.insert(1, "origin", self.space.origins(tally.features))
        table = table[table["probability"] >= least]
        table = table.sort_values(["probability", "weight"], ascending=False)
        items = item_lists(tally.features[:, table.index], self.data.labels)
        table.insert(0, "items", pd.Series(items, index=table.index, dtype=object))
        return table.set_axis(pd.RangeIndex(1, len(table) + 1, name="rank"))

    @property
    def candidates(self) -> pd.Series | None:
        """Each candidate's probability, by name and in the order given. None if there are none."""
        if not self.space.candidates:
            return None
        probabilities = self.summary(min_probability=0).set_index("name")["probability"]
        return probabilities.loc[[*self.space.candidates.values()]].rename_axis("candidate")

    def _matches(self, fit: Fit, within: int | None) -> tuple[pd.DataFrame, pd.DataFrame]:
        check_fit(fit)
        if set(fit.data.labels) != set(self.data.labels):
            raise InputError("The fit is of other items than the sampled structures.")
        members = fit.solution.members[positions(self.data.labels, fit.data.labels, "The fit")]
        rows, shares, n_draws = [], [], len(self._draws)
        for feature, sideless in zip(
            members.T, fit.solution.rule.sideless(fit.n_features), strict=True
        ):
            slack = max(1, min(feature.sum(), (~feature).sum()) // 4)
            slack = slack if within is None else check_count("within", within, least=0)
            closest, gaps = self._tally.nearest(feature, sideless=sideless or self.rho == 0)
            either = self._tally.nearest(feature, sideless=True)[1]
            counts = (gaps == 0).sum(), (gaps <= slack).sum(), (either <= slack).sum()
            rows.append([*np.divide(counts, n_draws), slack])
            shares.append(pd.DataFrame(closest[:, gaps <= slack].T, dtype=float).mean())
        columns = ["probability", "near", "either_side", "within"]
        support = pd.DataFrame(rows, index=fit.weights.index, columns=columns)
        items = item_lists(fit.solution.members, fit.data.labels)
        support.insert(0, "items", pd.Series(items, index=support.index, dtype=object))
        index = pd.Index(self.data.labels, name="item")
        memberships = pd.DataFrame(np.reshape(shares, members.T.shape).T, index, support.index)
        return support, memberships.loc[fit.data.labels]

    def support(self, fit: Fit, *, within: int | None = None) -> pd.DataFrame:
        """Say how probable each of a fit's features is.

        Parameters
        ----------
        fit : Fit
        within : int, optional
            By how many items a near match may differ. By default a quarter of the feature's size,
            or of its complement's if that is smaller, and at least 1.

        Returns
        -------
        DataFrame
            A row per feature: its `items`; the `probability` of an exact match; `near`, that of a
            match to `within` so many items; and `either_side`, that of a near match to the feature
            or its complement. Where ρ is fixed at 0, here or in the fit, a complement is a match.
        """
        return self._matches(fit, within)[0]

    def memberships(self, fit: Fit, *, within: int | None = None) -> pd.DataFrame:
        """Give each item's probability of being in each of a fit's features, as items × features.

        It is taken over the draws that hold a near match (see `support`), and is NaN if none does.
        """
        return self._matches(fit, within)[1]

    def predict(self) -> pd.DataFrame:
        """Return the similarities averaged over structures, on the unit scale, for every pair."""
        total = sum(Contrast(d.rho).matrix(d.members, d.parameters) for d in self._draws)
        return pd.DataFrame(total / len(self._draws), self.data.labels, self.data.labels)

    def _check_free(self) -> None:
        if self.rho is not None:
            raise InputError('A Bayes factor for ρ needs structures sampled with rho="free".')

    def bayes_factor(
        self, rho: Any = (0, 1), *, n_jobs: int | None = -1, progressbar: bool = True
    ) -> pd.DataFrame:
        """Weigh a free ρ against fixed values, or the mixed model, averaged over structures.

        A rival that the draws seldom come near is sampled too, which can take several times as
        long. That work is kept, and saved.

        Parameters
        ----------
        rho : float, "mixed", or a sequence of them
        n_jobs, progressbar
            As for `sample_structures`.

        Returns
        -------
        DataFrame
            A row per rival: `log_bayes_factor`, positive where the data favour a free ρ, and its
            Monte Carlo `error`. A notice says if the chains behind one disagree.
            `is_lower_bound` is always false.
        """
        is_mixed = [isinstance(own, str) and own.lower() == MIXED for own in as_list(rho)]
        numbers = [own for own, mixed in zip(as_list(rho), is_mixed, strict=True) if not mixed]
        values = Contrast().check_all("rho", numbers) if numbers or not is_mixed else ()
        self._check_free()
        rivals = [*values, *[MIXED] * any(is_mixed)]
        table = self.factors.table(rivals, check_jobs(n_jobs), progressbar)
        notify(*self.unmixed, *rough_notices(table))
        return table.drop(columns="settled")

    def verdict(self, *, n_jobs: int | None = -1, progressbar: bool = True) -> Verdict:
        """Say in words whether features count as common, as distinctive, or as both.

        This samples ρ = 0, ρ = 1 and the mixed model too, unless the sampler has not converged.
        """
        self._check_free()
        rivals, options = RIVALS if self.converged else {}, (check_jobs(n_jobs), progressbar)
        table = self.factors.table([*rivals.values()], *options).drop(columns="is_lower_bound")
        table = table.set_axis(pd.Index(rivals, name="against"))
        rhos = () if self.sigma is None else rivals.values()
        paths = [self.factors.by_path(rho, *options) for rho in rhos]
        notify(*self.unmixed, *rough_notices(table))
        return Verdict(self, table, by_sigma(self.sigma, table, paths))
