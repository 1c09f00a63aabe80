"""``--out DIR``: a folder of results that belong together."""

import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from typer import Context

from bayesclust.cli import console
from bayesclust.errors import InputError
from bayesclust.exporting.contents import ANALYSIS, FIT, Files
from bayesclust.exporting.folder import check_destination, earlier_results
from bayesclust.files import write_together

FILES_OF_FEATURES = "keep", "candidates", "features"
UNFINISHED = "interrupted"  # the subfolder for a stopped run that would replace results


def check_out(context: Context, folder: Path, overwrite: bool, names: Sequence[str]) -> None:
    """As `check_destination`, and no result may take the place of a file that the command reads."""
    given = context.params
    inputs = [given["file"], *(given["more_files"] or ()), given["groups"]]
    for option in FILES_OF_FEATURES:
        if given.get(option) and Path(given[option]).name not in (FIT, ANALYSIS):
            inputs.append(given[option])  # an earlier fit may give way to one that builds on it
    for name in earlier_results(folder, names):
        if any(path and Path(path).exists() and (folder / name).samefile(path) for path in inputs):
            raise InputError(
                f"{folder / name} is one of this command's own input files, and the results would "
                "replace it. Give --out another folder."
            )
    check_destination(folder, overwrite, names)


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
    written = (name for name, content in files.items() if content is not None)
    names = ", ".join(dict.fromkeys(Path(name).parts[0] for name in written))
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
