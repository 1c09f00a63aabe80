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
from bayesclust.display.report_parts import Code, Sections, picture, render
from bayesclust.display.structures import structure_blocks, verdict_blocks
from bayesclust.errors import counted

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def structures_page(
    posterior: StructurePosterior,
    verdict: Verdict | None,
    notices: Iterable[str],
    call: str,
    title: str | None,
    support: list[Block] | None = None,
) -> str:
    from bayesclust.display.plots import maps, shapes

    def draw_rho(figure: "Figure") -> None:
        figure.set_size_inches(5.6, 3.4)
        shapes.rho(posterior, ax=figure.add_subplot())

    sections: Sections = {}
    if verdict is not None:
        _heading, *blocks = verdict_blocks(verdict)
        sections["The verdict on ρ"] = list(blocks)
        if posterior.converged:
            sections["The verdict on ρ"].append(picture(draw_rho, explanations.AVERAGED))
    # The blocks of the posterior already open with the notices of chains that did not mix.
    other_notices = [notice for notice in dict.fromkeys(notices) if notice not in posterior.unmixed]
    sections["Features"] = [
        *structure_blocks(posterior),
        picture(lambda fig: maps.probabilities(posterior, fig=fig), explanations.PROBABILITIES),
        *(support or []),
        *notice_blocks(other_notices),
    ]
    sections["To repeat this"] = [Code(call)]
    items = counted(posterior.data.n_items, "item")
    default_title = f"The features of {items}, averaged over structures"
    return render(title, default_title, posterior.data, sections)


def comparison_page(
    blocks: list[Block],
    table: pd.DataFrame,
    data: Similarity | None,
    call: str | None,
    title: str | None,
) -> str:
    from bayesclust.display.plots import scores

    def draw(figure: "Figure") -> None:
        figure.set_size_inches(7, 1.6 + 0.4 * len(table))
        scores.decomposition(table, "gcc", ax=figure.add_subplot())

    sections: Sections = {"Scores": [explanations.COMPARISON, *blocks]}
    sections["What each pays for"] = [picture(draw, explanations.DECOMPOSITION)]
    if call is not None:
        sections["To repeat this"] = [Code(call)]
    return render(title, "A comparison of models", data, sections)
