"""Writing that loses nothing: files are either all the old ones, or all the whole new ones."""

import ctypes
import os
import secrets
import shutil
import signal
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import islice
from pathlib import Path

from bayesclust.errors import InputError
from bayesclust.interrupts import deferring

MOST_MIRRORED = 1000  # entries, beyond which a folder is too large for a stand-in


def check_absent(path: Path, overwrite: bool) -> None:
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists. To replace it, pass overwrite=True.")


def write_file(path: Path, content: bytes) -> None:
    target = path.resolve()  # through any link, which stays a link
    with _naming(path), ExitStack() as cleanup:
        _stage(target, content, cleanup).replace(target)


def write_together(folder: Path, contents: Mapping[str, bytes | None]) -> None:
    """Replace these files of a folder, and remove those whose content is None, all or nothing."""
    with (
        deferring(signal.SIGINT, signal.SIGTERM),
        _naming(folder),
        _behind_a_stand_in(folder.resolve()) as real,
        ExitStack() as cleanup,
        ExitStack() as undo,
    ):
        staged: dict[Path, Path | None] = {}
        for name, content in contents.items():
            target = real / name if content is None else (real / name).resolve()
            staged[target] = None if content is None else _stage(target, content, cleanup)
        for target, new in staged.items():
            if os.path.lexists(target):
                old = target.replace(_hidden_beside(target))
                undo.callback(old.replace, target)
                cleanup.push(lambda failure, *_, old=old: None if failure else old.unlink())
            if new is not None:
                new.replace(target)
                undo.callback(target.unlink)
        undo.pop_all()


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None


def _hidden_beside(path: Path) -> Path:
    return path.parent / f".bayesclust-{secrets.token_hex(8)}.tmp"


def _stage(target: Path, content: bytes, cleanup: ExitStack) -> Path:
    """Write a temporary file beside the target, with the target's permissions."""
    temporary = _hidden_beside(target)
    with temporary.open("xb") as file:
        cleanup.callback(temporary.unlink, missing_ok=True)
        with suppress(OSError):  # there is no earlier file, or the file system has no modes
            shutil.copymode(target, temporary)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    return temporary


@contextmanager
def _behind_a_stand_in(folder: Path) -> Iterator[Path]:
    """Yield the folder, while a copy made of hard links holds its place.

    Several renames are not one step, so a process that is killed between them leaves a mixture.
    Two folders can change places in one step. Where they cannot, this yields the folder as it is.
    """
    aside, is_aside = _hidden_beside(folder), False
    with suppress(OSError):
        is_small = len(list(islice(folder.rglob("*"), MOST_MIRRORED))) < MOST_MIRRORED
        # A kill would strand the user's shell in the hidden folder, if it stands inside.
        if is_small and not Path.cwd().is_relative_to(folder):
            shutil.copytree(folder, aside, symlinks=True, copy_function=os.link)
            is_aside = _exchange(folder, aside)
    try:
        yield aside if is_aside else folder
    finally:
        if is_aside and not _exchange(folder, aside):
            raise InputError(f"Cannot put {folder} back in its place. It is now {aside}.")
        shutil.rmtree(aside, ignore_errors=True)


def _exchange(one: Path, other: Path) -> bool:
    """Swap two paths atomically, and say if that worked. Python has no function for it."""
    if sys.platform != "linux":
        return False
    here, exchange = -100, 2  # AT_FDCWD and RENAME_EXCHANGE
    rename = getattr(ctypes.CDLL(None), "renameat2", None)
    return rename is not None and rename(here, bytes(one), here, bytes(other), exchange) == 0
