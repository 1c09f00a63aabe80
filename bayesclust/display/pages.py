"""The reports about ρ and about models: a posterior over structures, and a comparison."""

from typing import Any

import pandas as pd

from bayesclust.analysis.structure_posterior import StructurePosterior
from bayesclust.analysis.verdict import Verdict
from bayesclust.display import account
from bayesclust.display.blocks import Block
from bayesclust.display.fits import notice_blocks
from bayesclust.display.sheet import Code, picture, render
from bayesclust.display.structures import structure_blocks, verdict_blocks
from bayesclust.errors import counted


def structures_page(
    posterior: StructurePosterior,
    verdict: Verdict | None,
    notices: Any,
    call: str,
    title: str | None,
    support: list[Block] | None = None,
) -> str:
    from bayesclust.display.plots import maps, shapes

    def draw_rho(figure: Any) -> None:
        figure.set_size_inches(5.6, 3.4)
        shapes.rho(posterior, ax=figure.add_subplot())

    sections: dict[str, list[Any]] = {}
    if verdict is not None:
        sections["The verdict on ρ"] = verdict_blocks(verdict)[1:]
        sections["The verdict on ρ"] += [picture(draw_rho, account.AVERAGED)] * posterior.converged
    sections["Features"] = [
        *structure_blocks(posterior),
        picture(lambda fig: maps.probabilities(posterior, fig=fig), account.PROBABILITIES),
        *(support or []),
        *notice_blocks(own for own in dict.fromkeys(notices) if own not in posterior.unmixed),
    ]
    usual = f"The features of {counted(posterior.data.n_items, 'item')}, averaged over structures"
    return render(title, usual, posterior.data, sections | {"To repeat this": [Code(call)]})


def comparison_page(
    blocks: list[Block], table: pd.DataFrame, data: Any, call: str | None, title: str | None
) -> str:
    from bayesclust.display.plots import scores

    def draw(figure: Any) -> None:
        figure.set_size_inches(7, 1.6 + 0.4 * len(table))
        scores.decomposition(table, "gcc", ax=figure.add_subplot())

    sections: dict[str, list[Any]] = {"Scores": [account.COMPARISON, *blocks]}
    sections["What each pays for"] = [picture(draw, account.DECOMPOSITION)]
    if call is not None:
        sections["To repeat this"] = [Code(call)]
    return render(title, "A comparison of models", data, sections)
