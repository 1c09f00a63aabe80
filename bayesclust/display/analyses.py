"""What is shown of an analysis: the features that recur, on one screen."""

import numpy as np
import pandas as pd

from bayesclust.analysis.evidence import Evidence
from bayesclust.analysis.fit import Fit
from bayesclust.analysis.relations import relations
from bayesclust.analysis.resampled_searches import resample_settings
from bayesclust.analysis.result import Analysis
from bayesclust.analysis.rho_answer import answer_from
from bayesclust.analysis.stability import Stability
from bayesclust.display.answer import verdicts
from bayesclust.display.blocks import (
    Block,
    Facts,
    Heading,
    Table,
    members_table,
    number,
)
from bayesclust.display.choices import is_of_choices
from bayesclust.display.fits import (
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
from bayesclust.display.listing import (
    decimal_places,
    findings,
    has_many_items,
    is_tentative,
    marked_by_support,
    member_notes,
    members_cells,
    row_notes,
    support_note,
    well_supported,
)
from bayesclust.display.people import group_facts, people_blocks
from bayesclust.display.theories import origin_facts
from bayesclust.errors import counted, listed
from bayesclust.model.feature_spaces import GIVEN
from bayesclust.recurrence.rho import Interval

# On one screen
MOST_SHOWN = 10  # features
MOST_WITH_TENTATIVE = 8
MOST_CHARACTERS = 80  # of each one's members
MOST_RELATIONS = 3  # of each kind
VERSIONS = "Some of those features are versions of one group, and are best reported together."


def table_notes(result: Analysis, rows: pd.DataFrame) -> list[str]:
    fit = result.fit
    whole = "the variance accounted for (VAF)"
    if is_of_choices(fit):
        whole = "the deviance explained, which is the gain over guessing"
    notes = [f"Explains is the feature's part of {whole}."]
    if result.stability is not None:
        notes.append(support_note(result.stability))
        if result.stability.method == "sampler":
            notes.append("With so many items, each resample got a sampler in place of a search.")
        if fit.solution.space.kept:
            notes.append("A feature that was given counts as back only where it improves the GCC.")
    return notes + weight_notes(fit, rows) + row_notes(result, rows) + member_notes(result, rows)


def listing_table(result: Analysis, rows: pd.DataFrame, room: float = np.inf) -> Table:
    """`rows` are from the summary or from `findings`. `room` is for each one's members."""
    fit = result.fit
    columns = {}
    if fit.solution.space.kept:
        columns["Origin"] = list(rows["origin"])
    if "kind" in rows:
        columns["Kind"] = list(rows["kind"])
    columns["Explains"] = [f"{share:z.0%}" for share in rows["explains"]]
    features = [feature for _, feature in rows.iterrows()]
    columns |= estimate_columns(rows, features, decimal_places(fit))
    columns.pop("Mean", None)  # to so few places, it would mostly repeat the weight
    names = marked_names(rows)
    if result.stability is not None:
        columns["Support"] = [number(support) for support in rows["support"]]
        names = marked_by_support(rows)
    members = members_cells(result, rows, room)
    return members_table(names, members, columns, table_notes(result, rows))


def _on_one_screen(rows: pd.DataFrame) -> pd.DataFrame:
    """The first well-supported rows, and then tentative ones if there is room."""
    supported = well_supported(rows).head(MOST_SHOWN)
    room = max(MOST_WITH_TENTATIVE - len(supported), 0)
    return pd.concat([supported, rows[is_tentative(rows)].head(room)])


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
    text = f"The full table (--out, or result.summary()) has {' and '.join(more)}."
    if "origin" in left_out:
        refuted = left_out[is_tentative(left_out) & (left_out["origin"] == GIVEN)]
        if len(refuted):
            text += f" These were given, but are not well supported: {listed(refuted.index)}."
    return [text]


def _relation_sentences(rows: pd.DataFrame, fit: Fit, most: int | None) -> list[str]:
    """Which of these findings nest, and which cut across each other."""
    labels = pd.Index(fit.data.labels)
    members = pd.DataFrame({name: labels.isin(items) for name, items in rows["items"].items()})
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
        return f"{text}, where only shared features count, since those are easier to name"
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
    text = f"the log evidence is {number(evidence.log_evidence)} ({evidence.method})"
    if not np.isnan(evidence.laplace):
        text += f", and Laplace's approximation is off by {number(evidence.laplace_gap)}"
    return f"{text}. The Geometric Complexity Criterion (GCC) is {number(evidence.gcc)}"


def supported_blocks(stability: Stability, result: Analysis, *, whole: bool = False) -> list[Block]:
    fit = stability.fit
    summary = result.summary()
    rows = findings(result)
    shown = rows if whole else _on_one_screen(rows)
    blocks: list[Block] = [Heading(fit_title(fit))]
    if fit.n_features:
        blocks = [Heading(f"{fit_title(fit)}: {_count_by_support(summary)}")]
    if whole:
        blocks.append(listing_table(result, summary))
        versions = shown[~shown.index.isin(fit.names)]
        if len(versions):
            blocks += [VERSIONS, listing_table(result, versions)._replace(footnotes=())]
    elif fit.n_features:
        blocks.append(listing_table(result, shown, MOST_CHARACTERS))
    remarks = [
        *_left_out_sentences(summary[~summary["finding"].isin(shown["finding"])]),
        *_relation_sentences(well_supported(shown), fit, None if whole else MOST_RELATIONS),
    ]
    if has_many_items(fit) and fit.n_features:
        remarks.append("Every item's memberships are in memberships.csv, which --out writes.")
    if remarks:
        blocks.append(" ".join(remarks))
    if well_supported(summary).empty:
        blocks += limit_blocks(fit)
    if not whole:  # the report has these in its answer
        blocks += verdicts(result)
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
