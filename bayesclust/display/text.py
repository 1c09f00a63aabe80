"""Blocks as plain text. Labels are never read as markup, and control characters are escaped."""

import textwrap
from collections.abc import Iterable, Sequence

from rich.cells import cell_len

from bayesclust.display.blocks import Block, Facts, Heading, Remark, Table, printable

WIDTH = 100


def as_text(blocks: Iterable[Block], width: int = WIDTH) -> str:
    return "\n\n".join(_block(block, width) for block in blocks)


def _block(block: Block, width: int) -> str:
    match block:
        case Table():
            return "\n".join([*_table(block, width), *block.footnotes])
        case Facts(by_name):
            indent = max(map(len, by_name))
            return "\n".join(f"{name:<{indent}}  {value}" for name, value in by_name.items())
        case Remark(text, label):
            return textwrap.fill(printable(f"{label}: {text}"), width)
        case Heading(text):
            return text
    return textwrap.fill(block, width)


def _table(table: Table, width: int) -> list[str]:
    plain = [[printable(c) if isinstance(c, str) else "" for c in row] for row in table.rows]
    taken = sum(2 + max(map(cell_len, column)) for column in zip(table.header, *plain, strict=True))
    room = max(24, width - taken + len("Members") + 2)
    lines = [list(table.header)]
    for row, cells in zip(table.rows, plain, strict=True):
        lines.append(cells)
        for at, members in enumerate(row):
            if isinstance(members, list):
                cells[at], *rest = _member_lines(members, room)
                lines += [[line * (column == at) for column in range(len(row))] for line in rest]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["─" * own for own in widths])

    def pad(column: int, cell: str) -> str:
        space = " " * (widths[column] - cell_len(cell))
        return cell + space if column < table.n_left else space + cell

    return ["  ".join(map(pad, range(len(line)), line)).rstrip() for line in lines]


def _member_lines(items: Sequence[str], width: int) -> list[str]:
    """Wrap a list of labels without breaking any of them."""
    lines: list[str] = []
    for label in map(printable, items):
        if lines and cell_len(f"{lines[-1]}, {label},") <= width:
            lines[-1] += f", {label}"
        else:
            lines[-1:] = [*(line + "," for line in lines[-1:]), label]
    return lines
