"""What the plots share: colours, figures, literal labels and the order of the items."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure, FigureBase
from matplotlib.text import Text
from scipy.cluster.hierarchy import leaves_list, linkage

from bayesclust.display.blocks import printable
from bayesclust.errors import InputError

# Okabe and Ito's colours, which readers with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, PURPLE, RED, SKY = COLOURS = (
    "#0072b2",
    "#e69f00",
    "#009e73",
    "#cc79a7",
    "#d55e00",
    "#56b4e9",
)
GREY, FAINT = "#666666", "#e8e8e8"
LITERAL: dict[str, Any] = {"parse_math": False, "usetex": False}
MOST_LABELLED = 200  # items; beyond this no label could be read
AXIS_LABELS = {
    "rho": "ρ (0: distinctive features, 1: common features)",
    "asymmetry": "λ (0.5: symmetry; above it, the first item's features count more)",
}
PANEL = (5.6, 3.6)  # inches


def figure(
    fig: FigureBase | None, width: float, height: float, layout: Any = "constrained"
) -> FigureBase:
    """A pyplot figure, or the given one. A whole Figure is given this size."""
    if fig is None:
        from matplotlib import pyplot

        fig = pyplot.figure()
    if not isinstance(fig, FigureBase):
        raise InputError("This plot has several panels, so fig must be a Figure or a SubFigure.")
    if isinstance(fig, Figure):
        fig.set_size_inches(width, height)
        fig.set_layout_engine(layout)
    return fig


def axes(ax: Axes | None, size: tuple[float, float] = PANEL, fig: FigureBase | None = None) -> Axes:
    """The given Axes, or new ones on a figure of this size."""
    if ax is not None and not isinstance(ax, Axes):
        raise InputError(f"ax must be one Matplotlib Axes, not a {type(ax).__name__}.")
    return figure(fig, *size).subplots() if ax is None else ax


def tidy(ax: Axes) -> None:
    ax.spines[["top", "right"]].set_visible(False)


def legend_above(ax: Axes, **spacing: float) -> None:
    ax.legend(
        loc="lower left", bbox_to_anchor=(0, 1), ncols=2, frameon=False, fontsize=9, **spacing
    )


def label_ticks(axis: Axis, labels: Iterable[object], **style: Any) -> None:
    texts = [printable(str(label)) for label in labels]
    if len(texts) > MOST_LABELLED:
        axis.set_ticks([])
    else:
        axis.set_ticks(range(len(texts)), texts, **LITERAL, **style)
        axis.set_tick_params(length=0)


def literal(texts: Iterable[Text]) -> None:
    for text in texts:
        text.set(text=printable(text.get_text()), **LITERAL)


def text_width(labels: Iterable[object], points: float) -> float:
    """Roughly how many inches the longest label takes."""
    return max((len(printable(str(label))) for label in labels), default=0) * points / 72 * 0.62


def item_order(members: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Put items with like features next to each other, the heavier features counting for more."""
    kinds, kind_of = np.unique(members, axis=0, return_inverse=True)
    if len(kinds) < 3:
        return np.argsort(-kind_of.ravel(), stable=True)
    tree = linkage(kinds * weights, "average", "cityblock", optimal_ordering=len(kinds) <= 300)
    order = np.argsort(leaves_list(tree).argsort()[kind_of.ravel()], stable=True)
    heaviest = members[order, weights.argmax()]
    return order if np.flatnonzero(heaviest).mean() < len(order) / 2 else order[::-1]
