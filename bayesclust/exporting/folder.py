"""Whether a folder can take a set of results."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path

from bayesclust.errors import InputError, listed
from bayesclust.exporting.contents import FOR_PAPER


def earlier_results(folder: Path, names: Iterable[str]) -> list[str]:
    return [name for name in names if (folder / name).exists()]


def check_destination(folder: Path, overwrite: bool, names: Iterable[str]) -> None:
    """Find out now, and not after the search, whether the results can be kept."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        cause = "it is a file" if isinstance(error, FileExistsError) else error.strerror
        raise InputError(f"Cannot write to the folder {folder}: {cause}.") from None
    if (folder / FOR_PAPER).is_file():
        raise InputError(f"Cannot make the folder {FOR_PAPER!r} in {folder}: a file has that name.")
    earlier = earlier_results(folder, names)
    blocked = [name for name in earlier if (folder / name).is_dir()]
    if blocked:
        raise InputError(f"Cannot write {listed(blocked)} in {folder}: a folder has that name.")
    if earlier and not overwrite:
        raise InputError(
            f"{folder} already holds {listed(earlier)}. To replace them, pass "
            "overwrite=True (--overwrite)."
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
