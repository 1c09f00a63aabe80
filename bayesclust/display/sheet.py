"""What every report is made of."""

import base64
import io
import warnings
from collections.abc import Callable
from importlib.metadata import version
from typing import Any, NamedTuple

from bayesclust.display.html import TEMPLATES


class Picture(NamedTuple):
    base64: str
    caption: str


class Code(NamedTuple):
    text: str


def picture(draw: Callable[[Any], object], caption: str) -> Picture:
    from matplotlib import style
    from matplotlib.figure import Figure

    # Text stays text, so the browser draws the characters that Matplotlib's font lacks.
    with style.context(["default", {"svg.fonttype": "none"}]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        draw(figure := Figure(layout="constrained"))
        figure.savefig(svg := io.BytesIO(), format="svg", dpi=150, metadata={"Date": None})
    return Picture(base64.b64encode(svg.getvalue()).decode(), caption)


def render(title: Any, usual_title: str, data: Any, sections: dict[str, list[Any]]) -> str:
    return TEMPLATES.get_template("report.html").render(
        title=usual_title if title is None else str(title),
        data=data,
        sections=sections,
        version=version("bayesclust"),
    )
