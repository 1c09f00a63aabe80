"""Item × feature maps, with a figure for each feature above."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import LinearSegmentedColormap, to_rgba
from matplotlib.figure import FigureBase

from bayesclust.analysis.fit import Fit, check_fit
from bayesclust.analysis.result import Analysis
from bayesclust.analysis.stability import Stability
from bayesclust.analysis.structure_posterior import StructurePosterior
from bayesclust.display.blocks import PROBABILITY
from bayesclust.display.choices import is_of_choices
from bayesclust.display.fits import marked_names
from bayesclust.display.listing import has_many_items, is_tentative, marked_by_support
from bayesclust.display.plots import canvas, lettering
from bayesclust.display.plots.overview import overview
from bayesclust.errors import InputError, check_count
from bayesclust.recurrence.tuning import TUNING
from bayesclust.results import InferenceData

TENTATIVE_SHADE = 0.6
# In inches
UPPER_HEIGHT = 1.1
NARROWEST_CELL = 0.085  # whose label can be read
MARGINS = 0.9


def _n_columns(fig: FigureBase | None, labels: Sequence[str]) -> int | None:
    """How many features fit across a printed page."""
    if canvas.widest(fig) == np.inf:
        return None
    label_width = min(lettering.text_width(labels, "small"), canvas.LONGEST_LABEL)
    return int((canvas.PAGE_WIDTH - label_width - MARGINS) / NARROWEST_CELL)


def _map_width(fig: FigureBase | None, n_features: int, beside: float) -> float:
    if canvas.widest(fig) == np.inf:
        return max(float(np.clip(0.45 * n_features, 2.6, 7)), 0.16 * n_features)
    in_a_column = canvas.COLUMN_WIDTH - beside
    if in_a_column >= 0.2 * n_features:
        return in_a_column
    return canvas.PAGE_WIDTH - beside


def _draw_map(
    fig: FigureBase | None,
    members: np.ndarray,
    order: np.ndarray,
    labels: Sequence[str],
    names: Sequence[str],
    colours: Sequence[str],
) -> np.ndarray:
    """Draw the map, and return an empty panel above it and the map's own.

    `members` has shape (n_items, n_features), and holds booleans or shares from 0 to 1. `order`
    lists the items from the top down.
    """
    n_items, n_features = members.shape
    is_labelled = n_items <= canvas.MOST_LABELLED
    row_height = float(np.clip(6 / n_items, NARROWEST_CELL, 0.2))
    label_size = lettering.size_within(row_height)
    labels = [labels[item] for item in order] if is_labelled else []
    labels = lettering.shortened(labels, canvas.longest_label(fig), label_size)
    beside = lettering.text_width(labels, label_size) + MARGINS
    width = _map_width(fig, n_features, beside)
    column_width = width / max(n_features, 1)
    name_size = lettering.size_within(column_width)
    names = lettering.shortened(names, canvas.longest_label(fig), name_size)
    name_width = lettering.text_width(names, name_size)
    names_fit = name_width < 0.8 * column_width
    name_height = 0.2 if names_fit else name_width
    map_height = row_height * n_items if is_labelled else 5
    fig = canvas.figure(fig, width + beside, map_height + UPPER_HEIGHT + name_height + 0.5)
    panels = fig.subplots(2, sharex=True, height_ratios=[UPPER_HEIGHT, map_height])
    upper, lower = panels

    if n_features:
        shares = members[order, :, None]
        filled = np.array([to_rgba(colour) for colour in colours])
        empty = np.array(to_rgba(canvas.FAINT))
        cells = shares * filled + (1.0 - shares) * empty
        lower.imshow(cells, aspect="auto", interpolation="nearest")
    else:
        lower.set_ylim(n_items - 0.5, -0.5)
        lower.text(0.5, 0.5, "No features", ha="center", transform=lower.transAxes)
    column_edges = np.arange(1, n_features) - 0.5
    lower.vlines(column_edges, -0.5, n_items - 0.5, "white", lw=column_width * 8)
    if is_labelled:
        row_edges = np.arange(1, n_items) - 0.5
        lower.hlines(row_edges, -0.5, n_features - 0.5, "white", lw=row_height * 5)
    else:
        lower.set_ylabel(f"The {n_items:,} items")
    lettering.label_ticks(lower.yaxis, labels, label_size)
    lower.xaxis.tick_top()
    lettering.label_ticks(lower.xaxis, names, name_size, rotation=0 if names_fit else 90)
    lower.spines[:].set_visible(False)
    lower.set_xlim(-0.5, max(n_features, 1) - 0.5)
    upper.tick_params(bottom=False, labelbottom=False)
    upper.grid(axis="y", color=canvas.FAINT)
    upper.set_axisbelow(True)
    canvas.tidy(upper)
    return panels


def _say_if_cut(ax: Axes, n_drawn: int, n_features: int) -> None:
    if n_drawn < n_features:
        ax.set_title(f"The first {n_drawn} of {n_features} features", loc="right", size="medium")


def _colours(is_unsure: pd.Series, paler: str) -> list[str]:
    return [paler if unsure else canvas.BLUE for unsure in is_unsure]


def _legend_above(ax: Axes) -> None:
    canvas.legend_above(ax, borderaxespad=0, columnspacing=1, handletextpad=0.4)


def features(
    fit: Fit, posterior: InferenceData | None = None, *, fig: FigureBase | None = None
) -> np.ndarray:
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
    summary = fit.summary(posterior, prob=PROBABILITY)
    summary = summary.iloc[: _n_columns(fig, fit.data.labels)]
    names = marked_names(summary)
    if fit.kinds:
        names = [f"{name} ({kind[0]})" for name, kind in zip(names, summary["kind"], strict=True)]
    colours = _colours(summary["doubtful"], canvas.SKY)
    members = fit.features[summary.index].to_numpy()
    order = canvas.item_order(fit.features.to_numpy(), fit.weights.to_numpy())
    panels = _draw_map(fig, members, order, fit.data.labels, names, colours)
    upper, lower = panels
    if fit.kinds:
        lower.set_xlabel(", ".join(f"({kind[0]}) {kind}" for kind in fit.solution.rule.kind_names))
    if posterior is None:
        upper.bar(np.arange(len(summary)), summary["weight"], 0.6, color=colours)
    elif fit.n_features:
        _draw_intervals(upper, summary)
    upper.use_sticky_edges = False
    upper.set_ylabel("Weight (log odds)" if is_of_choices(fit) else "Weight")
    upper.set_ylim(bottom=0)
    _say_if_cut(upper, len(summary), fit.n_features)
    return panels


def _draw_intervals(ax: Axes, summary: pd.DataFrame) -> None:
    positions = np.arange(len(summary))
    errors = summary[["lower", "upper"]].sub(summary["mean"], axis=0).abs().T
    label = f"mean, {PROBABILITY:.0%} interval"
    ax.errorbar(positions, summary["mean"], errors, fmt="o", color="black", ms=3.5, label=label)
    _legend_above(ax)


def support(result: Analysis | Stability, *, fig: FigureBase | None = None) -> np.ndarray:
    """Draw the features under their support, each item as dark as its membership is sure.

    Tentative features are grey, and marked with "?". With over 150 items, a map could not be read,
    so it draws the `overview`.

    Parameters
    ----------
    result : the result of `analyse` or of `stability`
    fig : Figure or SubFigure, optional

    Returns
    -------
    ndarray of Axes
        The support and the members.
    """
    stability = result.stability if isinstance(result, Analysis) else result
    if not isinstance(stability, Stability):
        raise InputError("support plots the result of stability, or of a finished analyse.")
    fit = stability.fit
    if has_many_items(fit):
        whole = result if isinstance(result, Analysis) else Analysis(fit, stability=stability)
        members_panel, _, support_panel = overview(whole, fig=fig)
        return np.array([support_panel, members_panel])
    summary = result.summary().iloc[: _n_columns(fig, fit.data.labels)]
    names = marked_by_support(summary)
    for position, pile_names in enumerate(summary.get("pile_names", ())):
        if pile_names:
            names[position] += f" “{pile_names[0]}”"
    # Where a tentative feature has no near match, its best one says little about its members.
    supports = summary["support"].to_numpy()
    tentative = fit.features[summary.index].to_numpy() * TENTATIVE_SHADE
    shares = np.where(is_tentative(summary), tentative, stability.memberships()[summary.index])
    colours = _colours(is_tentative(summary), canvas.GREY)
    order = canvas.item_order(fit.features.to_numpy(), fit.weights.to_numpy())
    panels = _draw_map(fig, shares, order, fit.data.labels, names, colours)
    upper, lower = panels
    bar_colours = _colours(is_tentative(summary), canvas.MISSING)
    upper.bar(np.arange(len(summary)), supports, 0.6, color=bar_colours)
    upper.axhline(TUNING.well_supported, color="black", linestyle=":", linewidth=1)
    upper.set(ylabel="Support", ylim=(0, 1.04))
    _say_if_cut(upper, len(summary), fit.n_features)
    if not is_tentative(summary).all():
        _add_colour_bar(lower)
    return panels


def _add_colour_bar(ax: Axes) -> None:
    shades = LinearSegmentedColormap.from_list("shares", [canvas.FAINT, canvas.BLUE])
    width = ax.figure.bbox.width / ax.figure.dpi
    height = ax.figure.bbox.height / ax.figure.dpi
    bar_ax = ax.inset_axes((1 + 0.15 / width, 0, 0.17 / width, min(3.5 / height, 1)))
    label = "Share of resamples\nwith the item as a member"
    ax.figure.colorbar(ScalarMappable(cmap=shades), cax=bar_ax, ticks=[0, 0.5, 1])
    bar_ax.set_ylabel(label, size="small")
    bar_ax.tick_params(labelsize="small")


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
    summary = posterior.summary(min_probability=0.01).head(check_count("top", top))
    labels = posterior.data.labels
    members = np.array([[label in items for items in summary["items"]] for label in labels], bool)
    importance = (summary["probability"] * summary["weight"]).to_numpy()
    colours = [canvas.BLUE] * len(summary)
    order = canvas.item_order(members, importance)
    panels = _draw_map(fig, members, order, labels, list(summary.index), colours)
    upper = panels[0]
    positions = np.arange(len(summary))
    label = "this feature"
    upper.bar(positions, summary["probability"], 0.6, color=canvas.BLUE, label=label, zorder=2)
    if posterior.rho != 0:
        outline = {"fill": False, "edgecolor": canvas.GREY, "label": "it or its complement"}
        upper.bar(positions, summary["either_side"], 0.6, **outline)
        _legend_above(upper)
    upper.set(ylabel="Probability", ylim=(0, 1.04))
    if not posterior.converged:
        upper.set_title("NOT CONVERGED", loc="left", color=canvas.RED, weight="bold", pad=22)
    return panels
