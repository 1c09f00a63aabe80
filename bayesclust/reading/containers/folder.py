"""Several files, such as one for each participant."""

import re
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from bayesclust.data.labels import MAX_BYTES
from bayesclust.data.parsed import Parsed
from bayesclust.errors import InputError, Note, Remark, listed
from bayesclust.reading.containers.opening import unpacked_path
from bayesclust.reading.joining import join
from bayesclust.reading.options import Options
from bayesclust.reading.rows import is_aggregate, is_practice
from bayesclust.reading.table import NoRows
from bayesclust.reading.words import composed

Source: TypeAlias = Path | pd.DataFrame
MAX_FILES = 10_000
ABOUT_THE_DATA = re.compile("readme|licen[cs]e|codebook", re.IGNORECASE)


def files_in(folder: Path, suffixes: Collection[str]) -> tuple[list[Path], tuple[Note, ...]]:
    """Its data files, with p2 before p10, and a note about any others."""

    def natural(path: Path) -> list[str]:
        return [
            part.zfill(20 * part.isdigit()) for part in re.split(r"(\d+)", path.name.casefold())
        ]

    entries = [
        path
        for path in sorted(folder.iterdir(), key=natural)
        if not path.name.startswith((".", "~$")) and not ABOUT_THE_DATA.match(path.name)
    ]
    files = [path for path in entries if unpacked_path(path).suffix.lower() in suffixes]
    files = [path for path in files if path.is_file()]
    files = [x for x in files if not (is_aggregate(x.stem) or is_practice(x.stem))] or files
    others = listed(path.name for path in sorted({*entries} - {*files}, key=natural))
    advice = "To read those, pass a list of the files."
    if not files:
        held = f", only {others}. {advice}" if others else "."
        raise InputError(f"The folder holds no data files{held}")
    text = f"In the folder, {others} was skipped, as no participant's data. {advice}"
    return files, (Remark("files-skipped", text),) if others else ()


def read_files(
    sources: Sequence[Source], read: Callable[[Source, Options], Parsed], options: Options
) -> Parsed:
    paths = [source for source in sources if isinstance(source, Path)]
    _check_limits(paths, len(sources))
    own, unwanted = options.for_part("file"), dict[str, InputError]()

    def parts() -> Iterator[tuple[str, Parsed]]:
        names = _names(sources)
        is_wanted = options.selection.keeps(names, ())
        for name, source in compress(zip(names, sources, strict=True), is_wanted):
            shown = source.name if isinstance(source, Path) else f"Table {name}"
            try:
                yield name, read(source, own)
            except NoRows as error:
                unwanted[shown] = error
            except InputError as error:
                raise InputError(f"{shown}: {error}") from None

    if (parsed := join(parts(), "file", options)) is None:
        if not unwanted:
            raise InputError("Every participant is left out, so nobody would be left.")
        raise InputError("{}: {}".format(*next(iter(unwanted.items()))))
    if unwanted:
        text = f"No row that counts is in {listed(unwanted)}, which was skipped."
        parsed = replace(parsed, notes=(*parsed.notes, Remark("files-skipped", text)))
    return parsed


def _check_limits(paths: list[Path], n_sources: int) -> None:
    if n_sources > MAX_FILES:
        raise InputError(f"There are {n_sources:,} files, and the limit is {MAX_FILES:,}.")
    if sum(path.stat().st_size for path in paths) > MAX_BYTES:
        raise InputError(f"The files come to over {MAX_BYTES // 10**6} MB, which is the limit.")
    resolved = pd.Index([path.resolve() for path in paths])
    if resolved.has_duplicates:
        raise InputError(f"{resolved[resolved.duplicated()][0].name} is listed twice.")


def _names(sources: Sequence[Source]) -> list[str]:
    """The files' stems, or else their folders' names, where those tell them apart."""
    paths = [source for source in sources if isinstance(source, Path)]
    stems = [unpacked_path(path).stem for path in paths]
    for names in stems, [path.parent.name for path in paths], [path.name for path in paths]:
        if all(names) and len({*map(str.casefold, names)}) == len(sources):
            return [composed(name) for name in names]
    return [str(at + 1) for at in range(len(sources))]
