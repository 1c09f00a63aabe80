"""Item × feature maps, with a figure for each feature above."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.figure import FigureBase

from bayesclust.analysis.fit import Fit, check_fit
from bayesclust.analysis.result import Analysis
from bayesclust.analysis.stability import Stability
from bayesclust.analysis.structure_posterior import StructurePosterior
from bayesclust.display.analyses import well_supported
from bayesclust.display.blocks import PROBABILITY
from bayesclust.display.fits import DOUBTFUL
from bayesclust.display.plots import canvas
from bayesclust.errors import InputError, check_count

UPPER_HEIGHT = 1.7  # inches


def _draw_map(
    fig: FigureBase | None,
    members: np.ndarray,
    weights: np.ndarray,
    labels: Sequence[str],
    names: Sequence[str],
    colours: Sequence[str],
) -> np.ndarray:
    """Draw the map, and return an empty panel above it and the map's own."""
    n_items, n_features = members.shape
    order = canvas.item_order(members > 0.5, weights)
    row, points = (0.24, 10) if n_items <= 40 else (0.125, 7.5)
    column = float(np.clip(7.5 / max(n_features, 1), 0.16, 0.55))
    name_points = 10 if column > 0.2 else 8
    name_width = canvas.text_width(names, name_points)
    upright = name_width < 1.15 * column
    height = row * n_items if n_items <= canvas.MOST_LABELLED else 8
    panels = canvas.figure(
        fig,
        max(column * n_features, 4.2) + canvas.text_width(labels, points) + 0.9,
        height + UPPER_HEIGHT + (0.2 if upright else name_width) + 0.7,
    ).subplots(2, sharex=True, height_ratios=[UPPER_HEIGHT, height])
    upper, lower = panels

    shares, empty = members[order, :, None], np.array(to_rgba(canvas.FAINT))
    cells = shares * np.array([*map(to_rgba, colours)] or 0) + (1.0 - shares) * empty
    if n_features:
        lower.imshow(cells, aspect="auto", interpolation="nearest")
    else:
        lower.set_ylim(n_items - 0.5, -0.5)
        lower.text(0.5, 0.5, "No features", ha="center", transform=lower.transAxes)
    lower.vlines(np.arange(1, n_features) - 0.5, -0.5, n_items - 0.5, "white", lw=column * 8)
    if n_items <= canvas.MOST_LABELLED:
        lower.hlines(np.arange(1, n_items) - 0.5, -0.5, n_features - 0.5, "white", lw=row * 5)
    canvas.label_ticks(lower.yaxis, np.array(labels, dtype=object)[order], fontsize=points)
    lower.xaxis.tick_top()
    canvas.label_ticks(lower.xaxis, names, fontsize=name_points, rotation=0 if upright else 90)
    lower.spines[:].set_visible(False)
    lower.set_xlim(-0.5, max(n_features, 1) - 0.5)
    upper.tick_params(bottom=False, labelbottom=False)
    upper.grid(axis="y", color=canvas.FAINT)
    upper.set_axisbelow(True)
    canvas.tidy(upper)
    return panels


def _legend_above(ax: Axes) -> None:
    canvas.legend_above(ax, borderaxespad=0, columnspacing=1, handletextpad=0.4)


def features(fit: Fit, posterior: Any = None, *, fig: FigureBase | None = None) -> np.ndarray:
    """Draw which items have which features, with each feature's weight above.

    Parameters
    ----------
    fit : Fit
        Doubtful features (see `Fit.summary`) are paler, and marked with "?".
    posterior : ArviZ data, optional
        The result of ``sample(fit)``, for each weight's 95% interval.
    fig : Figure or SubFigure, optional

    Returns
    -------
    ndarray of Axes
        The weights and the map.
    """
    check_fit(fit)
    table, at = fit.summary(posterior, prob=PROBABILITY), np.arange(fit.n_features)
    names = [f"{name}{DOUBTFUL * mark}" for name, mark in table["doubtful"].items()]
    if fit.kinds:
        names = [f"{name} ({kind[0]})" for name, kind in zip(names, fit.kinds, strict=True)]
    colours = [canvas.SKY if mark else canvas.BLUE for mark in table["doubtful"]]
    panels = _draw_map(
        fig, fit.solution.members, fit.weights.to_numpy(), fit.data.labels, names, colours
    )
    upper = panels[0]
    if fit.kinds:
        panels[1].set_xlabel(
            ", ".join(f"({kind[0]}) {kind}" for kind in fit.solution.rule.kind_names)
        )
    if posterior is None:
        upper.bar(at, table["weight"], 0.6, color=colours)
    elif fit.n_features:
        if "bootstrap_lower" in table:
            low, high = table["bootstrap_lower"], table["bootstrap_upper"]
            label = "resampling participants"
            upper.bar(at, high - low, 0.5, low, color=canvas.ORANGE, alpha=0.55, label=label)
        spread = table[["lower", "upper"]].sub(table["mean"], axis=0).abs().T
        label = f"mean, {PROBABILITY:.0%} interval"
        upper.errorbar(at, table["mean"], spread, fmt="o", color="black", ms=3.5, label=label)
        _legend_above(upper)
    upper.use_sticky_edges = False
    upper.set_ylabel("Weight" + " (log odds)" * fit.of_choices)
    upper.set_ylim(bottom=0)
    return panels


def support(result: Analysis | Stability, *, fig: FigureBase | None = None) -> np.ndarray:
    """Draw the well-supported features, each item as dark as its membership is sure.

    Parameters
    ----------
    result : the result of `analyse` or of `stability`
    fig : Figure or SubFigure, optional

    Returns
    -------
    ndarray of Axes
        The support and the map.
    """
    if not isinstance(stability := getattr(result, "stability", result), Stability):
        raise InputError("support plots the result of stability, or of a finished analyse.")
    table = well_supported(result.summary())
    shares, colours = stability.memberships()[table.index], [canvas.BLUE] * len(table)
    names = [
        f"{name} “{piles[0]}”" if (piles := row.get("pile_names")) else str(name)
        for name, row in table.iterrows()
    ]
    weights, labels = table["weight"].to_numpy(), stability.fit.data.labels
    panels = _draw_map(fig, shares.to_numpy(), weights, labels, names, colours)
    panels[0].bar(np.arange(len(table)), table["support"], 0.6, color=canvas.BLUE)
    panels[0].set(ylabel="Support", ylim=(0, 1.04))
    return panels


def probabilities(
    posterior: StructurePosterior, *, top: int = 12, fig: FigureBase | None = None
) -> np.ndarray:
    """Draw the most probable features, with each one's probability above.

    Parameters
    ----------
    posterior : StructurePosterior
        The result of `sample_structures`. Features are numbered by their rank in its summary.
    top : int, default 12
    fig : Figure or SubFigure, optional

    Returns
    -------
    ndarray of Axes
        The probabilities and the map.
    """
    if not isinstance(posterior, StructurePosterior):
        raise InputError("probabilities plots the result of sample_structures.")
    table = posterior.summary(min_probability=0.01).head(check_count("top", top))
    labels, at = posterior.data.labels, np.arange(len(table))
    members = np.array([[label in items for items in table["items"]] for label in labels], bool)
    importance = (table["probability"] * table["weight"]).to_numpy()
    panels = _draw_map(fig, members, importance, labels, [*table.index], [canvas.BLUE] * len(table))
    upper = panels[0]
    upper.bar(at, table["probability"], 0.6, color=canvas.BLUE, label="this feature", zorder=2)
    if posterior.rho != 0:
        outline = {"fill": False, "edgecolor": canvas.GREY, "label": "it or its complement"}
        upper.bar(at, table["either_side"], 0.6, **outline)
        _legend_above(upper)
    upper.set(ylabel="Probability", ylim=(0, 1.04))
    if not posterior.converged:
        upper.set_title("NOT CONVERGED", loc="left", color=canvas.RED, weight="bold", pad=22)
    return panels
