"""What the plots share: colours, the sizes of figures, and the order of the items."""

from typing import Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure, FigureBase
from scipy.cluster.hierarchy import leaves_list, linkage

from bayesclust.errors import InputError

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
BLUE = "#0072b2"
ORANGE = "#e69f00"
GREEN = "#009e73"
PURPLE = "#cc79a7"
RED = "#d55e00"
SKY = "#56b4e9"
COLOURS = (BLUE, ORANGE, GREEN, PURPLE, RED, SKY)
GREY = "#666666"
FAINT = "#e8e8e8"
MISSING = "#bbbbbb"
MOST_LABELLED = 200  # items; beyond this no label could be read
AXIS_LABELS = {
    "rho": "ρ (0: distinctive, 1: common features)",
    "asymmetry": "λ (0.5: symmetry, 1: only the first item counts)",
}
# In inches
PANEL = (5.6, 3.6)
COLUMN_WIDTH = 3.4
COLUMN_PANEL = (COLUMN_WIDTH, 2.5)
PAGE_WIDTH = 7.0
PAGE_HEIGHT = 9.0
LONGEST_LABEL = 1.6  # on a page
MOST_ORDERED = 300  # distinct rows; beyond this the optimal ordering is slow


class PrintedFigure(Figure):
    """A figure that is as wide as a journal's column or page, however much it has to show."""


def widest(fig: FigureBase | None) -> float:
    """The inches that a plot may take. On a screen, a figure grows to hold its labels."""
    return PAGE_WIDTH if isinstance(fig, PrintedFigure) else np.inf


def longest_label(fig: FigureBase | None) -> float:
    return LONGEST_LABEL if isinstance(fig, PrintedFigure) else np.inf


def figure(
    fig: FigureBase | None,
    width: float,
    height: float,
    layout: Literal["constrained", "compressed"] = "constrained",
) -> FigureBase:
    """A pyplot figure, or the given one. A whole Figure is given this size."""
    if fig is None:
        from matplotlib import pyplot

        fig = pyplot.figure()
    if not isinstance(fig, FigureBase):
        raise InputError("This plot has several panels, so fig must be a Figure or a SubFigure.")
    if isinstance(fig, PrintedFigure):
        width = COLUMN_WIDTH if width < COLUMN_WIDTH + 0.01 else PAGE_WIDTH
    if isinstance(fig, Figure):
        fig.set_size_inches(width, height)
        fig.set_layout_engine(layout)
    return fig


def axes(ax: Axes | None, size: tuple[float, float] = PANEL, fig: FigureBase | None = None) -> Axes:
    """The given Axes, or new ones on a figure of this size."""
    if ax is None:
        return figure(fig, *size).subplots()
    if not isinstance(ax, Axes):
        raise InputError(f"ax must be one Matplotlib Axes, not a {type(ax).__name__}.")
    return ax


def tidy(ax: Axes) -> None:
    ax.spines[["top", "right"]].set_visible(False)


def legend_above(ax: Axes, **spacing: float) -> None:
    ax.legend(
        loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False, fontsize="small", **spacing
    )


def item_order(members: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Put items with like features next to each other, the heavier features counting for more.

    Parameters
    ----------
    members : ndarray of bool, of shape (n_items, n_features)
    weights : ndarray of shape (n_features,)

    Returns
    -------
    ndarray of int, of shape (n_items,)
    """
    patterns, pattern_of_item = np.unique(members, axis=0, return_inverse=True)
    pattern_of_item = pattern_of_item.ravel()
    if len(patterns) < 3:
        return np.argsort(-pattern_of_item, stable=True)
    is_small = len(patterns) <= MOST_ORDERED
    tree = linkage(patterns * weights, "average", "cityblock", optimal_ordering=is_small)
    rank_of_pattern = leaves_list(tree).argsort()
    order = np.argsort(rank_of_pattern[pattern_of_item], stable=True)
    # Either direction is as good, so take the one with the heaviest feature near the top.
    rows_of_heaviest = np.flatnonzero(members[order, weights.argmax()])
    if rows_of_heaviest.mean() < len(order) / 2:
        return order
    return order[::-1]
