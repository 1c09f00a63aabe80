"""Blocks as plain text, laid out by Rich.

Everything reaches Rich as `Text`, with its control characters escaped, so a label is never read as
markup. No styles come out, so the text is the same in a terminal, a pipe and a notebook.
"""

import io
from collections.abc import Iterable, Sequence

import rich.table
from rich.cells import cell_len
from rich.console import Console, Group, JustifyMethod, RenderableType
from rich.padding import Padding
from rich.rule import Rule
from rich.text import Text

from bayesclust.display.blocks import Block, Cell, Facts, Heading, Remark, Table, printable

WIDTH = 100
GAP = 2  # blanks between columns
NARROWEST_LIST = 24
# Rich crops a table to fit its console. A line that is too long is better than a lost digit.
UNLIMITED_WIDTH = 1_000_000


def as_text(blocks: Iterable[Block], width: int = WIDTH) -> str:
    """Lay out the blocks. Paragraphs and lists of labels wrap at `width`, and nothing is cut."""
    return "\n\n".join(_block_text(block, width) for block in blocks)


def _block_text(block: Block, width: int) -> str:
    match block:
        case Table():
            footnotes = [_paragraph(footnote, width) for footnote in block.footnotes]
            return "\n".join([_render(_table(block, width)), *footnotes])
        case Facts():
            return _render(_facts(block), width)
        case Remark(text, label):
            return _paragraph(f"{label}: {text}", width)
        case Heading(text):
            return printable(text)
    return _paragraph(block.replace("\n", " "), width)


def _render(renderable: RenderableType, width: int = UNLIMITED_WIDTH) -> str:
    # With these fixed, Rich takes nothing from the terminal, the notebook or the environment.
    console = Console(
        file=io.StringIO(), width=width, height=1, force_jupyter=False, legacy_windows=False
    )
    lines = console.render_lines(renderable, pad=False)
    return "\n".join("".join(segment.text for segment in line).rstrip() for line in lines)


def _paragraph(text: str, width: int) -> str:
    return _render(Text(printable(text), overflow="fold"), width)


def _facts(facts: Facts) -> rich.table.Table:
    grid = rich.table.Table.grid(padding=(0, GAP, 0, 0))
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    for name, value in facts.by_name.items():
        grid.add_row(Text(printable(name)), Text(printable(value)))
    return grid


def _table(table: Table, width: int) -> rich.table.Table:
    columns = list(zip(table.header, *table.rows, strict=True))
    list_width = _list_width(columns, width)

    grid = rich.table.Table.grid(padding=(0, GAP, 0, 0))
    grid.show_header = True
    for position, column in enumerate(columns):
        header = _cell(column[0], list_width)
        if any(column):
            # One of Rich's boxes would draw the rule through the gaps between the columns too.
            header = Group(header, Rule())
        justify: JustifyMethod = "left" if position < table.n_left else "right"
        grid.add_column(header, justify=justify, no_wrap=True)
    for row in table.rows:
        grid.add_row(*(_cell(cell, list_width) for cell in row))
    return grid


def _list_width(columns: Sequence[Sequence[Cell]], width: int) -> int:
    """The columns that hold lists share the room that the others leave."""
    room = width - GAP * (len(columns) - 1)
    n_list_columns = 0
    for column in columns:
        texts = [cell for cell in column if isinstance(cell, str)]
        if len(texts) == len(column):
            room -= max(cell_len(printable(text)) for text in texts)
        else:
            n_list_columns += 1
    return max(room // max(n_list_columns, 1), NARROWEST_LIST)


def _cell(cell: Cell, list_width: int) -> RenderableType:
    if isinstance(cell, list):
        return Text(_wrap_labels(cell, list_width))
    text = printable(cell)
    n_blanks = len(text) - len(text.rstrip())
    if n_blanks:
        # Rich would drop them, and they keep a number in line with one that has a star after it.
        return Padding(Text(text.rstrip()), (0, n_blanks, 0, 0))
    return Text(text)


def _wrap_labels(labels: Sequence[str], width: int) -> str:
    """Break a list only at its commas. Rich would also break a label at a blank inside it."""
    lines: list[str] = []
    for label in map(printable, labels):
        if lines and cell_len(f"{lines[-1]}, {label},") <= width:
            lines[-1] += f", {label}"
        else:
            lines.append(label)
    return ",\n".join(lines)
