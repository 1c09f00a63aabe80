"""Writing that loses nothing: a file is written in full before it takes an earlier one's place."""

import os
import secrets
import shutil
import signal
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from bayesclust.errors import InputError
from bayesclust.interrupts import deferring


def check_absent(path: Path, overwrite: bool) -> None:
    if path.exists() and not overwrite:
        raise InputError(f"{path} exists. To replace it, pass overwrite=True.")


def write_file(path: Path, content: bytes) -> None:
    target = path.resolve()  # through any link, which stays a link
    temporary = _hidden_beside(target)
    with _naming_in_errors(path):
        try:
            _write_new(temporary, content, permissions_of=target)
            os.replace(temporary, target)
        finally:
            _remove(temporary)


def write_together(folder: Path, contents: Mapping[str, bytes | None]) -> None:
    """Replace these files of a folder, and remove those whose content is None.

    An error undoes every change, and Ctrl-C and SIGTERM wait until the end. Only SIGKILL or a
    crash between two renames leaves old files beside new ones, and each of them is then whole.
    """
    with deferring(signal.SIGINT, signal.SIGTERM), _naming_in_errors(folder):
        changes = [_Change(folder / name, content) for name, content in contents.items()]
        try:
            for change in changes:
                change.prepare()
            with ExitStack() as on_failure:
                for change in changes:
                    change.apply()
                    on_failure.callback(change.undo)
                on_failure.pop_all()
        finally:
            for change in reversed(changes):
                change.clean_up()


class _Change:
    """One file's replacement or, with no content, its removal."""

    def __init__(self, path: Path, content: bytes | None) -> None:
        self.content = content
        # A link is written through, but a removal takes only the link.
        self.target = path if content is None else path.resolve()
        self.existed = os.path.lexists(self.target)
        self.temporary = _hidden_beside(self.target)
        self.backup = _hidden_beside(self.target)
        self.needs_backup = False
        self.made_folder = False

    def prepare(self) -> None:
        """Do all that takes time or room on the disk, and leave the target as it is."""
        if self.content is None:
            return
        if not self.target.parent.exists():
            self.target.parent.mkdir()
            self.made_folder = True
        _write_new(self.temporary, self.content, permissions_of=self.target)
        if self.existed:
            # A copy, since moving the earlier file aside would leave its name empty for a moment.
            _write_new(self.backup, self.target.read_bytes(), permissions_of=self.target)

    def apply(self) -> None:
        if self.content is not None:
            os.replace(self.temporary, self.target)
        elif self.existed:
            os.replace(self.target, self.backup)

    def undo(self) -> None:
        if self.existed:
            self.needs_backup = True  # if the next line fails, it is the only copy
            os.replace(self.backup, self.target)
        elif self.content is not None:
            self.target.unlink()

    def clean_up(self) -> None:
        _remove(self.temporary)
        if not self.needs_backup:
            _remove(self.backup)
        if self.made_folder:
            with suppress(OSError):  # it holds the new files, unless they were undone
                self.target.parent.rmdir()


@contextmanager
def _naming_in_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror or error}.") from None


def _hidden_beside(path: Path) -> Path:
    # `tempfile` makes files that only their owner can read, which results should not inherit.
    return path.parent / f".bayesclust-{secrets.token_hex(8)}.tmp"


def _write_new(path: Path, content: bytes, *, permissions_of: Path) -> None:
    with path.open("xb") as file:
        with suppress(OSError):  # there is no earlier file, or the file system has no modes
            shutil.copymode(permissions_of, path)
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _remove(temporary: Path) -> None:
    with suppress(OSError):  # it was renamed or never made, and a stray one does no harm
        temporary.unlink()
