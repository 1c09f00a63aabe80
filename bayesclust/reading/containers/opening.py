"""What every container needs: its library, its limits, and a message if it is damaged."""

import bz2
import gzip
import importlib
import lzma
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from bayesclust.data.labels import MAX_BYTES
from bayesclust.errors import InputError

COMPRESSED = (".gz", ".bz2", ".xz")
OPENERS: dict[bytes, Any] = {b"\x1f\x8b\x08": gzip.open, b"BZh": bz2.open, b"\xfd7z": lzma.open}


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


def unpacked(path: Path) -> bytes:
    """A file's contents, whether it is compressed or not."""
    with path.open("rb") as file:
        opener = OPENERS.get(file.read(3))
    if opener is None:
        return path.read_bytes()
    with naming_the_damage("It is compressed, and is damaged or cut short."), opener(path) as file:
        raw = file.read(MAX_BYTES + 1)
    check_unpacked_size(len(raw))
    return raw


def unpacked_path(path: Path) -> Path:
    """ratings.csv for ratings.csv.gz."""
    return path.with_suffix("") if path.suffix.lower() in COMPRESSED else path


def check_archive(archive: zipfile.ZipFile) -> None:
    check_unpacked_size(sum(member.file_size for member in archive.infolist()))
