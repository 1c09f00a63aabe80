"""The reports about ρ and about models: a posterior over structures, and a comparison."""

from collections.abc import Iterable
from typing import TYPE_CHECKING

import pandas as pd

from bayesclust.analysis.structure_posterior import StructurePosterior
from bayesclust.analysis.verdict import Verdict
from bayesclust.data.similarity import Similarity
from bayesclust.display import explanations
from bayesclust.display.blocks import Block
from bayesclust.display.fits import notice_blocks
from bayesclust.display.report_parts import Code, Page, Picture, Sections
from bayesclust.display.structures import structure_blocks, verdict_blocks
from bayesclust.errors import counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def structures_page(
    posterior: StructurePosterior,
    verdict: Verdict | None,
    notices: Iterable[str],
    call: str,
    support: list[Block] | None = None,
) -> Page:
    from bayesclust.display.figures import column_axes
    from bayesclust.display.plots import maps, shapes

    def draw_rho(figure: "Figure") -> None:
        shapes.rho(posterior, ax=column_axes(figure))

    def draw_features(figure: "Figure") -> None:
        maps.probabilities(posterior, fig=figure)

    sections: Sections = {}
    if verdict is not None:
        _heading, *blocks = verdict_blocks(verdict)
        sections["The verdict on ρ"] = list(blocks)
        if posterior.converged:
            sections["The verdict on ρ"].append(
                Picture("rho-averaged", draw_rho, explanations.AVERAGED)
            )
    # The blocks of the posterior already open with the notices of chains that did not mix.
    other_notices = [notice for notice in dict.fromkeys(notices) if notice not in posterior.unmixed]
    sections["Features"] = [
        *structure_blocks(posterior),
        Picture("probabilities", draw_features, explanations.PROBABILITIES),
        *(support or []),
        *notice_blocks(other_notices),
    ]
    sections["To repeat this"] = [Code(call)]
    items = counted(posterior.data.n_items, "item")
    return Page(f"The features of {items}, averaged over structures", posterior.data, sections)


def comparison_page(
    blocks: list[Block],
    table: pd.DataFrame,
    data: Similarity | None,
    call: str | None,
) -> Page:
    from bayesclust.display.plots import canvas, scores

    def draw(figure: "Figure") -> None:
        size = (canvas.PAGE_WIDTH, 1.6 + 0.4 * len(table))
        scores.decomposition(table, "gcc", ax=canvas.axes(None, size, figure))

    sections: Sections = {"Scores": [explanations.COMPARISON, *blocks]}
    sections["What each pays for"] = [Picture("scores", draw, explanations.DECOMPOSITION)]
    if call is not None:
        sections["To repeat this"] = [Code(call)]
    return Page("A comparison of models", data, sections)
