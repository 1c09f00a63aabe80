"""The features, drawn on a map of the items."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.patches import Polygon
from scipy.spatial import ConvexHull
from scipy.spatial.distance import cdist

from bayesclust.analysis.result import Analysis
from bayesclust.display.listing import is_tentative, marked_by_support
from bayesclust.display.plots import canvas, lettering
from bayesclust.errors import InputError, check_count
from bayesclust.recurrence.geometry import coordinates
from bayesclust.recurrence.rivals import adequate_space

SIZE = 7.0, 5.4  # inches
MOST_LABELLED = 60  # items: more labels would cover each other
LABEL_OFFSET = np.array([0.05, 0.015])  # of the map's width, to the middle of an item's label
PADDING = 0.035, 0.085  # of the map's width, around the last feature drawn and the first


def space(result: Analysis, *, top: int = 12, ax: Axes | None = None) -> Axes:
    """Draw the items on a map by non-metric MDS, with an outline around each feature's members.

    Parameters
    ----------
    result : the result of `analyse`
        Tentative features have dashed outlines and no fill. An outline may also enclose items that
        are not members. If it takes three dimensions to match the features, the map shows the
        widest two.
    top : int, default 12
        Only so many features are drawn, in the fit's order.
    ax : Axes, optional
    """
    if not isinstance(result, Analysis):
        raise InputError("space plots the result of analyse.")
    summary = result.summary().head(check_count("top", top))
    data = result.fit.data
    n_dimensions = 2
    if result.rivals is not None:
        n_dimensions = adequate_space(result.rivals) or 2
    points = coordinates(data.pairs, n_dimensions)
    points = points @ np.linalg.svd(points, full_matrices=False).Vh[:2].T
    ax = canvas.axes(ax, SIZE)

    features = result.fit.features
    taken = np.vstack([points, points + np.ptp(points) * LABEL_OFFSET])
    paddings = np.ptp(points) * np.linspace(*PADDING, len(summary))[::-1]
    names = lettering.shortened(marked_by_support(summary), canvas.longest_label(ax.figure))
    for position, (name, is_unsure) in enumerate(is_tentative(summary).items()):
        colour = canvas.COLOURS[position % len(canvas.COLOURS)]
        outline = Polygon(
            _outline(points[features[name].to_numpy()], paddings[position]),
            facecolor="none" if is_unsure else to_rgba(colour, 0.12),
            edgecolor=colour,
            linestyle="--" if is_unsure else "-",
            linewidth=1 if is_unsure else 1.5,
            label=f"{names[position]} ({summary['support'][name]:.2f})",
        )
        ax.add_patch(outline)
        # Colours repeat, so each outline also carries its name, where it is least crowded.
        corners = outline.get_xy()
        tip = corners[cdist(corners, taken).min(axis=1).argmax()]
        taken = np.vstack([taken, tip])
        style: dict[str, Any] = {"color": colour, "fontsize": 8, "ha": "center", "va": "center"}
        box = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}
        ax.text(tip[0], tip[1], names[position], bbox=box, **style)

    ax.scatter(points[:, 0], points[:, 1], s=12, color="black", zorder=3)
    if data.n_items <= MOST_LABELLED:
        labels = lettering.shortened(data.labels, canvas.longest_label(ax.figure), "small")
        for label, point in zip(labels, points, strict=True):
            offset: dict[str, Any] = {"xytext": (3, 3), "textcoords": "offset points"}
            ax.annotate(label, point, fontsize="small", **offset)
    lettering.as_typed(ax.texts)
    if len(summary):
        title = "Feature (support)"
        legend = ax.legend(title=title, loc="upper left", bbox_to_anchor=(1, 1), frameon=False)
        lettering.as_typed(legend.get_texts())
    ax.set_aspect("equal", adjustable="datalim")
    ax.set_axis_off()
    return ax


def _outline(points: np.ndarray, padding: float) -> np.ndarray:
    """The corners of the smallest convex shape that holds a disc around each point."""
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    disc = padding * np.column_stack([np.cos(angles), np.sin(angles)])
    rims = (points[:, None] + disc).reshape(-1, 2)
    return rims[ConvexHull(rims).vertices]
