"""``--out DIR``: a folder of results that belong together."""

import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from bayesclust.bayes.marginal import Evidence
from bayesclust.display.page import write_page
from bayesclust.display.spreadsheet import write_features
from bayesclust.errors import InputError, listed
from bayesclust.files import replacing
from bayesclust.models.fit import Fit
from bayesclust.models.storage import write_fit

REPORT, FIT, FEATURES, POSTERIOR = NAMES = "report.html", "fit.json", "features.csv", "posterior.nc"


def check_destination(folder: Path, overwrite: bool) -> None:
    """Find out now, and not after the search, whether the results can be kept."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"Cannot write to the folder {folder}: {cause}.") from None
    earlier = [name for name in NAMES if (folder / name).exists()]
    if blocked := [name for name in earlier if (folder / name).is_dir()]:
        raise InputError(f"Cannot write {listed(blocked)} in {folder}: a folder has that name.")
    if earlier and not overwrite:
        raise InputError(
            f"{folder} already holds {listed(earlier)}. Pass --overwrite to replace them."
        )


def write_results(
    folder: Path,
    overwrite: bool,
    fit: Fit,
    posterior: Any,
    evidence: Evidence | None,
    notices: list[str],
    command: str,
) -> list[str]:
    """Write every file before replacing any, and return their names."""
    check_destination(folder, overwrite)  # another run may have finished meanwhile
    with ExitStack() as stack:
        write_fit(fit, stack.enter_context(replacing(folder / FIT)))
        write_features(fit, posterior, stack.enter_context(replacing(folder / FEATURES)))
        page = stack.enter_context(replacing(folder / REPORT))
        write_page(page, fit, posterior, evidence, notices, command)
        if posterior is not None:
            path = stack.enter_context(replacing(folder / POSTERIOR))
            posterior.to_netcdf(str(path), engine="h5netcdf")
    if posterior is not None:
        return list(NAMES)
    (folder / POSTERIOR).unlink(missing_ok=True)  # it belonged to the fit just replaced
    return [REPORT, FIT, FEATURES]
