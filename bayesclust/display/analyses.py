"""What is shown of an analysis: the features that recur, on one screen."""

import numpy as np
import pandas as pd

from bayesclust.analysis.evidence import Evidence
from bayesclust.analysis.findings import findings_table
from bayesclust.analysis.fit import Fit
from bayesclust.analysis.relations import relations
from bayesclust.analysis.resampled_searches import resample_settings
from bayesclust.analysis.result import Analysis
from bayesclust.analysis.rho_answer import answer_from, rho_sentence
from bayesclust.analysis.stability import Stability
from bayesclust.display.blocks import (
    PROBABILITY,
    Block,
    Facts,
    Heading,
    Table,
    members_table,
    number,
    shorter_listing,
)
from bayesclust.display.choices import is_of_choices
from bayesclust.display.fits import (
    DOUBTFUL,
    POOLED_RHO,
    estimate_columns,
    fit_blocks,
    fit_title,
    has_pooled_rho,
    limit_blocks,
    marked_names,
    misfit_facts,
    shape_facts,
    weight_notes,
)
from bayesclust.display.people import group_facts, people_blocks
from bayesclust.display.rivals import rivals_sentence
from bayesclust.display.theories import origin_facts
from bayesclust.errors import counted, listed
from bayesclust.model.feature_spaces import GIVEN
from bayesclust.recurrence.rho import Interval
from bayesclust.recurrence.sampled.tuning import TUNING as SAMPLED
from bayesclust.recurrence.tuning import TUNING

# On one screen
MOST_SHOWN = 10  # features
MOST_WITH_TENTATIVE = 8
MOST_CHARACTERS = 80  # of each one's members
MOST_CHARACTERS_IN_REPORT = 200  # if there are many items
MOST_RELATIONS = 3  # of each kind
VERSIONS = "Some of those features are versions of one group, and are best reported together."


def is_tentative(summary: pd.DataFrame) -> pd.Series:
    return ~(summary["support"] >= TUNING.well_supported)


def well_supported(summary: pd.DataFrame) -> pd.DataFrame:
    return summary[~is_tentative(summary)]


def marked_by_support(summary: pd.DataFrame) -> list[str]:
    """The features' names, with a mark after each tentative one."""
    return marked_names(summary.assign(doubtful=is_tentative(summary)))


def _n_fitting(labels: list[str], room: float) -> int:
    """How many of the first labels fit in so many characters. Two are always shown."""
    lengths = np.cumsum([len(label) + len(", ") for label in labels])
    return max(int(np.searchsorted(lengths, room)), 2)


def _members_cell(feature: pd.Series, labels: list[str], room: float) -> list[str]:
    """The shorter way to say who is in, sure members first, and who might join them."""
    opening, named = shorter_listing(feature["items"], labels)
    unsure = feature["unsure"]
    if feature["support"] < TUNING.well_supported:
        unsure = []  # where it has no near match, its best one says little about its members
    cell = [label for label in named if label not in unsure]
    cell += [f"{label}{DOUBTFUL}" for label in named if label in unsure]
    cell += [f"({label}{DOUBTFUL})" for label in unsure if label not in named]
    n_fitting = _n_fitting(cell, room)
    if len(cell) > n_fitting + 1:
        cell[n_fitting:] = [f"… ({len(feature['items'])} members)"]
    cell[0] = opening + cell[0]
    pile_names = feature.get("pile_names")
    if pile_names:
        quoted = " / ".join(f"“{name}”" for name in pile_names)
        cell[0] = f"{quoted}: {cell[0]}"
    return cell


def has_many_items(fit: Fit) -> bool:
    """Whether a feature is shown by its best examples, as its members are too many to read."""
    return SAMPLED.are_many(fit.data.n_items)


def example_order(stability: Stability) -> pd.DataFrame:
    """Items × features, highest for the best examples.

    The members of another group inside a feature come last, or the two would look the same.
    """
    features = stability.fit.features
    findings = stability.findings
    order = stability.typicality().rank()
    for inner, holders in relations(features)["inside"].items():
        outer = [name for name in holders if findings[name] != findings[inner]]
        order.loc[features[inner], outer] -= len(order)
    return order


def best_examples(feature: pd.Series, order: pd.DataFrame, room: float) -> list[str]:
    """Its most typical members, as many as fit in so many characters."""
    name = feature.name if feature.name in order else feature["finding"]
    ranked = order.loc[feature["items"], name]
    labels = list(ranked.sort_values(ascending=False, kind="stable").index)
    return labels[: _n_fitting(labels, room)]


def _examples_cell(feature: pd.Series, order: pd.DataFrame, room: float) -> list[str]:
    examples = best_examples(feature, order, min(room, MOST_CHARACTERS_IN_REPORT))
    return examples if len(examples) == len(feature["items"]) else [*examples, "…"]


def _support_footnotes(summary: pd.DataFrame, stability: Stability) -> list[str]:
    threshold = TUNING.well_supported
    standard_error = np.sqrt(threshold * (1 - threshold) / stability.n_resamples)
    footnotes = [
        f"Support: how often it came back in {stability.n_resamples} resamples of the "
        f"{stability.resampled} (± {standard_error:.2f} near {threshold})"
    ]
    if stability.method == "sampler":
        footnotes.append("With so many items, each resample got a sampler in place of a search")
    if has_many_items(stability.fit):
        footnotes += [
            "Members: the most typical, apart from those in a feature inside it. Size counts all",
            "All items' probabilities: stability.memberships(), or memberships.csv from --out",
        ]
    if is_tentative(summary).any():
        footnotes.append(f"A name with {DOUBTFUL} is tentative: its support is under {threshold}")
    if not summary.index.isin(stability.fit.names).all():
        footnotes.append("Features joined by + are versions of one group, and their weights add up")
    if stability.fit.solution.space.kept:
        footnotes.append("A given feature counts as back only where it lowers the GCC")
    if is_of_choices(stability.fit):
        footnotes.append("Explains: its part in the fall of the log loss, as a share of guessing's")
    footnotes += weight_notes(stability.fit, summary)
    if well_supported(summary)["unsure"].map(len).any() and not has_many_items(stability.fit):
        footnotes.append(
            f"item{DOUBTFUL} was often off this list, and (item{DOUBTFUL}) often on it"
        )
    if "pile_names" in summary and summary["pile_names"].map(len).any():
        footnotes.append("In quotes: the sorters' commonest names for piles like it")
    return footnotes


def support_table(summary: pd.DataFrame, stability: Stability, room: float) -> Table:
    fit = stability.fit
    features = [feature for _, feature in summary.iterrows()]
    columns = {}
    if fit.solution.space.kept:
        columns["Origin"] = list(summary["origin"])
    if "kind" in summary:
        columns["Kind"] = list(summary["kind"])
    columns["Explains"] = [f"{share:z.0%}" for share in summary["explains"]]
    columns |= estimate_columns(summary, features, places=2)
    columns.pop("Mean", None)  # to two places, it would mostly repeat the weight
    columns["Support"] = [number(support) for support in summary["support"]]
    if has_many_items(fit):
        order = example_order(stability)
        members = [_examples_cell(feature, order, room) for feature in features]
        columns = {"Size": [f"{len(items):,}" for items in summary["items"]], **columns}
    else:
        members = [_members_cell(feature, fit.data.labels, room) for feature in features]
    footnotes = _support_footnotes(summary, stability)
    return members_table(marked_by_support(summary), members, columns, footnotes)


def _on_one_screen(findings: pd.DataFrame) -> pd.DataFrame:
    """The first well-supported rows, and then tentative ones if there is room."""
    supported = well_supported(findings).head(MOST_SHOWN)
    room = max(MOST_WITH_TENTATIVE - len(supported), 0)
    return pd.concat([supported, findings[is_tentative(findings)].head(room)])


def _findings(result: Analysis, summary: pd.DataFrame) -> pd.DataFrame:
    findings = findings_table(summary, result.fit, result.posterior, PROBABILITY)
    return findings.sort_values("explains", ascending=False, kind="stable")


def _count_by_support(summary: pd.DataFrame) -> str:
    n_tentative = is_tentative(summary).sum()
    counts = {"well supported": len(summary) - n_tentative, "tentative": n_tentative}
    return " and ".join(f"{count} {kind}" for kind, count in counts.items() if count)


def _left_out_sentences(left_out: pd.DataFrame) -> list[str]:
    if left_out.empty:
        return []
    n_tentative = is_tentative(left_out).sum()
    counts = {"well-supported": len(left_out) - n_tentative, "tentative": n_tentative}
    more = [counted(count, f"more {kind} feature") for kind, count in counts.items() if count]
    text = f"The summary and the report have {' and '.join(more)}."
    if "origin" in left_out:
        refuted = left_out[is_tentative(left_out) & (left_out["origin"] == GIVEN)]
        if len(refuted):
            text += f" These were given, but are not well supported: {listed(refuted.index)}."
    return [text]


def _relation_sentences(findings: pd.DataFrame, fit: Fit, most: int | None) -> list[str]:
    """Which of these findings nest, and which cut across each other."""
    labels = pd.Index(fit.data.labels)
    members = pd.DataFrame({name: labels.isin(items) for name, items in findings["items"].items()})
    nested = []
    crossing = []
    for name, (holders, crossed) in relations(members).iterrows():
        if holders:
            nested.append(f"{name} is inside {members[holders].sum().idxmin()}")
        later = [other for other in crossed if other in members.loc[:, name:]]
        if later:
            crossing.append(f"{name} cuts across {', '.join(later)}")
    sentences = []
    for phrases in nested, crossing:
        if phrases:
            ending = "." if phrases[:most] == phrases else "; and so on."
            sentences.append("; ".join(phrases[:most]) + ending)
    return sentences


def _describe_rho(fit: Fit, interval: Interval | None) -> str:
    """The value at which the features are listed. Their posterior would only echo the search."""
    if not fit.n_features:
        return "unknown, without features"
    asked = resample_settings(fit).rho
    if isinstance(asked, tuple) and len(asked) == 1:
        if is_of_choices(fit) and has_many_items(fit):
            return (
                f"{fit.rho:g} (fixed: with so many items, other values are tried only on request)"
            )
        return f"{fit.rho:g} (fixed)"
    text = f"the features are listed at {fit.rho:.2g}"
    if has_pooled_rho(fit):
        text += f" ({POOLED_RHO})"
    if interval is None:
        return text
    if not fit.solution.rule.is_linear:
        return f"{text}; its 90% interval is {interval[0]:g} to {interval[1]:g}"
    if fit.rho == 1 and answer_from(interval) != "enough":
        return f"{text}, as shared features alone, since those are easier to name"
    return f"{text} (1 counts only shared features, and 0 only distinctive ones)"


def _facts(stability: Stability, result: Analysis, summary: pd.DataFrame) -> Facts:
    fit = stability.fit
    facts = shape_facts(fit, result.posterior)
    if stability.rho is not None:
        facts["ρ"] = _describe_rho(fit, stability.rho_interval)
    qualifier = ""
    if fit.n_features > len(well_supported(summary)) > 0:
        qualifier = f", with all {fit.n_features} features"
    facts |= misfit_facts(fit, places=0, qualifier=qualifier)
    facts |= origin_facts(fit)
    if result.evidence is not None:
        facts |= group_facts(result.evidence)
        facts["Check"] = _describe_evidence(result.evidence)
    return Facts(facts)


def _describe_evidence(evidence: Evidence) -> str:
    text = f"log evidence {number(evidence.log_evidence)} ({evidence.method})"
    if not np.isnan(evidence.laplace):
        text += f", and Laplace's is off by {number(evidence.laplace_gap)}"
    return f"{text}; GCC {number(evidence.gcc)}, on another scale"


def supported_blocks(stability: Stability, result: Analysis, *, whole: bool = False) -> list[Block]:
    fit = stability.fit
    summary = result.summary()
    findings = _findings(result, summary)
    shown = findings if whole else _on_one_screen(findings)
    blocks: list[Block] = [Heading(fit_title(fit))]
    if fit.n_features:
        blocks = [Heading(f"{fit_title(fit)}: {_count_by_support(summary)}")]
    if whole:
        blocks.append(support_table(summary, stability, np.inf))
        versions = shown[~shown.index.isin(fit.names)]
        if len(versions):
            blocks += [VERSIONS, support_table(versions, stability, np.inf)]
    elif fit.n_features:
        blocks.append(support_table(shown, stability, MOST_CHARACTERS))
    remarks = [
        *_left_out_sentences(summary[~summary["finding"].isin(shown["finding"])]),
        *_relation_sentences(well_supported(shown), fit, None if whole else MOST_RELATIONS),
    ]
    if remarks:
        blocks.append(" ".join(remarks))
    if well_supported(summary).empty:
        blocks += limit_blocks(fit)
    if result.rivals is not None and not whole:
        blocks.append(rivals_sentence(result.rivals, fit))
    if stability.rho_interval is not None and fit.solution.rule.is_linear:
        blocks.append(rho_sentence(stability.rho_interval))
    blocks.append(_facts(stability, result, summary))
    return blocks


def analysis_blocks(result: Analysis) -> list[Block]:
    if result.stability is None:
        return fit_blocks(result.fit, result.posterior)
    supported = well_supported(result.summary())
    blocks = supported_blocks(result.stability, result)
    return blocks + people_blocks(result.fit, result.posterior, list(supported.index))


def stability_blocks(stability: Stability) -> list[Block]:
    return supported_blocks(stability, Analysis(stability.fit, stability=stability))
