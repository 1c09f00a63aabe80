"""What is shown of individuals: their weights, their groups' differences, and their agreement."""

import pandas as pd

from bayesclust.analysis.evidence import Evidence
from bayesclust.analysis.fit import Fit
from bayesclust.analysis.groups import compare_groups, has_groups
from bayesclust.analysis.reliability import Reliability
from bayesclust.display.blocks import PROBABILITY, Block, Facts, Heading, Table, number
from bayesclust.display.choices import is_of_choices
from bayesclust.errors import counted
from bayesclust.results import InferenceData

MOST_ROWS = 24  # of people or differences, on one screen
MOST_COLUMNS = 10  # of features
FEW_LOWEST = 5
TARGETS = (0.8, 0.9, 0.95)
CLEAR = "*"
CLEAR_LOG_FACTOR = 2.3  # odds of 10 to 1
QUANTILES = {"lowest": 0, "25%": 0.25, "median": 0.5, "75%": 0.75, "highest": 1}


def weight_blocks(fit: Fit, weights: pd.DataFrame, *, whole: bool = False) -> list[Block]:
    """Each participant's or group's weights. Unless `whole`, only what fits on a screen."""
    method = "best-fitting" if is_of_choices(fit) else "least-squares"
    source = weights.index.name
    has_many_rows = not whole and len(weights) > MOST_ROWS
    has_many_columns = not whole and weights.shape[1] > MOST_COLUMNS
    if has_many_columns:
        weights = weights.iloc[:, :MOST_COLUMNS]

    if has_many_rows:
        title = f"{method.capitalize()} weights over the {counted(len(weights), source)}"
        weights = weights.quantile(list(QUANTILES.values()))
        label_columns = {"": list(QUANTILES)}
    else:
        title = f"Each {source}'s {method} weights"
        names = [str(name) for name in weights.index]
        label_columns = {source.capitalize(): names}
        groups = fit.data.groups
        if source == "participant" and groups:
            label_columns["Group"] = [groups[name] for name in names]

    rows = [
        [*labels, *map(number, values)]
        for *labels, values in zip(*label_columns.values(), weights.to_numpy(), strict=True)
    ]
    footnotes = []
    if has_many_rows or has_many_columns:
        footnotes.append(
            "The report, individual-weights.csv and fit.individual_weights have all the weights."
        )
    header = [*label_columns, *weights.columns]
    return [Heading(title), Table(header, rows, n_left=len(label_columns), footnotes=footnotes)]


def excludes_zero(differences: pd.DataFrame) -> pd.Series:
    """For each row of `compare_groups`, whether its interval lies to one side of zero."""
    return (differences["lower"] > 0) | (differences["upper"] < 0)


def difference_blocks(
    fit: Fit, posterior: InferenceData, names: list[str], *, whole: bool = False
) -> list[Block]:
    """How the groups differ on these features. Unless `whole`, only what fits on a screen."""
    differences = compare_groups(fit, posterior, prob=PROBABILITY).loc[names]
    differences = differences.assign(is_clear=excludes_zero(differences))
    group_means = posterior.posterior["group_weight"].mean(["chain", "draw"]).to_pandas()

    if len(group_means) == len(fit.data.participants):
        caveat = "That holds for these matrices, and says nothing about other people."
    else:
        caveat = (
            f"If the groups were alike, about 1 in {1 / (1 - PROBABILITY):.0f} would do so by "
            "chance."
        )
    n_clear = differences["is_clear"].sum()
    footnotes = [
        f"{CLEAR} The interval excludes zero, as it does for {n_clear} of {len(differences)}. "
        f"{caveat}"
    ]
    if not whole and len(differences) > MOST_ROWS:
        clarity = differences["mean"].abs() / differences["sd"]
        differences = differences[clarity.rank(ascending=False) <= MOST_ROWS / 2]
        footnotes.append(
            f"These are the {len(differences)} clearest differences. The report has them all."
        )

    rows = []
    for (feature, first, second), difference in differences.iterrows():
        first_mean = number(group_means.at[first, feature])
        second_mean = number(group_means.at[second, feature])
        rows.append(
            [
                feature,
                f"{first} − {second}",
                f"{first_mean} and {second_mean}",
                number(difference["mean"]),
                f"{number(difference['lower'])} to {number(difference['upper'])}",
                CLEAR if difference["is_clear"] else "",
            ]
        )
    header = ["", "Groups", "Posterior means", "Difference", f"{PROBABILITY:.0%} interval", ""]
    return [Heading("How the groups differ"), Table(header, rows, n_left=2, footnotes=footnotes)]


def people_blocks(
    fit: Fit, posterior: InferenceData | None, names: list[str] | None = None
) -> list[Block]:
    """For the features of these names, or all. Nothing for a fit to everyone's mean."""
    if names is None:
        names = list(fit.names)
    weights = fit.individual_weights
    if weights is None or not names:
        return []
    if posterior is None or not has_groups(fit):
        return weight_blocks(fit, weights[names])
    differences = difference_blocks(fit, posterior, names)
    if fit.by == "group" and len(weights) == 2:
        return differences  # which show both groups' weights
    return weight_blocks(fit, weights[names]) + differences


def reliability_blocks(
    reliability: Reliability, targets: tuple[float, ...] = TARGETS
) -> list[Block]:
    participants = reliability.participants
    n_flagged = int(participants["flagged"].sum())
    title = f"{counted(len(participants), 'participant')}: {n_flagged or 'none'} flagged"
    return [
        Heading(title),
        _reliability_facts(reliability, targets),
        _least_agreeing_table(participants, max(n_flagged, FEW_LOWEST)),
    ]


def _reliability_facts(reliability: Reliability, targets: tuple[float, ...]) -> Facts:
    split_half = reliability.split_half
    if split_half > 0:
        sizes = [f"{reliability.needed(target):,} for {target:g}" for target in targets]
        needed = f"participants: {', '.join(sizes)}"
    else:
        needed = "no number would be enough, as these participants do not agree"
    median_agreement = reliability.participants["agreement"].median()
    facts = {
        "Reliability": (
            f"{split_half:.2f}: the share of the variance in the means that is not noise"
        ),
        "Halves": f"r = {reliability.between_halves:z.2f} between the means of random halves",
        "Needed": needed,
        "Agreement": f"median {number(median_agreement)} with the others' mean",
    }
    return Facts(facts)


def _least_agreeing_table(participants: pd.DataFrame, n_rows: int) -> Table:
    ranked = participants.sort_values(["flagged", "agreement"], ascending=[False, True])
    text_columns = ["group", "flag"] if "group" in participants else ["flag"]
    rows = [
        [
            str(name),
            *participant[text_columns],
            f"{participant['n_pairs']:,}",
            *map(number, participant[["mean", "sd", "agreement"]]),
        ]
        for name, participant in ranked.head(n_rows).iterrows()
    ]
    text_headings = ["Participant", *map(str.capitalize, text_columns)]
    header = [*text_headings, "Pairs", "Mean", "SD", "Agreement"]
    footnotes = ["The table lists those who are flagged, and then those who agree least."]
    return Table(header, rows, n_left=len(text_headings), footnotes=footnotes)


def group_facts(evidence: Evidence) -> dict[str, str]:
    """Whether the groups differ at all, if they have weights of their own."""
    log_factor = evidence.groups_log_bayes_factor
    if log_factor is None:
        return {}
    if log_factor > CLEAR_LOG_FACTOR:
        verdict = "they differ"
    elif log_factor < -CLEAR_LOG_FACTOR:
        verdict = "they are alike"
    else:
        verdict = "these data cannot tell whether they differ"
    return {"Groups": f"{verdict} (ln Bayes factor {log_factor:z.1f} for a difference)"}
