"""What every report is made of, and how it becomes a page and files of figures."""

import base64
import io
import warnings
from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import TYPE_CHECKING, Any, NamedTuple

from bayesclust.data.similarity import Similarity
from bayesclust.display.blocks import Block
from bayesclust.display.html import TEMPLATES

if TYPE_CHECKING:
    from matplotlib.figure import Figure

STYLE = {
    "font.size": 8,
    "axes.titlesize": "medium",
    "axes.linewidth": 0.6,
    "lines.linewidth": 1.2,
    "svg.fonttype": "none",  # text stays text, so a browser may use its own fonts
}
SAVING: dict[str, dict[str, Any]] = {
    "svg": {"dpi": 150, "metadata": {"Date": None}},
    "pdf": {"dpi": 300, "metadata": {"CreationDate": None}},
    "png": {"dpi": 300, "pil_kwargs": {"compress_level": 3}},
}
PIXELS_PER_INCH = 130  # on a screen, where print's labels would be too small


class Picture(NamedTuple):
    name: str  # of its files
    draw: Callable[["Figure"], object]
    caption: str


class Code(NamedTuple):
    text: str


Part = Block | Picture | Code
Sections = dict[str, list[Part]]  # by heading


class Page(NamedTuple):
    title: str
    data: Similarity | None
    sections: Sections

    @property
    def pictures(self) -> list[Picture]:
        parts = (part for section in self.sections.values() for part in section)
        return [part for part in parts if isinstance(part, Picture)]

    def with_title(self, title: str | None) -> "Page":
        return self if title is None else self._replace(title=str(title))


class Drawn(NamedTuple):
    inches: float  # across
    by_format: dict[str, bytes]


def draw(picture: Picture, formats: Sequence[str]) -> Drawn:
    # Matplotlib is slow to import, so it waits until a report is written.
    from matplotlib import rcParams, style

    from bayesclust.display.plots.canvas import PrintedFigure
    from bayesclust.display.plots.lettering import has_fallbacks

    by_format = {}
    own_font = {"font.family": rcParams["font.family"]}
    with style.context(["default", STYLE, own_font]), warnings.catch_warnings():
        # One notice stands for all of these.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = PrintedFigure(layout="constrained")
        picture.draw(figure)
        # Journals ask for Type 42, but Matplotlib embeds many East Asian fonts wrongly as that.
        rcParams["pdf.fonttype"] = 3 if has_fallbacks(figure) else 42
        for name in formats:
            file = io.BytesIO()
            figure.savefig(file, format=name, **SAVING[name])
            by_format[name] = file.getvalue()
            figure.set_layout_engine(None)  # it is laid out now
    return Drawn(figure.get_figwidth(), by_format)


def render(page: Page, formats: Sequence[str] = ()) -> tuple[bytes, dict[str, bytes]]:
    """The page as HTML, and a file of each picture in each of these formats."""
    images = {}
    files = {}
    for picture in page.pictures:
        inches, by_format = draw(picture, ["svg", *formats])
        source = base64.b64encode(by_format.pop("svg")).decode()
        images[picture.name] = {"base64": source, "width": round(inches * PIXELS_PER_INCH)}
        for name, content in by_format.items():
            files[f"{picture.name}.{name}"] = content
    html = TEMPLATES.get_template("report.html").render(
        **page._asdict(), images=images, version=version("bayesclust")
    )
    return html.encode(), files
