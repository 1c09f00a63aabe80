"""What is shown of a fit to choices, in place of σ and the VAF."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from bayesclust.analysis.fit import Fit
from bayesclust.display.blocks import Block, Facts, Heading
from bayesclust.display.rules import explain_rule
from bayesclust.errors import counted

LOG_ODDS = "Weights are in log odds"
FEATURES = "A weight says how much its feature matters, in log odds."
MATRICES = (
    "Each pair's share of wins, among the trials that offered it, and the share that the features "
    "predict for those trials. Red pairs won more often than predicted, and blue ones less. A "
    "block of one colour suggests a missing feature. Grey pairs were never offered."
)
CHECK = (
    "The same trials, answered by the fitted model, beside the real answers. If the model is "
    "right, the black curve lies among the blue ones, and at most about 5% of pairs fall outside "
    "their intervals."
)


def _scores(probabilities: pd.DataFrame) -> tuple[float, float, float]:
    """The log loss, that of guessing, and how often the likeliest answer was given."""
    given = probabilities["odd" if "odd" in probabilities else "chosen"].to_numpy()
    is_best = np.isclose(probabilities, probabilities.max(axis=1).to_numpy()[:, None])
    hits = np.isclose(given, probabilities.max(axis=1)) / is_best.sum(axis=1)  # ties share it
    return -np.log(given).mean(), np.log(probabilities.shape[1]), hits.mean()


def _facts(probabilities: pd.DataFrame, where: str = "") -> dict[str, str]:
    loss, guessing, hits = _scores(probabilities)
    return {
        "Log loss": f"{loss:.3f} per trial{where}; guessing gives {guessing:.3f}",
        "Right": f"{hits:.0%} of answers; guessing gives {1 / probabilities.shape[1]:.0%}",
    }


def choice_facts(fit: Fit, features: str = "") -> dict[str, str]:
    return _facts(fit.predict_proba(fit.data), f" that was fitted{features}")


def prediction_blocks(probabilities: pd.DataFrame) -> list[Block]:
    title = f"The predictions for {counted(len(probabilities), 'trial')}"
    return [Heading(title), Facts(_facts(probabilities))]


def in_brief(fit: Fit) -> Iterator[str]:
    loss, guessing, hits = _scores(fit.predict_proba(fit.data))
    yield (
        f"A model with {counted(fit.n_features, 'feature')} gets {hits:.0%} of these choices right"
        + f", with weights for each {fit.by}" * bool(fit.by)
        + f". Its log loss is {loss:.3f} per trial, against {guessing:.3f} for guessing. On new "
        "trials it will do somewhat worse. A feature is a group of items, and groups may overlap."
    )
    yield (
        f"{explain_rule(fit)} Each trial offers two or three pairs, and a lead of 1 in "
        "similarity makes one pair 2.7 times as likely to be chosen as another."
    )
