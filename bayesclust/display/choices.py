"""What is shown of a fit to choices, in place of σ and the VAF."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from bayesclust.analysis.fit import Fit
from bayesclust.display.blocks import Block, Facts, Heading
from bayesclust.display.rules import explain_rule
from bayesclust.errors import counted

LOG_ODDS = "Weights are in log odds."
FEATURES = "A weight says how much its feature matters, in log odds."
MATRICES = (
    "A pair's share of wins is how often it was chosen, among the trials that offered it. Grey "
    "pairs were never offered."
)
RESIDUALS = (
    "In the residuals, red pairs won more often than the features predict, and blue pairs won less "
    "often. A block of one colour suggests a missing feature."
)
CHECK = (
    "The same trials, answered by the fitted model, beside the real answers. If the model is "
    "right, the black curve lies among the blue ones, and at most about 5% of pairs fall outside "
    "their intervals."
)


class _Scores(NamedTuple):
    log_loss: float
    accuracy: float  # how often the likeliest answer was given
    guessing_log_loss: float
    guessing_accuracy: float


def is_of_choices(fit: Fit) -> bool:
    """Whether to speak of trials and log odds, or of similarities and σ."""
    return fit.likelihood == "choice"


def _score(probabilities: pd.DataFrame) -> _Scores:
    """`probabilities` has a row for each trial, and a column for each answer."""
    answer = "odd" if "odd" in probabilities else "chosen"
    of_answer = probabilities[answer].to_numpy()
    highest = probabilities.max(axis=1).to_numpy()
    # Answers that tie for the likeliest share the credit.
    n_tied = np.isclose(probabilities, highest[:, None]).sum(axis=1)
    credit = np.isclose(of_answer, highest) / n_tied
    n_answers = probabilities.shape[1]
    return _Scores(
        log_loss=-np.log(of_answer).mean(),
        accuracy=credit.mean(),
        guessing_log_loss=np.log(n_answers),
        guessing_accuracy=1 / n_answers,
    )


def _score_facts(probabilities: pd.DataFrame, qualifier: str = "") -> dict[str, str]:
    scores = _score(probabilities)
    return {
        "Log loss": (
            f"{scores.log_loss:.3f} per trial{qualifier}; "
            f"guessing gives {scores.guessing_log_loss:.3f}"
        ),
        "Right": f"{scores.accuracy:.0%} of answers; guessing gives {scores.guessing_accuracy:.0%}",
    }


def choice_facts(fit: Fit, qualifier: str = "") -> dict[str, str]:
    return _score_facts(fit.predict_proba(fit.data), f" that was fitted{qualifier}")


def prediction_blocks(probabilities: pd.DataFrame) -> list[Block]:
    title = f"The predictions for {counted(len(probabilities), 'trial')}"
    return [Heading(title), Facts(_score_facts(probabilities))]


def in_brief(fit: Fit) -> list[str]:
    scores = _score(fit.predict_proba(fit.data))
    whose = f", with weights for each {fit.by}" if fit.by else ""
    overview = (
        f"A model with {counted(fit.n_features, 'feature')} gets {scores.accuracy:.0%} of these "
        f"choices right{whose}. Its log loss is {scores.log_loss:.3f} per trial, against "
        f"{scores.guessing_log_loss:.3f} for guessing. On new trials it will do somewhat worse. "
        "A feature is a group of items, and groups may overlap."
    )
    rule = (
        f"{explain_rule(fit)} Each trial offers two or three pairs, and a lead of 1 in "
        "similarity makes one pair 2.7 times as likely to be chosen as another."
    )
    return [overview, rule]
