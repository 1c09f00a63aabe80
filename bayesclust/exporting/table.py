"""The table of features, for LaTeX and for Word, by pandas' writers."""

import html
from typing import TYPE_CHECKING, Any

import pandas as pd

from bayesclust.analysis.result import Analysis
from bayesclust.display.analyses import listing_table
from bayesclust.display.blocks import Table, printable
from bayesclust.display.listing import findings, fit_note
from bayesclust.exporting.latex import with_symbols

if TYPE_CHECKING:
    from pandas.io.formats.style import Styler

TITLE = "The features and their weights."
# For LaTeX
LAST_LATIN_LETTER = "ž"
COMPACT = r"\footnotesize\setlength{\tabcolsep}{3pt}"
EMS_PER_CHARACTER = 0.5
COLUMN_GAP = 0.75  # ems
LONGEST_NAME = 12  # characters, beyond which it wraps
CHARACTERS_PER_LINE = 24  # of members, on a narrow page
MOST_LINES = 32  # in a table that cannot run on to another page
# For HTML
NO_BREAK = "\N{NO-BREAK SPACE}"
RULE = "1px solid black"


def feature_table(result: Analysis) -> Table:
    table = listing_table(result, findings(result))
    return table._replace(footnotes=[fit_note(result.fit), *table.footnotes])


def _frame(table: Table) -> pd.DataFrame:
    rows = [
        [cell if isinstance(cell, str) else ", ".join(cell) for cell in row] for row in table.rows
    ]
    return pd.DataFrame(rows, columns=["Feature", *table.header[1:]]).map(printable)


def _styler(frame: pd.DataFrame, escape: str, **options: Any) -> "Styler":
    styler = frame.style.set_uuid("features").hide(axis="index")
    return styler.format(escape=escape, **options).format_index(escape=escape, axis="columns")


def _column_format(frame: pd.DataFrame) -> str:
    """The members take whatever room the other columns leave."""
    lengths = {name: max(len(name), frame[name].str.len().max()) for name in frame}
    del lengths["Members"]
    longest_word = max(map(len, " ".join(frame["Feature"]).split()))
    lengths["Feature"] = max(min(lengths["Feature"], LONGEST_NAME), longest_word) + 2
    taken = EMS_PER_CHARACTER * sum(lengths.values()) + COLUMN_GAP * frame.shape[1]
    widths = f"{EMS_PER_CHARACTER * lengths['Feature']:g}em", rf"\dimexpr\linewidth-{taken:g}em"
    wrapping = "".join(rf">{{\raggedright\arraybackslash}}p{{{width}}}" for width in widths)
    return wrapping + "r" * (frame.shape[1] - 2)


def as_latex(table: Table) -> str:
    frame = _frame(table)
    n_lines = sum(len(members) // CHARACTERS_PER_LINE + 1 for members in frame["Members"])
    is_long = n_lines > MOST_LINES
    packages = "array,booktabs,longtable" if is_long else "array,booktabs"
    # The notes may name features, and so are escaped as cells are.
    notes = pd.DataFrame([" ".join([TITLE, *table.footnotes])])
    caption = _styler(notes, "latex", formatter=with_symbols).hide(axis="columns").to_string()
    styler = _styler(frame, "latex", formatter=with_symbols)
    if not is_long:  # a float starts again from the usual size
        styler.set_table_styles([{"selector": "footnotesize", "props": ":;"}])
    latex = styler.to_latex(
        column_format=_column_format(frame),
        environment="longtable" if is_long else "table",
        hrules=True,
        caption=(caption.strip(), TITLE),
        label="tab:features",
    )
    engine = " Its letters need XeLaTeX or LuaLaTeX." if max(latex) > LAST_LATIN_LETTER else ""
    return f"% This needs \\usepackage{{{packages}}}.{engine}\n{{{COMPACT}\n{latex}}}\n"


def as_html(table: Table) -> str:
    """A page of its own, to copy from a browser into a word processor."""
    frame = _frame(table)
    # A word processor may ignore a style that forbids a break.
    frame.iloc[:, 2:] = frame.iloc[:, 2:].replace(" ", NO_BREAK, regex=True)
    frame.columns = frame.columns.str.replace(" ", NO_BREAK)
    figures = list(frame.columns[2:])
    last_row = (frame.index[-1:], frame.columns)
    styler = (
        _styler(frame, "html")
        .set_table_attributes('style="border-collapse: collapse" cellpadding="4"')
        .set_caption(html.escape(" ".join([TITLE, *table.footnotes])))
        .set_properties(**{"vertical-align": "top"})
        .set_properties(subset=figures, **{"text-align": "right"})
        .set_properties(subset=last_row, **{"border-bottom": RULE})
        .set_table_styles(
            [
                {"selector": "th", "props": f"border-top: {RULE}; border-bottom: {RULE};"},
                {"selector": "th.col0, th.col1, caption", "props": "text-align: left;"},
            ]
        )
    )
    return styler.to_html(doctype_html=True)
