"""The main figure: a row for each feature, with its members, its weight and its support."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import FigureBase
from matplotlib.lines import Line2D

from bayesclust.analysis.result import Analysis
from bayesclust.display import listing
from bayesclust.display.blocks import PROBABILITY, printable
from bayesclust.display.choices import is_of_choices
from bayesclust.display.fits import marked_names
from bayesclust.display.plots import canvas, lettering
from bayesclust.errors import InputError
from bayesclust.recurrence.tuning import TUNING

TEXT_SIZE = 8  # points
LIST_SIZE = 7
# In inches
WEIGHT_WIDTH = 1.3
SUPPORT_WIDTH = 0.85
GAPS = 0.45  # between the panels and around them
NARROWEST_ITEM = 0.1
LINE_HEIGHT = 0.118
ROW_PADDING = 0.085
ALL_ROWS = 7.0  # at most, which leaves room on a page for the rest
CHARACTERS_PER_INCH = 17  # in a list of members
MOST_LINES = 3  # of such a list

MEMBER: dict[str, Any] = {"marker": "o", "markersize": 4.6, "linestyle": ""}
DOTS = {
    "Member": MEMBER,
    "Unsure member": MEMBER | {"markerfacecolor": "white"},
    "Possible member": MEMBER | {"marker": "+"},
}


class _Rows(NamedTuple):
    table: pd.DataFrame  # the first of the result's findings, as many as fit on a page
    edges: np.ndarray  # (n_rows + 1,), in inches from the top
    lists: list[list[str]]  # the lines of each row's members, unless each item has a column

    @property
    def centres(self) -> np.ndarray:
        return (self.edges[:-1] + self.edges[1:]) / 2

    @property
    def colours(self) -> list[str]:
        return [canvas.GREY if is_pale else canvas.BLUE for is_pale in self.table["doubtful"]]


def overview(result: Analysis, *, fig: FigureBase | None = None) -> np.ndarray:
    """Draw the main figure: each feature's members, its weight with an interval, and its support.

    Up to about 35 items each get a column, with a dot where they are members. With more, the
    members are listed. It draws as many features as fit on a page, well-supported ones first.

    Parameters
    ----------
    result : the result of `analyse`
    fig : Figure or SubFigure, optional

    Returns
    -------
    ndarray of Axes
        The members, the weights and the support.
    """
    if not isinstance(result, Analysis):
        raise InputError("overview plots the result of analyse. For a fit, use plots.features.")
    findings = listing.findings(result)
    names = lettering.shortened(marked_names(findings), canvas.LONGEST_LABEL, TEXT_SIZE)
    if "kind" in findings:
        names = [f"{name} ({kind})" for name, kind in zip(names, findings["kind"], strict=True)]
    widths = [WEIGHT_WIDTH] if result.stability is None else [WEIGHT_WIDTH, SUPPORT_WIDTH]
    room = canvas.PAGE_WIDTH - lettering.text_width(names, TEXT_SIZE) - sum(widths) - GAPS
    item_width = room / result.fit.data.n_items
    has_dots = item_width >= NARROWEST_ITEM
    rows = _rows(result, findings, None if has_dots else room)

    heading = 0.2
    if has_dots:
        label_size = lettering.size_within(item_width, TEXT_SIZE)
        labels = lettering.shortened(result.fit.data.labels, 1.1, label_size)
        heading += lettering.text_width(labels, label_size) + 0.1
    note = _note(result, rows, len(findings))
    height = rows.edges[-1] + heading + LINE_HEIGHT * len(note) + 0.65
    fig = canvas.figure(fig, canvas.PAGE_WIDTH, height)
    panels = fig.subplots(1, len(widths) + 1, sharey=True, width_ratios=[room, *widths])

    if has_dots:
        _draw_dots(panels[0], result, rows, labels, label_size)
    else:
        _draw_lists(panels[0], rows)
    _draw_weights(panels[1], result, rows)
    if result.stability is not None:
        _draw_support(panels[2], rows)
    _draw_rows(panels, rows, names)
    font = lettering.font_for(note, LIST_SIZE)
    fig.supxlabel(
        "\n".join(note), x=0.005, ha="left", font=font, size=LIST_SIZE, **lettering.LITERAL
    )
    return panels


def _rows(result: Analysis, findings: pd.DataFrame, list_width: float | None) -> _Rows:
    lists = [[""]] * len(findings)
    if list_width is not None:
        cells = listing.members_cells(
            result, findings, (MOST_LINES - 0.5) * list_width * CHARACTERS_PER_INCH
        )
        font = lettering.font_for([label for cell in cells for label in cell], LIST_SIZE)
        words = [[*(f"{label}," for label in cell[:-1]), cell[-1]] for cell in cells]
        lists = [lettering.wrapped(own, 0.97 * list_width, font) for own in words]
    heights = [LINE_HEIGHT * len(lines) + ROW_PADDING for lines in lists]
    edges = np.cumsum([0, *heights])
    n_rows = int((edges[1:] <= ALL_ROWS).sum())
    return _Rows(findings.head(n_rows), edges[: n_rows + 1], lists[:n_rows] if list_width else [])


def _note(result: Analysis, rows: _Rows, n_findings: int) -> list[str]:
    """The lines that let the figure stand without a caption."""
    if rows.table.empty:
        return ["No feature stands out from the noise."]
    sentences = [listing.fit_note(result.fit)]
    if result.stability is not None:
        sentences.append(listing.support_note(result.stability))
    sentences += listing.row_notes(result, rows.table)
    if rows.lists:
        sentences += listing.member_notes(result, rows.table)
    if len(rows.table) < n_findings:
        sentences.append(f"These are the first {len(rows.table)} of the table's {n_findings} rows.")
    words = printable(" ".join(sentences)).split()
    return lettering.wrapped(words, 0.97 * canvas.PAGE_WIDTH, lettering.font_for(words, LIST_SIZE))


def _draw_rows(panels: np.ndarray, rows: _Rows, names: list[str]) -> None:
    """Name the rows, and shade every other one so that the eye can follow it."""
    first = panels[0]
    first.set_ylim(max(rows.edges[-1], LINE_HEIGHT), 0)
    lettering.label_ticks(first.yaxis, names[: len(rows.table)], TEXT_SIZE, positions=rows.centres)
    first.spines[:].set_visible(False)
    for ax in panels:
        for top, bottom in zip(rows.edges[::2], rows.edges[1::2], strict=False):
            ax.axhspan(top, bottom, color=canvas.FAINT, alpha=0.55, lw=0, zorder=0)
        ax.tick_params(left=False)
        canvas.tidy(ax)


def _draw_dots(ax: Axes, result: Analysis, rows: _Rows, labels: list[str], size: float) -> None:
    fit = result.fit
    order = canvas.item_order(fit.features.to_numpy(), fit.weights.to_numpy())
    items = fit.features.index[order]
    used = set()
    features = (feature for _, feature in rows.table.iterrows())
    for feature, height, colour in zip(features, rows.centres, rows.colours, strict=True):
        is_member = items.isin(feature["items"])
        is_unsure = items.isin([] if feature["doubtful"] else feature["unsure"])
        kinds = is_member & ~is_unsure, is_member & is_unsure, ~is_member & is_unsure
        for (kind, style), is_of_kind in zip(DOTS.items(), kinds, strict=True):
            columns = np.flatnonzero(is_of_kind)
            if len(columns):
                ax.plot(columns, np.full(len(columns), height), color=colour, label=kind, **style)
                used.add(kind)
    ax.xaxis.tick_top()
    lettering.label_ticks(ax.xaxis, [labels[item] for item in order], size, rotation=90)
    ax.set_xlim(-0.5, len(items) - 0.5)
    ax.grid(axis="x", color=canvas.MISSING, lw=0.3)
    ax.set_axisbelow(True)
    if used:
        colour = rows.colours[0]
        keys = [Line2D([], [], color=colour, label=kind, **DOTS[kind]) for kind in DOTS]
        ax.legend(
            handles=[key for key in keys if key.get_label() in used],
            loc="upper left",
            bbox_to_anchor=(0, 0),
            ncols=3,
            frameon=False,
            fontsize=LIST_SIZE,
            handlelength=1,
            columnspacing=1,
            borderpad=0,
        ).set_in_layout(False)  # the other panels' axes make room for it


def _draw_lists(ax: Axes, rows: _Rows) -> None:
    for lines, height in zip(rows.lists, rows.centres, strict=True):
        offsets = (np.arange(len(lines)) - (len(lines) - 1) / 2) * LINE_HEIGHT
        for line, offset in zip(lines, offsets, strict=True):
            ax.text(0.005, height + offset, line, size=LIST_SIZE, va="center", in_layout=False)
    lettering.as_typed(ax.texts)
    ax.set(xticks=[], xlim=(0, 1))
    ax.set_title("Members", loc="left", size=TEXT_SIZE)


def _draw_weights(ax: Axes, result: Analysis, rows: _Rows) -> None:
    table = rows.table
    label = "Weight (log odds)" if is_of_choices(result.fit) else "Weight"
    if "lower" in table:
        ax.hlines(rows.centres, table["lower"], table["upper"], rows.colours, lw=1.2)
        label += f"\nwith its {PROBABILITY:.0%} interval"
    ax.scatter(table["weight"], rows.centres, 12, rows.colours, zorder=3)
    ax.set_xlim(left=0)
    ax.locator_params(axis="x", nbins=4)
    ax.tick_params(axis="x", labelsize=LIST_SIZE)
    ax.set_xlabel(label, size=TEXT_SIZE)


def _draw_support(ax: Axes, rows: _Rows) -> None:
    ax.barh(rows.centres, rows.table["support"], 0.1, color=rows.colours)
    ax.axvline(TUNING.well_supported, color="black", linestyle=":", linewidth=0.8)
    ticks = [0, TUNING.well_supported]
    ax.set_xticks(ticks, [f"{tick:g}" for tick in ticks], size=LIST_SIZE)
    ax.set_xlim(0, 1.5)
    ax.spines["bottom"].set_bounds(0, 1)
    for support, height in zip(rows.table["support"], rows.centres, strict=True):
        ax.text(1.48, height, f"{support:.2f}", size=LIST_SIZE, ha="right", va="center")
    ax.set_xlabel("Support", size=TEXT_SIZE, x=1 / 3)
