"""Individuals' weights, their groups' differences, and their agreement."""

from itertools import cycle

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
from bayesclust.display.choices import is_of_choices
from bayesclust.display.people import excludes_zero
from bayesclust.display.plots import canvas, lettering
from bayesclust.errors import InputError
from bayesclust.results import InferenceData

MOST_DIFFERENCES = 60
MOST_LABELLED = 88  # participants
MOST_ANNOTATED = 8  # of those flagged


def _in_order(weights: pd.DataFrame, groups: dict[str, str]) -> pd.DataFrame:
    """Group by group, and within each along the main line on which people differ."""
    centred = (weights - weights.mean()).fillna(0).to_numpy()
    left_vectors, _, _ = np.linalg.svd(centred, full_matrices=False)
    first_component = left_vectors[:, 0]
    group_codes, _ = pd.factorize(weights.index.map(lambda name: groups.get(name, "")))
    return weights.iloc[np.lexsort([first_component, group_codes])]


def people(fit: Fit, posterior: InferenceData | None = None, *, ax: Axes | None = None) -> Axes:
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


def draw_people(
    fit: Fit, posterior: InferenceData | None, fig: FigureBase | None, ax: Axes | None = None
) -> Axes:
    check_fit(fit)
    weights = fit.individual_weights
    if weights is None or not fit.n_features:
        raise InputError('people plots a fit that has features, with by="participant" or "group".')
    if posterior is None:
        label = "Best-fitting weight" if is_of_choices(fit) else "Least-squares weight"
        groups = fit.data.groups if fit.by == "participant" else {}
    else:
        check_posterior(fit, posterior)
        weights = posterior.posterior["participant_weight"].mean(["chain", "draw"]).to_pandas()
        weights.columns = fit.names
        label = "Posterior mean weight"
        groups = fit.data.groups
    if len(set(groups.values())) >= len(weights):
        groups = {}  # groups of one would only repeat the rows' labels
    weights = _in_order(weights, groups)

    n_rows = len(weights)
    row_height = float(np.clip(7 / n_rows, 0.085, 0.22))
    font_size = lettering.size_within(row_height, "small")
    room = canvas.longest_label(fig)
    row_labels = []
    if n_rows <= MOST_LABELLED:
        row_labels = lettering.shortened(weights.index, room, font_size)
    margins = lettering.text_width(row_labels, font_size) + lettering.text_width(groups.values())
    width = min(max(0.4 * fit.n_features, 3) + margins + 0.5, canvas.widest(fig))
    column_width = (width - margins) / fit.n_features
    name_size = lettering.size_within(column_width)
    names = lettering.shortened(fit.names, room, name_size)
    name_width = lettering.text_width(names, name_size)
    height = min(row_height * n_rows, 7.5) + name_width + 1
    ax = canvas.axes(ax, (width, height), fig)

    colours = colormaps["Blues"].with_extremes(bad=canvas.MISSING)
    heaviest = max(weights.max(axis=None), 1e-9)
    image = ax.imshow(
        weights, colours, aspect="auto", interpolation="nearest", vmin=0, vmax=heaviest
    )
    ax.xaxis.tick_top()
    rotation = 0 if name_width < 0.9 * column_width else 90
    lettering.label_ticks(ax.xaxis, names, name_size, rotation)
    lettering.label_ticks(ax.yaxis, row_labels, font_size)
    ax.set_ylabel(f"The {n_rows:,} {weights.index.name}s")
    if groups:
        _mark_groups(ax, weights, groups)
    ax.figure.colorbar(image, ax=ax, location="bottom", label=label, pad=0.02, aspect=25)
    return ax


def _mark_groups(ax: Axes, weights: pd.DataFrame, groups: dict[str, str]) -> None:
    """Rule a line between the groups' rows, and name each group on the right."""
    sizes = weights.index.map(groups).value_counts(sort=False)
    ends = sizes.cumsum().to_numpy() - 0.5
    ax.hlines(ends[:-1], -0.5, weights.shape[1] - 0.5, canvas.RED, lw=1.5)
    right_axis = ax.secondary_yaxis("right")
    right_axis.set_ticks(ends - sizes.to_numpy() / 2, sizes.index)
    right_axis.tick_params(length=0)
    lettering.as_typed(right_axis.get_yticklabels())


def groups(fit: Fit, posterior: InferenceData, *, ax: Axes | None = None) -> Axes:
    """Draw the table of `compare_groups`: each difference, with its 95% interval.

    Of more than 60 differences, it draws the 60 clearest.
    """
    return draw_groups(fit, posterior, None, ax)


def draw_groups(
    fit: Fit, posterior: InferenceData, fig: FigureBase | None, ax: Axes | None = None
) -> Axes:
    differences = compare_groups(fit, posterior, prob=PROBABILITY).reset_index()
    title = ""
    if len(differences) > MOST_DIFFERENCES:
        title = f"The {MOST_DIFFERENCES} clearest of {len(differences)}"
        clarity = differences["mean"].abs() / differences["sd"]
        differences = differences.loc[clarity.nlargest(MOST_DIFFERENCES).index].sort_index()
        differences = differences.reset_index(drop=True)

    contrasts = (differences["first"] + " − " + differences["second"]).astype(str)
    axis_label = "Difference in weight"
    if contrasts.nunique() == 1:
        labels = differences["feature"]
        axis_label += f" ({contrasts.iloc[0]})"
    else:
        labels = differences["feature"].astype(str) + ": " + contrasts
    labels = lettering.shortened(labels, 2 * canvas.longest_label(fig))
    height = min(0.24 * len(differences) + 1.2, canvas.PAGE_HEIGHT)
    size = (4.8 + lettering.text_width(labels), height)
    ax = canvas.axes(ax, size, fig)

    is_clear = excludes_zero(differences)
    _draw_differences(ax, differences[is_clear], canvas.BLUE, "excludes zero")
    _draw_differences(ax, differences[~is_clear], "white", "holds zero")
    ax.axvline(0, color=canvas.GREY, lw=0.8)
    lettering.label_ticks(ax.yaxis, labels)
    ax.set_ylim(max(len(differences), 1) - 0.4, -0.6)
    ax.set_xlabel(axis_label)
    lettering.as_typed([ax.xaxis.label])
    ax.set_title(title, pad=24)
    canvas.tidy(ax)
    return ax


def _draw_differences(ax: Axes, differences: pd.DataFrame, fill: str, verdict: str) -> None:
    """Draw each mean and interval in the row that its index gives."""
    if differences.empty:
        return
    rows = differences.index.to_numpy()
    ax.hlines(rows, differences["lower"], differences["upper"], canvas.BLUE)
    label = f"{PROBABILITY:.0%} interval {verdict}"
    ax.plot(differences["mean"], rows, "o", color=canvas.BLUE, mfc=fill, label=label)
    canvas.legend_above(ax)


def agreement(check: Reliability, *, ax: Axes | None = None) -> Axes:
    """Draw each participant's agreement with the others, and name those who are flagged."""
    if not isinstance(check, Reliability):
        raise InputError("agreement plots the result of reliability.")
    participants = check.participants.sort_values("agreement", na_position="first")
    participants["rank"] = np.arange(1, len(participants) + 1)
    participants["agreement"] = participants["agreement"].fillna(0)
    ax = canvas.axes(ax)

    groups = participants.get("group", pd.Series("", participants.index))
    colours = cycle(canvas.COLOURS)
    markers = cycle("os^Dv")
    for name, group in participants.groupby(groups):
        label = f" {name}"  # a legend leaves out any label that starts with an underscore
        marker = next(markers)
        ax.plot(group["rank"], group["agreement"], marker, color=next(colours), ms=4, label=label)
    if 1 < groups.nunique() <= len(canvas.COLOURS):
        legend = ax.legend(frameon=False, loc="upper left")
        lettering.as_typed(legend.get_texts())
    _mark_flagged(ax, participants[participants["flagged"]])
    ax.axhline(0, color=canvas.GREY, lw=0.8)
    ax.set(xlabel="Participants, in order", ylabel="Correlation with the others' mean", xticks=[])
    ax.set_ylim(top=1.03)
    canvas.tidy(ax)
    return ax


def _mark_flagged(ax: Axes, flagged: pd.DataFrame) -> None:
    ax.plot(flagged["rank"], flagged["agreement"], "o", ms=9, mfc="none", mec=canvas.RED)
    for line, (name, participant) in enumerate(flagged.head(MOST_ANNOTATED).iterrows()):
        annotation = ax.annotate(
            f"{name}: {participant['flag']}",
            (participant["rank"], participant["agreement"]),
            xytext=(0.55, 0.04 + 0.055 * line),
            textcoords="axes fraction",
            fontsize="small",
            arrowprops={"arrowstyle": "-", "color": canvas.GREY, "lw": 0.5},
            bbox={"facecolor": "white", "edgecolor": "none", "pad": 1},
        )
        lettering.as_typed([annotation])
