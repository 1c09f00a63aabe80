"""What every report is made of."""

import base64
import io
import warnings
from collections.abc import Callable
from importlib.metadata import version
from typing import TYPE_CHECKING, NamedTuple

from bayesclust.data.similarity import Similarity
from bayesclust.display.blocks import Block
from bayesclust.display.html import TEMPLATES

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Picture(NamedTuple):
    base64: str
    caption: str


class Code(NamedTuple):
    text: str


Part = Block | Picture | Code
Sections = dict[str, list[Part]]  # by heading


def picture(draw: Callable[["Figure"], object], caption: str) -> Picture:
    # Matplotlib is slow to import, so it waits until a report is written.
    from matplotlib import style
    from matplotlib.figure import Figure

    svg = io.BytesIO()
    # Text stays text, so the browser draws the characters that Matplotlib's font lacks.
    with style.context(["default", {"svg.fonttype": "none"}]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(layout="constrained")
        draw(figure)
        figure.savefig(svg, format="svg", dpi=150, metadata={"Date": None})
    return Picture(base64.b64encode(svg.getvalue()).decode(), caption)


def render(
    title: str | None, default_title: str, data: Similarity | None, sections: Sections
) -> str:
    return TEMPLATES.get_template("report.html").render(
        title=default_title if title is None else str(title),
        data=data,
        sections=sections,
        version=version("bayesclust"),
    )
