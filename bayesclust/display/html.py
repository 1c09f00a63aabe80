"""Blocks as HTML. Jinja escapes everything that a user wrote."""

from collections.abc import Iterable

from jinja2 import Environment, PackageLoader, StrictUndefined

from bayesclust.display.blocks import Block, printable

TEMPLATES = Environment(
    loader=PackageLoader("bayesclust.display"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.filters |= {"kind": lambda block: type(block).__name__, "printable": printable}


def as_html(blocks: Iterable[Block]) -> str:
    return TEMPLATES.get_template("result.html").render(blocks=blocks)
