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
from bayesclust.display.plots import canvas, lettering
from bayesclust.errors import check_choice
from bayesclust.posterior.predictive import replicate
from bayesclust.randomness import RandomSeed, resolve_seed
from bayesclust.results import InferenceData

MATRICES = {"observed": "Observed", "fitted": "Fitted", "residual": "Observed − fitted"}
SIDE_BY_SIDE = 18  # items; larger matrices are stacked, to leave room for their labels
COLOUR_BAR = 0.7  # inches, with its labels
N_CURVES = 60


class _Geometry(NamedTuple):
    side: float  # of a matrix, in inches
    labels: list[str]  # none, if they would be too small to read
    font_size: float  # in points
    margin: float  # for the labels and the axes' titles, in inches


def _geometry(fit: Fit, fig: FigureBase | None, n_across: int = 1) -> _Geometry:
    n_items = fit.data.n_items
    title_margin = 0.25
    room = canvas.widest(fig) - n_across * COLOUR_BAR
    if n_items <= canvas.MOST_LABELLED:
        side = max((0.18 if n_items <= 40 else 0.085) * n_items, 2.4)
        font_size = lettering.size_within(min(side, room / n_across) / n_items, "small")
        labels = lettering.shortened(fit.data.labels, canvas.longest_label(fig) / 2, font_size)
        margin = lettering.text_width(labels, font_size) + title_margin * fit.data.is_ordered
        side = min(side, (room - margin) / n_across)
        font_size = lettering.size_within(side / n_items, "small")
        if font_size >= lettering.SMALLEST:
            return _Geometry(side, labels, font_size, margin)
    return _Geometry(min(5.9, (room - title_margin) / n_across), [], 1, title_margin)


def fit_side_by_side(fit: Fit, fig: FigureBase | None) -> bool:
    """Whether three matrices in a row have room for their labels."""
    return fit.data.n_items <= SIDE_BY_SIDE and bool(_geometry(fit, fig, 3).labels)


def matrix(fit: Fit, which: str = "observed", *, ax: Axes | None = None) -> Axes:
    """Draw the "observed", "fitted" or "residual" similarities, on the unit scale.

    For choices they are each pair's share of wins.
    Items are in the order of `features`. Missing pairs and the diagonal are grey.
    """
    check_fit(fit)
    which = check_choice("which", which, MATRICES)
    return draw_matrix(fit, which, None, ax)


def draw_matrix(fit: Fit, which: str, fig: FigureBase | None, ax: Axes | None = None) -> Axes:
    geometry = _geometry(fit, fig)
    extent = geometry.side + geometry.margin
    if ax is None:
        ax = canvas.figure(fig, extent + COLOUR_BAR + 0.2, extent + 0.25, "compressed").subplots()
    ax = canvas.axes(ax)
    _fill(ax, fit, which, geometry)
    return ax


def _fill(ax: Axes, fit: Fit, which: str, geometry: _Geometry) -> None:
    side, labels, font_size, _ = geometry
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

    order = canvas.item_order(fit.features.to_numpy(), fit.weights.to_numpy())
    colours = colours.with_extremes(bad=canvas.MISSING)
    image = ax.imshow(
        values[np.ix_(order, order)], colours, vmin=low, vmax=high, interpolation_stage="data"
    )
    if labels:
        labels = [labels[item] for item in order]
    else:
        ax.set_xlabel(f"The {len(order):,} items, with like ones together")
    lettering.label_ticks(ax.xaxis, labels, font_size, rotation=90)
    lettering.label_ticks(ax.yaxis, labels, font_size)
    ax.set_title(title)
    if fit.data.is_ordered:
        ax.set(ylabel="First item", xlabel="Second item")
    colourbar_ax = ax.inset_axes((1 + 0.06 / side, 0, 0.09 / side, 1))
    ax.figure.colorbar(image, cax=colourbar_ax)
    colourbar_ax.set_ylabel("Share of wins" if is_of_choices(fit) else "Similarity", size="small")
    colourbar_ax.tick_params(labelsize="small")


def matrices(fit: Fit, *, fig: FigureBase | None = None) -> np.ndarray:
    """Draw the observed, fitted and residual matrices, and return their three Axes."""
    check_fit(fit)
    in_a_row = fit_side_by_side(fit, fig)
    geometry = _geometry(fit, fig, 3 if in_a_row else 1)
    side, _, _, margin = geometry
    panel_height = side + margin + 0.5
    # The compressed layout suits panels of a fixed aspect.
    if in_a_row:
        fig = canvas.figure(
            fig, 3 * (side + COLOUR_BAR + 0.15) + margin, panel_height, "compressed"
        )
        panels = fig.subplots(1, 3)
    else:
        fig = canvas.figure(fig, side + margin + 1.2, 3 * panel_height, "compressed")
        panels = fig.subplots(3, 1)
    for ax, which in zip(panels, MATRICES, strict=True):
        _fill(ax, fit, which, geometry)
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
        axis_label = "Similarity (0 to 1)"

    height = 2.8 if isinstance(fig, canvas.PrintedFigure) else 3.7
    panels = canvas.figure(fig, 9.6, height).subplots(1, 2)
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
