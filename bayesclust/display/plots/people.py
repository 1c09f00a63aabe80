"""Individuals' weights, their groups' differences, and their agreement."""

from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase

from bayesclust.analysis.draws import check_posterior
from bayesclust.analysis.fit import Fit, check_fit
from bayesclust.analysis.groups import compare_groups
from bayesclust.analysis.reliability import Reliability
from bayesclust.display.blocks import PROBABILITY
from bayesclust.display.plots import canvas
from bayesclust.errors import InputError

MOST_DIFFERENCES = 60


def _in_order(weights: pd.DataFrame, groups: dict[str, str]) -> pd.DataFrame:
    """Group by group, and within each along the main line on which people differ."""
    centred = (weights - weights.mean()).fillna(0).to_numpy()
    along = np.linalg.svd(centred, full_matrices=False)[0][:, 0]
    group = pd.factorize(weights.index.map(lambda name: groups.get(name, "")))[0]
    return weights.iloc[np.lexsort([along, group])]


def people(fit: Fit, posterior: Any = None, *, ax: Axes | None = None) -> Axes:
    """Draw each participant's weight on each feature, with like people next to each other.

    Parameters
    ----------
    fit : Fit
        By participant or group. Alone, it gives their least-squares weights.
    posterior : ArviZ data, optional
        The result of ``sample(fit)``, for each participant's partly pooled weights.
    ax : Axes, optional
    """
    return draw_people(fit, posterior, None, ax)


def draw_people(fit: Fit, posterior: Any, fig: FigureBase | None, ax: Axes | None = None) -> Axes:
    check_fit(fit)
    if (weights := fit.individual_weights) is None or not fit.n_features:
        raise InputError('people plots a fit that has features, with by="participant" or "group".')
    label = "Best-fitting weight" if fit.of_choices else "Least-squares weight"
    groups = fit.data.groups if fit.by == "participant" else {}
    if posterior is not None:
        check_posterior(fit, posterior)
        weights = posterior.posterior["participant_weight"].mean(["chain", "draw"]).to_pandas()
        weights.columns, label, groups = fit.names, "Posterior mean weight", fit.data.groups
    groups = groups if len(set(groups.values())) < len(weights) else {}
    weights = _in_order(weights, groups)
    row, points = (0.22, 9) if len(weights) <= 40 else (0.11, 6.5)
    margins = canvas.text_width(weights.index, points) + canvas.text_width(groups.values(), 10)
    width = max(0.4 * fit.n_features, 3) + margins + 1
    name_width = canvas.text_width(fit.names, 10)
    ax = canvas.axes(ax, (width, min(row * len(weights), 14) + name_width + 1.5), fig)
    colours = colormaps["Blues"].with_extremes(bad="#bbbbbb")
    limits: Any = {"vmin": 0, "vmax": max(weights.max(axis=None), 1e-9)}
    image = ax.imshow(weights, colours, aspect="auto", interpolation="nearest", **limits)
    ax.xaxis.tick_top()
    canvas.label_ticks(ax.xaxis, fit.names, rotation=0 if name_width < 0.45 else 90)
    canvas.label_ticks(ax.yaxis, weights.index if len(weights) <= 130 else [], fontsize=points)
    if groups:
        sizes = weights.index.map(groups).value_counts(sort=False)
        ends = sizes.cumsum().to_numpy() - 0.5
        ax.hlines(ends[:-1], -0.5, fit.n_features - 0.5, canvas.RED, lw=1.5)
        beside = ax.secondary_yaxis("right")
        beside.set_ticks(ends - sizes.to_numpy() / 2, sizes.index)
        beside.tick_params(length=0)
        canvas.literal(beside.get_yticklabels())
    ax.figure.colorbar(image, ax=ax, location="bottom", label=label, pad=0.02, aspect=25)
    return ax


def groups(fit: Fit, posterior: Any, *, ax: Axes | None = None) -> Axes:
    """Draw the table of `compare_groups`: each difference, with its 95% interval.

    Of more than 60 differences, it draws the 60 clearest.
    """
    return draw_groups(fit, posterior, None, ax)


def draw_groups(fit: Fit, posterior: Any, fig: FigureBase | None, ax: Axes | None = None) -> Axes:
    table, title = compare_groups(fit, posterior, prob=PROBABILITY).reset_index(), ""
    if len(table) > MOST_DIFFERENCES:
        title = f"The {MOST_DIFFERENCES} clearest of {len(table)}"
        clarity = table["mean"].abs() / table["sd"]
        table = table.loc[clarity.nlargest(MOST_DIFFERENCES).index].sort_index()
    pairs = (table["first"] + " − " + table["second"]).astype(str)
    is_one = pairs.nunique() == 1
    labels = table["feature"] if is_one else table["feature"].astype(str) + ": " + pairs
    ax = canvas.axes(ax, (4.8 + canvas.text_width(labels, 10), 0.24 * len(table) + 1.4), fig)
    is_clear, at = (table["lower"] > 0) | (table["upper"] < 0), np.arange(len(table))
    for chosen, face, name in (is_clear, canvas.BLUE, "excludes"), (~is_clear, "white", "holds"):
        if len(own := table[chosen]):
            ax.hlines(at[chosen], own["lower"], own["upper"], canvas.BLUE)
            label = f"{PROBABILITY:.0%} interval {name} zero"
            ax.plot(own["mean"], at[chosen], "o", color=canvas.BLUE, mfc=face, label=label)
            canvas.legend_above(ax)
    ax.axvline(0, color=canvas.GREY, lw=0.8)
    canvas.label_ticks(ax.yaxis, labels)
    ax.set_ylim(max(len(table), 1) - 0.4, -0.6)
    which = f" ({pairs.iloc[0]})" if is_one else ""
    canvas.literal([ax.set_xlabel(f"Difference in weight{which}"), ax.set_title(title, pad=24)])
    canvas.tidy(ax)
    return ax


def agreement(check: Reliability, *, ax: Axes | None = None) -> Axes:
    """Draw each participant's agreement with the others, and name those who are flagged."""
    if not isinstance(check, Reliability):
        raise InputError("agreement plots the result of reliability.")
    table = check.participants.sort_values("agreement", na_position="first")
    table = table.assign(rank=np.arange(1, len(table) + 1), agreement=table["agreement"].fillna(0))
    ax, flagged = canvas.axes(ax), table[table["flagged"]]
    groups = table.get("group", pd.Series("", table.index))
    styles = zip(cycle(canvas.COLOURS), cycle("os^Dv"))
    for (name, own), (colour, marker) in zip(table.groupby(groups), styles, strict=False):
        ax.plot(own["rank"], own["agreement"], marker, color=colour, ms=4, label=f" {name}")
    if 1 < groups.nunique() <= len(canvas.COLOURS):
        canvas.literal(ax.legend(frameon=False, loc="upper left").get_texts())
    ax.plot(flagged["rank"], flagged["agreement"], "o", ms=9, mfc="none", mec=canvas.RED)
    for at, (name, row) in enumerate(flagged.head(8).iterrows()):
        place = row["rank"], row["agreement"]
        line = {"arrowstyle": "-", "color": canvas.GREY, "lw": 0.5}
        text = f"{name}: {row['flag']}"
        beside: Any = {"xytext": (0.55, 0.04 + 0.055 * at), "textcoords": "axes fraction"}
        beside["bbox"] = {"facecolor": "white", "edgecolor": "none", "pad": 1}
        canvas.literal([ax.annotate(text, place, fontsize=9, arrowprops=line, **beside)])
    ax.axhline(0, color=canvas.GREY, lw=0.8)
    ax.set(xlabel="Participants, in order", ylabel="Correlation with the others' mean", xticks=[])
    ax.set_ylim(top=1.03)
    canvas.tidy(ax)
    return ax
