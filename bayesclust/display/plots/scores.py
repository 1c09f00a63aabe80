"""The criteria: along a search, and term by term."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from bayesclust.analysis.fit import Fit, check_fit
from bayesclust.display.fits import TERM_NAMES
from bayesclust.display.plots import canvas, lettering
from bayesclust.errors import InputError, check_choice
from bayesclust.model import criteria

DECOMPOSED = {"gcc": "GCC", "bic": "BIC", "laplace": "−ln evidence (Laplace)"}
HATCHES = ("", "////", "....", "xxxx", "\\\\\\\\")


def profile(fit: Fit, by: str = "rho", *, ax: Axes | None = None) -> Axes:
    """Draw the search's criterion against "rho" or "n_features", for the best fit at each."""
    check_fit(fit)
    by_rho = check_choice("by", by, ["rho", "n_features"]) == "rho"
    if by_rho and fit.rho is None:
        raise InputError(f'The {fit.model} model has no ρ. Plot by="n_features".')
    fits: Mapping[Any, Fit] = fit.best_by_rho if by_rho else fit.best_by_size
    criterion = fit.settings.criterion if fit.settings else "gcc"
    criterion_name = criterion.upper()
    cost_factor = 0.0  # turns the structure cost, in nats, into the criterion's units
    if fit.settings and fit.settings.structure_cost:
        criterion_name += " + structure cost"
        cost_factor = criteria.CRITERIA[criterion](1, 1)[-1]
    scores = pd.Series(
        {
            setting: getattr(best, criterion) + cost_factor * best.structure_cost
            for setting, best in fits.items()
        }
    )
    ax = canvas.axes(ax)
    ax.plot(scores, "o-", color=canvas.BLUE, ms=4)
    if by_rho and fit.profile["dropped_early"].any():
        dropped = scores[fit.profile["dropped_early"]]
        label = "dropped early: only a bound"
        ax.plot(dropped, "o", label=label, ms=4, mfc="white", mec=canvas.BLUE)
        ax.legend(frameon=False, fontsize="small")
    ax.plot(scores.idxmin(), scores.min(), "o", ms=11, mfc="none", mec=canvas.RED, mew=1.5)
    ax.set_ylabel(f"{criterion_name}\n(lower is better)")
    if by_rho:
        ax.set(xlabel=canvas.AXIS_LABELS["rho"], xlim=(-0.04, 1.04))
    else:
        ax.set_xlabel("Number of features")
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        _zoom_on_the_lowest(ax, scores)
    canvas.tidy(ax)
    return ax


def _zoom_on_the_lowest(ax: Axes, scores: pd.Series) -> None:
    """The first few features gain so much that they would flatten the part that matters."""
    lowest = scores.nsmallest(len(scores) * 2 // 3 + 1)
    span = np.ptp(lowest)
    if len(scores) > 5 and span > 0:
        ax.set_ylim(lowest.min() - 0.1 * span, lowest.max() + 0.15 * span)
        ax.set_xlim(lowest.index.min() - 0.8, lowest.index.max() + 0.8)


def decomposition(table: pd.DataFrame, criterion: str = "gcc", *, ax: Axes | None = None) -> Axes:
    """Draw what each model of a `compare` table pays under "gcc", "bic" or "laplace".

    Each term is measured from its smallest value among the models. So a bar shows where its model
    pays more than it might, and the bars' lengths differ exactly as the scores do.
    """
    criterion = check_choice("criterion", criterion, DECOMPOSED)
    if not isinstance(table, pd.DataFrame) or f"{criterion}_fit" not in table:
        raise InputError("decomposition plots the table that compare returns.")
    terms = table.rename(columns={f"{criterion}_{term}": term for term in TERM_NAMES})
    terms = terms.filter(TERM_NAMES)
    if criterion == "laplace":
        terms = -terms  # so that lower is better, as for the others
    excess = (terms - terms.min()).fillna(0)
    rows = np.arange(len(table))
    ax = canvas.axes(ax, (5.8 + lettering.text_width(table.index), 1.6 + 0.35 * len(table)))
    ends = np.zeros(len(table))
    for term, colour, hatch in zip(excess, canvas.COLOURS, HATCHES, strict=False):
        if excess[term].max() > 1e-6 or term == "fit":
            style: dict[str, Any] = {"color": colour, "hatch": hatch, "edgecolor": "white", "lw": 0}
            ax.barh(rows, excess[term], 0.65, ends, label=TERM_NAMES[term], **style)
            ends += excess[term].to_numpy()
    # A band ties each name to its bar and its score, however short the bar is.
    for row in rows[::2]:
        ax.axhspan(row - 0.5, row + 0.5, color=canvas.FAINT, alpha=0.6, lw=0, zorder=0)
    totals = terms.sum(axis=1, skipna=False)
    total_labels = ["undefined" if np.isnan(total) else f"{total:.1f}" for total in totals]
    right_axis = ax.secondary_yaxis("right")
    lettering.label_ticks(right_axis.yaxis, total_labels)
    right_axis.set_ylabel("Whole score")
    right_axis.spines["right"].set_visible(False)
    lettering.label_ticks(ax.yaxis, table.index)
    ax.set(xlim=(0, 1.04 * ends.max() or 1), ylim=(len(table) - 0.5, -0.5))
    ax.set_xlabel(f"{DECOMPOSED[criterion]}: each term's excess (shorter is better)")
    canvas.legend_above(ax, borderaxespad=0.4)
    canvas.tidy(ax)
    return ax
