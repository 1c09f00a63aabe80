"""The data beside what a fit makes of them."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase

from bayesclust.analysis.fit import Fit, check_fit, check_pooled
from bayesclust.display.blocks import PROBABILITY
from bayesclust.display.plots import canvas
from bayesclust.errors import check_choice
from bayesclust.posterior.sampling.predictive import replicate
from bayesclust.randomness import RandomSeed, resolve_seed

MATRICES = {"observed": "Observed", "fitted": "Fitted", "residual": "Observed − fitted"}
SIDE_BY_SIDE = 24  # items; larger matrices are stacked, to leave room for their labels
N_CURVES = 60


def _geometry(fit: Fit) -> tuple[float, float, float]:
    """A matrix's side, its labels' size in points, and their length. Lengths are in inches."""
    n_items, titles = fit.data.n_items, 0.25 * fit.data.is_ordered
    if n_items > canvas.MOST_LABELLED:
        return 6, 0, titles
    row, points = (0.18, 9) if n_items <= 40 else (0.085, 5.5)
    return max(row * n_items, 2.4), points, canvas.text_width(fit.data.labels, points) + titles


def matrix(fit: Fit, which: str = "observed", *, ax: Axes | None = None) -> Axes:
    """Draw the "observed", "fitted" or "residual" similarities, on the unit scale.

    For choices they are each pair's share of wins.
    Items are in the order of `features`. Missing pairs and the diagonal are grey.
    """
    check_fit(fit)
    which, (side, points, margin) = check_choice("which", which, MATRICES), _geometry(fit)
    ax = canvas.axes(ax, (side + margin + 1.2, side + margin + 0.6))
    observed, fitted = fit.data.values, fit.solution.fitted_values()
    if which == "residual":
        values, colours = observed - fitted, colormaps["RdBu_r"]
        high = max(np.nanmax(np.abs(values)), 1e-9)
        low = -high
    else:
        values, colours = observed if which == "observed" else fitted, colormaps["viridis"]
        low, high = np.nanmin([observed, fitted]), np.nanmax([observed, fitted])
    order = canvas.item_order(fit.solution.members, fit.weights.to_numpy())
    colours = colours.with_extremes(bad="#bbbbbb")
    image = ax.imshow(values[np.ix_(order, order)], colours, vmin=low, vmax=high)
    labels = np.array(fit.data.labels, dtype=object)[order]
    canvas.label_ticks(ax.xaxis, labels, fontsize=points, rotation=90)
    canvas.label_ticks(ax.yaxis, labels, fontsize=points)
    ax.set_title(MATRICES[which] + " share of wins" * (fit.of_choices and which != "residual"))
    if fit.data.is_ordered:
        ax.set(ylabel="First item", xlabel="Second item")
    bar = ax.inset_axes((1 + 0.1 / side, 0, 0.13 / side, 1))
    ax.figure.colorbar(image, cax=bar).ax.tick_params(labelsize=9)
    return ax


def matrices(fit: Fit, *, fig: FigureBase | None = None) -> np.ndarray:
    """Draw the observed, fitted and residual matrices, and return their three Axes."""
    check_fit(fit)
    side, _, margin = _geometry(fit)
    if in_a_row := fit.data.n_items <= SIDE_BY_SIDE:
        grid, size = (1, 3), (3 * (side + 0.85) + margin, side + margin + 0.6)
    else:
        grid, size = (3, 1), (side + margin + 1.2, 3 * (side + margin + 0.6))
    panels = canvas.figure(fig, *size, "compressed").subplots(*grid)  # for a fixed aspect
    for ax, which in zip(panels, MATRICES, strict=True):
        matrix(fit, which, ax=ax)
        if in_a_row and ax is not panels[0]:
            ax.tick_params(labelleft=False)
            ax.set_ylabel("")
    return panels


def predictive_check(
    fit: Fit, posterior: Any, *, random_seed: RandomSeed = 0, fig: FigureBase | None = None
) -> np.ndarray:
    """Set the data beside data drawn from the posterior.

    The left panel compares their distributions. The right one shows each pair's residual, and
    marks the pairs outside their 95% predictive interval: about 5% are, if σ is right. Above 5,000
    pairs, a random 5,000 are shown.

    Returns
    -------
    ndarray of two Axes
    """
    check_pooled(fit, "The predictive check")
    observed, copies = replicate(fit, posterior, np.random.default_rng(resolve_seed(random_seed)))
    left, right = panels = canvas.figure(fig, 9.6, 3.7).subplots(1, 2)

    shares = np.linspace(0, 1, min(len(observed), 200))
    curves = np.quantile(copies[:N_CURVES], shares, axis=1)
    left.plot(curves, shares, color=canvas.SKY, alpha=0.3, lw=0.8)[0].set_label("replicated")
    left.plot(np.quantile(observed, shares), shares, color="black", label="observed")
    value, unit = ("share of wins", "") if fit.of_choices else ("similarity", " (unit scale)")
    left.set(xlabel=value.capitalize() + unit, ylabel="Share of pairs below")
    for handle in left.legend(frameon=False, loc="lower right").legend_handles:
        handle.set(alpha=1, linewidth=1.5)

    mean = copies.mean(axis=0)
    outside = (
        np.maximum(*(side.mean(axis=0) for side in (copies < observed, copies > observed)))
        > 0.5 + PROBABILITY / 2
    )
    size = 14 if len(observed) < 500 else 4
    for chosen, name, style in (
        (~outside, "inside", {"color": canvas.BLUE, "alpha": 0.6, "lw": 0}),
        (outside, "outside", {"color": canvas.RED, "marker": "x", "lw": 0.9}),
    ):
        label = f"{name} ({chosen.mean():.0%})"
        right.scatter(mean[chosen], (observed - mean)[chosen], size, label=label, **style)
    right.axhline(0, color=canvas.GREY, lw=0.8)
    right.set(xlabel=f"Predicted {value}", ylabel="Observed − predicted")
    title = f"Pairs, and their {PROBABILITY:.0%} predictive intervals"
    right.legend(
        title=title, ncols=2, frameon=False, loc="lower center", bbox_to_anchor=(0.5, 0.98)
    )
    for ax in panels:
        canvas.tidy(ax)
    return panels
