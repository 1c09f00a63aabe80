"""The data beside what a fit makes of them."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase

from bayesclust.analysis.draws import check_posterior
from bayesclust.analysis.fit import Fit, check_fit, model_of
from bayesclust.display.blocks import PROBABILITY
from bayesclust.display.choices import is_of_choices
from bayesclust.display.plots import canvas
from bayesclust.errors import check_choice
from bayesclust.posterior.predictive import replicate
from bayesclust.randomness import RandomSeed, resolve_seed
from bayesclust.results import InferenceData

MATRICES = {"observed": "Observed", "fitted": "Fitted", "residual": "Observed − fitted"}
SIDE_BY_SIDE = 24  # items; larger matrices are stacked, to leave room for their labels
N_CURVES = 60


class _Geometry(NamedTuple):
    side: float  # of a matrix, in inches
    font_size: float  # of its labels, in points
    margin: float  # for the labels and the axes' titles, in inches


def _geometry(fit: Fit) -> _Geometry:
    n_items = fit.data.n_items
    title_margin = 0.25 if fit.data.is_ordered else 0
    if n_items > canvas.MOST_LABELLED:
        return _Geometry(side=6, font_size=0, margin=title_margin)
    row_height = 0.18 if n_items <= 40 else 0.085
    font_size = 9 if n_items <= 40 else 5.5
    margin = canvas.text_width(fit.data.labels, font_size) + title_margin
    return _Geometry(max(row_height * n_items, 2.4), font_size, margin)


def matrix(fit: Fit, which: str = "observed", *, ax: Axes | None = None) -> Axes:
    """Draw the "observed", "fitted" or "residual" similarities, on the unit scale.

    For choices they are each pair's share of wins.
    Items are in the order of `features`. Missing pairs and the diagonal are grey.
    """
    check_fit(fit)
    which = check_choice("which", which, MATRICES)
    side, font_size, margin = _geometry(fit)
    ax = canvas.axes(ax, (side + margin + 1.2, side + margin + 0.6))

    observed = fit.data.values
    fitted = fit.solution.fitted_values()
    title = MATRICES[which]
    if which == "residual":
        values = observed - fitted
        colours = colormaps["RdBu_r"]
        high = max(np.nanmax(np.abs(values)), 1e-9)
        low = -high
    else:
        values = observed if which == "observed" else fitted
        colours = colormaps["viridis"]
        # One scale for both, so that their colours can be compared.
        low = np.nanmin([observed, fitted])
        high = np.nanmax([observed, fitted])
        if is_of_choices(fit):
            title += " share of wins"

    order = canvas.item_order(fit.features.to_numpy(), fit.weights.to_numpy())
    colours = colours.with_extremes(bad=canvas.MISSING)
    image = ax.imshow(values[np.ix_(order, order)], colours, vmin=low, vmax=high)
    labels = np.array(fit.data.labels, dtype=object)[order]
    canvas.label_ticks(ax.xaxis, labels, fontsize=font_size, rotation=90)
    canvas.label_ticks(ax.yaxis, labels, fontsize=font_size)
    ax.set_title(title)
    if fit.data.is_ordered:
        ax.set(ylabel="First item", xlabel="Second item")
    colourbar_ax = ax.inset_axes((1 + 0.1 / side, 0, 0.13 / side, 1))
    ax.figure.colorbar(image, cax=colourbar_ax)
    colourbar_ax.tick_params(labelsize=9)
    return ax


def matrices(fit: Fit, *, fig: FigureBase | None = None) -> np.ndarray:
    """Draw the observed, fitted and residual matrices, and return their three Axes."""
    check_fit(fit)
    side, _, margin = _geometry(fit)
    in_a_row = fit.data.n_items <= SIDE_BY_SIDE
    panel_height = side + margin + 0.6
    # The compressed layout suits panels of a fixed aspect.
    if in_a_row:
        fig = canvas.figure(fig, 3 * (side + 0.85) + margin, panel_height, "compressed")
        panels = fig.subplots(1, 3)
    else:
        fig = canvas.figure(fig, side + margin + 1.2, 3 * panel_height, "compressed")
        panels = fig.subplots(3, 1)
    for ax, which in zip(panels, MATRICES, strict=True):
        matrix(fit, which, ax=ax)
        if in_a_row and ax is not panels[0]:
            ax.tick_params(labelleft=False)
            ax.set_ylabel("")
    return panels


def predictive_check(
    fit: Fit,
    posterior: InferenceData,
    *,
    random_seed: RandomSeed = 0,
    fig: FigureBase | None = None,
) -> np.ndarray:
    """Set the data beside data drawn from the posterior.

    The left panel compares their distributions. The right one shows each pair's residual, and
    marks the pairs outside their 95% predictive interval: about 5% are, if σ is right. Above 5,000
    pairs, a random 5,000 are shown.

    Returns
    -------
    ndarray of two Axes
    """
    model = model_of(fit)
    check_posterior(fit, posterior)
    rng = np.random.default_rng(resolve_seed(random_seed))
    observed, replicates = replicate(model, posterior.posterior, rng)
    if is_of_choices(fit):
        quantity = "share of wins"
        axis_label = "Share of wins"
    else:
        quantity = "similarity"
        axis_label = "Similarity (unit scale)"

    panels = canvas.figure(fig, 9.6, 3.7).subplots(1, 2)
    left, right = panels
    _draw_distributions(left, observed, replicates)
    left.set(xlabel=axis_label, ylabel="Share of pairs below")
    _draw_residuals(right, observed, replicates)
    right.set(xlabel=f"Predicted {quantity}", ylabel="Observed − predicted")
    for ax in panels:
        canvas.tidy(ax)
    return panels


def _draw_distributions(ax: Axes, observed: np.ndarray, replicates: np.ndarray) -> None:
    """`observed` has shape (n_pairs,), and `replicates` (n_replicates, n_pairs)."""
    shares = np.linspace(0, 1, min(len(observed), 200))
    quantiles = np.quantile(replicates[:N_CURVES], shares, axis=1)
    curves = ax.plot(quantiles, shares, color=canvas.SKY, alpha=0.3, lw=0.8)
    curves[0].set_label("replicated")
    ax.plot(np.quantile(observed, shares), shares, color="black", label="observed")
    legend = ax.legend(frameon=False, loc="lower right")
    for line in legend.get_lines():
        line.set(alpha=1, linewidth=1.5)


def _draw_residuals(ax: Axes, observed: np.ndarray, replicates: np.ndarray) -> None:
    """`observed` has shape (n_pairs,), and `replicates` (n_replicates, n_pairs)."""
    predicted = replicates.mean(axis=0)
    residuals = observed - predicted
    # Shares of wins often tie with their replicates, and a tie counts for neither side.
    share_below = (replicates < observed).mean(axis=0)
    share_above = (replicates > observed).mean(axis=0)
    is_outside = np.maximum(share_below, share_above) > 0.5 + PROBABILITY / 2
    marker_size = 14 if len(observed) < 500 else 4

    def scatter(chosen: np.ndarray, name: str, **style: Any) -> None:
        label = f"{name} ({chosen.mean():.0%})"
        ax.scatter(predicted[chosen], residuals[chosen], marker_size, label=label, **style)

    scatter(~is_outside, "inside", color=canvas.BLUE, alpha=0.6, lw=0)
    scatter(is_outside, "outside", color=canvas.RED, marker="x", lw=0.9)
    ax.axhline(0, color=canvas.GREY, lw=0.8)
    title = f"Pairs, and their {PROBABILITY:.0%} predictive intervals"
    ax.legend(title=title, ncols=2, frameon=False, loc="lower center", bbox_to_anchor=(0.5, 0.98))
