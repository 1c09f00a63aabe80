"""A fit with its posterior, evidence and stability: what `analyse` returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from importlib import metadata

import pandas as pd

from bayesclust.analysis.agreement import screening_notices
from bayesclust.analysis.draws import posterior_notices, renamed_notice, renamed_posterior
from bayesclust.analysis.evidence import Evidence
from bayesclust.analysis.findings import names_of_versions
from bayesclust.analysis.fit import Fit, answers_to
from bayesclust.analysis.matching import pile_names
from bayesclust.analysis.relations import relations
from bayesclust.analysis.stability import Stability
from bayesclust.data.similarity import Similarity
from bayesclust.errors import InputError, Notice
from bayesclust.model.answers import Answers
from bayesclust.model.gains import variance_shares
from bayesclust.reading.new_trials import TrialsLike
from bayesclust.recurrence.rivals import adequate_space
from bayesclust.results import InferenceData, SavableResult

# The resamples answer the first four, and the analysis prints how far off Laplace's value is.
ANSWERED = (
    *("doubtful", "unsettled", "arbitrary-side", "conditional"),
    *("laplace-at-bound", "laplace-off"),
)
UNFINISHED = Notice(
    "interrupted",
    "The analysis was interrupted, so no feature has a support yet, and any may be noise. Run it "
    "again to the end before you report them.",
)
CUT_SHORT = Notice(
    "interrupted",
    "The analysis was interrupted. The features and their support are finished, but the intervals, "
    "the evidence or the comparison with a tree and a space may be missing.",
)


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(SavableResult):
    """Features, how much they weigh, and whether they recur. Made by `analyse`.

    Attributes
    ----------
    fit : Fit
        Any kept features come first, then the well-supported ones, and then the tentative ones.
        Within each of the last two sets, those that explain most come first.
    evidence : Evidence
    posterior : ArviZ data
    stability : Stability
    rho_interval : (lower, upper) or None
        A 90% interval for ρ, which allows for other features and for other people. It reaches 0 or
        1 if the data allow that value. None if you fixed ρ or left out either end of its range, if
        the search stopped at `max_features`, in a model without ρ, and for choices among over 150
        items.
    rivals : DataFrame
        How well overlapping `features`, a `tree`, and a `space` of 2, 3 or 5 dimensions predict
        held-out data, beside the `ceiling` that the noise allows. `vaf` is the squared correlation
        with the held-out means, and `held_out` says whether those are of other "participants" or
        of other "pairs".
    interrupted : bool
        If so, the parts that were not finished are None. So is the evidence of a study that is too
        large for it, and so are the rivals of one that is too small to hold anything out.
    version : str
        The version of bayesclust that ran the analysis.
    command : str or None
        The command that ran it, if it came from the command line.
    notices : tuple of str
        Those of the parts, less the ones that support answers, and one that names any
        participants whom `reliability` flags.
    """

    fit: Fit
    evidence: Evidence | None = None
    posterior: InferenceData | None = None
    stability: Stability | None = None
    rivals: pd.DataFrame | None = None
    interrupted: bool = False
    version: str = field(default_factory=partial(metadata.version, "bayesclust"))
    command: str | None = None

    @property
    def rho_interval(self) -> tuple[float, float] | None:
        return None if self.stability is None else self.stability.rho_interval

    @cached_property
    def notices(self) -> tuple[Notice, ...]:
        notices = [*screening_notices(self.fit.data), *self.fit.notices]
        if self.evidence is not None:
            notices += self.evidence.notices
        notices += posterior_notices(self.posterior)
        if self.stability is None:
            return tuple(dict.fromkeys([UNFINISHED, *notices]))
        unanswered = (notice for notice in notices if notice.code not in ANSWERED)
        stopped = [CUT_SHORT] if self.interrupted and not self.stability.interrupted else []
        return tuple(dict.fromkeys([*stopped, *self.stability.notices, *unanswered]))

    def summary(self, *, prob: float = 0.95) -> pd.DataFrame:
        """``fit.summary(posterior)``, in the fit's order, with more columns.

        Returns
        -------
        DataFrame
            It gains `explains`, the feature's part of the fit's VAF; `support` and `unsure` (see
            `Stability.summary`); `finding`, which names the first of any features that are versions
            of one group; `inside` and `crosses`, the features that hold all its members and those
            that overlap it in part; and, where sorters named their piles, `pile_names`, the
            commonest names of the piles that match the feature.
        """
        table = self.fit.summary(self.posterior, prob=prob)
        table["explains"] = variance_shares(self.fit.solution)
        if self.stability is None:
            table = table.assign(support=float("nan"), unsure=[[] for _ in table.index])
        else:
            table = table.join(self.stability.summary()[["support", "unsure"]])
        table["finding"] = table.index
        # In a space, overlapping regions are the finding, and are not versions of each other.
        is_spatial = self.rivals is not None and adequate_space(self.rivals) is not None
        if self.stability is not None and not is_spatial:
            table["finding"] = self.stability.findings
        table = table.join(relations(self.fit.features))
        names = pile_names(self.fit)
        if names is not None:
            table["pile_names"] = pd.Series(names, table.index, dtype=object)
        return table

    def rename(self, names: Mapping[str, str] | Sequence[str]) -> "Analysis":
        """Name the features, by a list in their order or by a dict from their present names.

        The names reach every table and plot, the posterior's coordinates and the saved file.
        A dict may also name a finding, as in ``{"F4+F7": "berries"}``. Its versions then become
        "berries (1)" and "berries (2)".
        """
        if isinstance(names, Mapping):
            names = names_of_versions(names, self.summary()["finding"])
        fit = self.fit.rename(names)
        result = replace(self, fit=fit)
        new_names = dict(zip(self.fit.names, fit.names, strict=True))
        if self.stability is not None:
            result = replace(result, stability=replace(self.stability, fit=fit))
        if self.posterior is not None:
            result = replace(result, posterior=renamed_posterior(self.posterior, new_names))
        if self.evidence is not None:
            notices = tuple(renamed_notice(notice, new_names) for notice in self.evidence.notices)
            result = replace(result, evidence=replace(self.evidence, notices=notices))
        return result

    def predict(self) -> pd.DataFrame:
        """Return the similarities as the fit does, averaged over the resamples' structures."""
        if self.stability is None:
            raise InputError("The analysis was interrupted before resampling. Use fit.predict().")
        return self.stability.predict()

    def predict_proba(self, trials: TrialsLike) -> pd.DataFrame:
        """As `Fit.predict_proba`, from `predict`, or from each participant's posterior means."""
        return self._answers(trials).probabilities

    def log_loss(self, trials: Similarity | None = None) -> float:
        """As `Fit.log_loss`, for the probabilities of `predict_proba`."""
        return self._answers(self.fit.data if trials is None else trials).log_loss

    def _answers(self, trials: TrialsLike) -> Answers:
        everyone = self.predict()
        if self.posterior is None:
            return answers_to(self.fit, trials, everyone, [self.fit.individual_weights])
        draws = self.posterior.posterior
        names = [name for name in ("participant_weight", "group_weight") if name in draws]
        tables = [draws[name].mean(["chain", "draw"]).to_pandas() for name in names]
        return answers_to(self.fit, trials, everyone, tables)
