"""The public `export`."""

import os
from pathlib import Path

from bayesclust.analysis.result import Analysis
from bayesclust.display.reporting import analysis_page
from bayesclust.errors import InputError
from bayesclust.exporting.contents import OF_A_FIT, analysis_files
from bayesclust.exporting.folder import check_destination
from bayesclust.files import write_together


def export(
    result: Analysis,
    folder: str | os.PathLike,
    *,
    title: str | None = None,
    overwrite: bool = False,
) -> None:
    """Write everything that a paper needs to a folder, as ``--out`` does.

    The folder gets the report, the saved analysis and its tables as CSV files. Its subfolder
    ``for-paper`` gets each figure as PDF and PNG, the table of features for LaTeX and for Word, a
    methods paragraph, and that paragraph's references in BibTeX.

    Parameters
    ----------
    result : the result of `analyse`
        It may come from `load`. To name its features, call its `rename` first.
    folder : path-like
    title : str, optional
        The title of the report.
    overwrite : bool, default False
        Whether to replace earlier results in the folder.
    """
    if not isinstance(result, Analysis):
        raise InputError(f"export takes the result of analyse, not a {type(result).__name__}.")
    path = Path(folder).expanduser()
    check_destination(path, overwrite, OF_A_FIT)
    page = analysis_page(result).with_title(title)
    write_together(path, analysis_files(result, page))
