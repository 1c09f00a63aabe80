"""``--out DIR``: a folder of results that belong together."""

import tempfile
from pathlib import Path
from typing import Any

from bayesclust.bayes.evidence.marginal import Evidence
from bayesclust.display.page import page_html
from bayesclust.display.spreadsheet import features_csv
from bayesclust.errors import InputError, listed
from bayesclust.files import write_together
from bayesclust.models.fit import Fit
from bayesclust.models.storage import encode_fit

REPORT, FIT, FEATURES, POSTERIOR = NAMES = "report.html", "fit.json", "features.csv", "posterior.nc"
UNFINISHED = "interrupted"  # the subfolder for a stopped run that would replace results


def earlier_results(folder: Path) -> list[str]:
    return [name for name in NAMES if (folder / name).exists()]


def check_destination(folder: Path, overwrite: bool) -> None:
    """Find out now, and not after the search, whether the results can be kept."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"Cannot write to the folder {folder}: {cause}.") from None
    earlier = earlier_results(folder)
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
    """Make every file in memory before replacing any, and return their names."""
    contents = {
        REPORT: page_html(fit, posterior, evidence, notices, command).encode(),
        FIT: encode_fit(fit),
        FEATURES: features_csv(fit, posterior),
        POSTERIOR: None,  # an earlier one belongs to the fit that is being replaced
    }
    if posterior is not None:
        from bayesclust.bayes.stacks import netcdf_bytes

        contents[POSTERIOR] = netcdf_bytes(posterior)
    check_destination(folder, overwrite)  # another run may have finished meanwhile
    write_together(folder, contents)
    return [name for name, content in contents.items() if content is not None]
