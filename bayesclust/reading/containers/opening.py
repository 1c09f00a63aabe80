"""What every container needs: its library, its limits, and a message if it is damaged."""

import importlib
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from types import ModuleType

from bayesclust.data.labels import MAX_BYTES
from bayesclust.errors import InputError


def optional(library: str, what: str) -> ModuleType:
    try:
        return importlib.import_module(library)
    except ImportError:
        raise InputError(
            f"Reading {what} needs the extra 'formats': pip install \"bayesclust[formats]\"."
        ) from None


@contextmanager
def naming_the_damage(message: str) -> Iterator[None]:
    """A library raises whatever the bad bytes happen to cause."""
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    except (InputError, MemoryError, PermissionError, IsADirectoryError):
        raise
    except Exception:
        raise InputError(message) from None


def check_unpacked_size(n_bytes: int) -> None:
    if n_bytes > MAX_BYTES:
        raise InputError(f"It unpacks to over {MAX_BYTES // 10**6} MB, which is the limit.")


def check_archive(archive: zipfile.ZipFile) -> None:
    check_unpacked_size(sum(member.file_size for member in archive.infolist()))
