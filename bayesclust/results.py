"""What every result can do for its user: show itself and, for some, save itself.

`display` and `storage` import the results, and so register their functions for each type here.
"""

import os
from functools import singledispatch
from importlib import import_module
from pathlib import Path
from typing import Any, TypeAlias

from bayesclust.files import check_absent, write_file

# ArviZ 0's class of that name, or ArviZ 1's DataTree. No one type can be checked against both.
InferenceData: TypeAlias = Any


@singledispatch
def result_as_text(result: object) -> str:
    raise NotImplementedError(f"No display is registered for {type(result).__name__}.")


@singledispatch
def result_as_html(result: object) -> str:
    raise NotImplementedError(f"No display is registered for {type(result).__name__}.")


@singledispatch
def result_as_file(result: object) -> bytes:
    raise NotImplementedError(f"No saved format is registered for {type(result).__name__}.")


def _register() -> None:
    """A result may have been unpickled before any public name was used."""
    import_module("bayesclust.public")


class Result:
    def __repr__(self) -> str:
        _register()
        return result_as_text(self)

    def _repr_html_(self) -> str:
        _register()
        return result_as_html(self)


class SavableResult(Result):
    def save(self, path: str | os.PathLike, *, overwrite: bool = False) -> None:
        """Write the data and everything that was found in them to one JSON file, for `load`."""
        file = Path(path).expanduser()
        check_absent(file, overwrite)
        _register()
        write_file(file, result_as_file(self))
