"""``--out DIR``: a folder of results that belong together."""

import os
import shutil
import tempfile
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from bayesclust.analysis.groups import compare_groups, has_groups
from bayesclust.analysis.result import Analysis
from bayesclust.cli import console
from bayesclust.display.page import page_html
from bayesclust.display.spreadsheet import table_csv
from bayesclust.errors import InputError, listed
from bayesclust.files import write_together
from bayesclust.results import result_as_file
from bayesclust.storage.document import as_document
from bayesclust.storage.fits import encode_fit

Files = dict[str, bytes | None]  # None removes the file

REPORT = "report.html"
FIT = "fit.json"
FEATURES = "features.csv"
MEMBERSHIPS = "memberships.csv"
POSTERIOR = "posterior.nc"
ANALYSIS = "analysis.json"
PEOPLE = "individual-weights.csv"
GROUPS = "group-differences.csv"
COMPARISON = "comparison.json"

# A command replaces or removes only the files of its own kind.
OF_A_FIT = REPORT, FIT, FEATURES, MEMBERSHIPS, POSTERIOR, ANALYSIS, PEOPLE, GROUPS
OF_STRUCTURES = REPORT, "structures.json", "feature-probabilities.csv"
OF_A_COMPARISON = REPORT, COMPARISON
UNFINISHED = "interrupted"  # the subfolder for a stopped run that would replace results


def earlier_results(folder: Path, names: Iterable[str]) -> list[str]:
    return [name for name in names if (folder / name).exists()]


def check_destination(folder: Path, overwrite: bool, names: Iterable[str] = OF_A_FIT) -> None:
    """Find out now, and not after the search, whether the results can be kept."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"Cannot write to the folder {folder}: {cause}.") from None
    earlier = earlier_results(folder, names)
    blocked = [name for name in earlier if (folder / name).is_dir()]
    if blocked:
        raise InputError(f"Cannot write {listed(blocked)} in {folder}: a folder has that name.")
    if earlier and not overwrite:
        raise InputError(
            f"{folder} already holds {listed(earlier)}. Pass --overwrite to replace them."
        )
    locked = [name for name in earlier if _is_locked(folder / name)]
    if locked:
        raise InputError(
            f"Cannot replace {listed(locked)} in {folder}. If another program has it open, such as "
            "Excel, close it there."
        )


def _is_locked(file: Path) -> bool:
    """Windows does not let a file be replaced while a program has it open."""
    if not os.access(file, os.W_OK):  # it would not open for writing, locked or not
        return False
    try:
        file.open("r+b").close()
    except PermissionError:
        return True
    return False


def fit_files(
    result: Analysis, notices: list[str], command: str, title: str | None = None
) -> Files:
    """Make every file in memory before replacing any."""
    fit = result.fit
    posterior = result.posterior
    files: Files = dict.fromkeys(OF_A_FIT)  # earlier ones belong to the fit that is replaced
    files[REPORT] = page_html(result, notices, command, title).encode()
    files[FIT] = as_document(encode_fit(fit))
    if result.stability is None:
        files[FEATURES] = table_csv(fit.summary(posterior))
    else:
        files[FEATURES] = table_csv(result.summary())
        files[MEMBERSHIPS] = table_csv(result.stability.memberships())
    if fit.individual_weights is not None:
        people = pd.concat([fit.individual_weights, fit.individual_constants], axis=1)
        files[PEOPLE] = table_csv(people)
    if posterior is not None and has_groups(fit):
        files[GROUPS] = table_csv(compare_groups(fit, posterior))
    if posterior is not None:
        from bayesclust.stacks import netcdf_bytes

        files[POSTERIOR] = netcdf_bytes(posterior)
    return files


def analysis_files(result: Analysis, notices: list[str], command: str, title: str | None) -> Files:
    files = fit_files(result, notices, command, title)
    files[ANALYSIS] = result_as_file(result)
    return files


def keep(files: Files, folder: Path, overwrite: bool, interrupted: bool) -> None:
    """Write the files to the folder or, if that fails after all the work, to a new one."""
    if interrupted and earlier_results(folder, files):
        # The earlier results may be finished ones, which these must not replace.
        folder = folder / UNFINISHED
        overwrite = True
    try:
        check_destination(folder, overwrite, files)  # another run may have finished meanwhile
        write_together(folder, files)
    except InputError as error:
        raise InputError(f"{error} {_rescue(files, folder)}") from None
    names = ", ".join(name for name, content in files.items() if content is not None)
    if not folder.name:  # "." would be lost before the full stop
        folder = folder.resolve()
    console.remark(f"Wrote {names} to {folder}.")


def _rescue(files: Files, folder: Path) -> str:
    """Try a new folder beside it, and then one among the temporary files. Say how that went."""
    folder = folder.resolve()
    for parent in folder.parent, None:
        try:
            spare = Path(tempfile.mkdtemp(prefix=f"{folder.name}-", dir=parent))
        except OSError:
            continue
        try:
            write_together(spare, files)
        except InputError:
            shutil.rmtree(spare, ignore_errors=True)
        else:
            return f"Nothing there was changed, and this run's results are in {spare}."
    return "Nothing there was changed, and no other folder could take the results."
