"""When a table could not be read as it seemed: what each other layout would make of it."""

from collections.abc import Callable, Iterator

from bayesclust.data.parsed import Parsed
from bayesclust.errors import InputError, Unclear, counted, listed
from bayesclust.pasting import to_paste
from bayesclust.reading.layouts.confusions import how_to_swap
from bayesclust.reading.layouts.sortings import is_question
from bayesclust.reading.options import BY_COLUMN, BY_ROW
from bayesclust.reading.table import NUMBER, Table

MOST_TRIED = 300_000  # cells; a larger table is not read again


def advise(error: InputError, table: Table, read_as: Callable[[str], Parsed]) -> list[str]:
    if table.cells.size > MOST_TRIED:
        return []
    advice, header = list(_readings(error, read_as)), table.cells[0]
    if 2 * sum(map(is_question, header)) > len(header) and "layout=" not in str(error):
        advice.append("If the questions are pairs, name each after its items, as in 'cup_mug'.")
    if not (advice or "=" in str(error) or any(map(NUMBER.fullmatch, table.cells.flat))):
        advice.append(f"For lists of the items in each pile, pass {to_paste(layout='piles')}.")
    return advice


def _readings(error: InputError, read_as: Callable[[str], Parsed]) -> Iterator[str]:
    is_unclear = isinstance(error, Unclear)
    layouts = ["pairs", "stack", "wide", "piles", "confusions", "coordinates"]
    fitting: list[str] = []
    for layout in layouts + [BY_ROW, BY_COLUMN] * is_unclear:
        # A list of numbers can be cut into small squares, but nothing else fits a stack by chance.
        is_beaten = "stack" in fitting or (layout == "stack" and "pairs" in fitting)
        if is_beaten or f'layout="{layout}"' in str(error):
            continue
        try:
            parsed = read_as(layout)
        except InputError:
            continue
        if _is_credible(layout, parsed, is_unclear):
            fitting.append(layout)
            labels, people = parsed.responses.labels, parsed.responses.participants
            by = f" and {counted(len(people), 'participant')}" if people else ""
            yield (
                f"{to_paste(layout=layout)} would read {counted(len(labels), 'item')} "
                f"({listed(labels, 2)}){by}{how_to_swap(parsed)}."
            )


def _is_credible(layout: str, parsed: Parsed, is_unclear: bool) -> bool:
    """Some layouts fit nearly any table, and so prove little."""
    source = parsed.responses
    if any(note.code in ("labels", "unshown") for note in parsed.notes):
        return False
    if layout == "piles" and len({bool(NUMBER.fullmatch(x)) for x in source.labels}) > 1:
        return False
    needs_people = layout in ("stack", "piles") or (layout == "coordinates" and not is_unclear)
    return len(source.participants) > 1 or not needs_people
