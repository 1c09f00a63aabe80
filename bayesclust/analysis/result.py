"""A fit with its posterior, evidence and stability: what `analyse` returns."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from bayesclust.analysis.agreement import screening_notices
from bayesclust.analysis.draws import posterior_notices
from bayesclust.analysis.evidence import Evidence
from bayesclust.analysis.fit import Fit, answers_to
from bayesclust.analysis.matching import pile_names
from bayesclust.analysis.stability import Stability
from bayesclust.data.similarity import Similarity
from bayesclust.errors import InputError, Notice
from bayesclust.model.answers import Answers
from bayesclust.reading.new_trials import TrialsLike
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


@dataclass(frozen=True, eq=False, repr=False)
class Analysis(SavableResult):
    """Features, how much they weigh, and whether they recur. Made by `analyse`.

    Attributes
    ----------
    fit : Fit
    evidence : Evidence
    posterior : ArviZ data
    stability : Stability
        Each of these three is None if Ctrl-C came before it. So is the evidence of a study that is
        too large for it.
    interrupted : bool
    notices : tuple of str
        Those of the parts, less the ones that support answers, and one that names any
        participants whom `reliability` flags.
    """

    fit: Fit
    evidence: Evidence | None = None
    posterior: InferenceData | None = None
    stability: Stability | None = None

    @property
    def interrupted(self) -> bool:
        return self.stability is None or self.stability.interrupted

    @cached_property
    def notices(self) -> tuple[Notice, ...]:
        notices = [*screening_notices(self.fit.data), *self.fit.notices]
        if self.evidence is not None:
            notices += self.evidence.notices
        notices += posterior_notices(self.posterior)
        if self.stability is None:
            return tuple(dict.fromkeys([UNFINISHED, *notices]))
        unanswered = (notice for notice in notices if notice.code not in ANSWERED)
        return tuple(dict.fromkeys([*self.stability.notices, *unanswered]))

    def summary(self, *, prob: float = 0.95) -> pd.DataFrame:
        """``fit.summary(posterior)``, in the fit's order, with more columns.

        Returns
        -------
        DataFrame
            It gains `support` and `unsure` (see `Stability.summary`) and, where sorters named their
            piles, `pile_names`: the commonest names of the piles that match the feature.
        """
        table = self.fit.summary(self.posterior, prob=prob)
        if self.stability is None:
            table = table.assign(support=float("nan"), unsure=[[] for _ in table.index])
        else:
            table = table.join(self.stability.summary()[["support", "unsure"]])
        names = pile_names(self.fit)
        if names is not None:
            table["pile_names"] = pd.Series(names, table.index, dtype=object)
        return table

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
        assert self.posterior is not None  # it comes before the resamples
        draws = self.posterior.posterior
        names = [name for name in ("participant_weight", "group_weight") if name in draws]
        tables = [draws[name].mean(["chain", "draw"]).to_pandas() for name in names]
        return answers_to(self.fit, trials, everyone, tables)
