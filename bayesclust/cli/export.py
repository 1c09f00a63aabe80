"""``bayesclust export``: name the features of a saved analysis, and draw it again."""

from pathlib import Path
from typing import Annotated

import typer

from bayesclust.analysis.findings import finding_name
from bayesclust.analysis.fit import Fit
from bayesclust.analysis.result import Analysis
from bayesclust.cli import console, options, output
from bayesclust.display.analyses import analysis_blocks
from bayesclust.display.fits import DOUBTFUL
from bayesclust.display.reporting import analysis_page
from bayesclust.errors import InputError
from bayesclust.exporting import contents
from bayesclust.exporting.folder import check_destination
from bayesclust.storage.saving import load


def export_command(
    saved: Annotated[
        Path,
        typer.Argument(
            metavar="RESULTS", help="A folder that analyse --out wrote, or its analysis.json."
        ),
    ],
    names: Annotated[
        list[str] | None,
        typer.Option(
            "--name",
            metavar="OLD=NEW",
            help="Name a feature, as in --name F1=berries. Repeat it for each feature.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Write to this folder, and not to the analysis's own."),
    ] = None,
    title: options.Title = None,
    overwrite: options.Overwrite = False,
) -> None:
    with console.reporting():
        file = saved / contents.ANALYSIS if saved.is_dir() else saved
        result = None if saved.is_dir() and not file.exists() else load(file)
        if not isinstance(result, Analysis):
            raise InputError(
                f"{saved} does not hold a whole analysis. Give the {contents.ANALYSIS} that "
                "bayesclust analyse --out wrote."
            )
        if out is None and file.name != contents.ANALYSIS:  # its folder may hold another's results
            raise InputError(f"Say which folder to write the results of {file} to, with --out.")
        result = result.rename(_parse_names(names or [], result.fit))
        folder = file.parent if out is None else out
        check_destination(folder, overwrite, contents.OF_A_FIT)
        files = contents.analysis_files(result, analysis_page(result).with_title(title))
        output.keep(files, folder, overwrite, interrupted=False)
        console.show(analysis_blocks(result))


def _present_name(name: str, fit: Fit) -> str:
    """A feature still answers to its number, so that a command can be run again with more names."""
    name = name.removesuffix(DOUBTFUL)  # as the table shows a tentative feature
    present = dict(zip(fit.solution.space.names(fit.solution.members), fit.names, strict=True))
    versions = name.split("+")
    if name in fit.names or not set(versions) <= set(present):
        return name
    return finding_name([present[version] for version in versions], fit.names)


def _parse_names(entries: list[str], fit: Fit) -> dict[str, str]:
    names: dict[str, str] = {}
    for entry in entries:
        old, _, new = (part.strip() for part in entry.partition("="))
        old = _present_name(old, fit)
        if not new:
            raise InputError(f"--name takes OLD=NEW, such as F1=berries, and not {entry!r}.")
        if old in names:
            raise InputError(f"--name gives {old!r} two names. Keep only one of them.")
        names[old] = new
    return names
