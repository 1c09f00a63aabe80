"""Run benchmarks: ``python tests/benchmarks [NAME ...]``. With no name, run them all.

A name is a module here, or one of its parts, such as ``search`` or ``search.records``.
"""

import importlib
import sys
from pathlib import Path

TESTS = Path(__file__).parents[1]
sys.path += [str(TESTS), str(TESTS / "reading")]

MODULES = ["analysis", "search", "recovery", "posterior", "calibration", "structures", "models"]
MODULES += ["rho", "people", "theory", "triplets", "screening", "readers", "speed"]

if __name__ == "__main__":
    from harness import quiet

    quiet()
    for name in sys.argv[1:] or MODULES:
        module, _, chosen = name.partition(".")
        for part in importlib.import_module(module).PARTS:
            if chosen in ("", part.__name__):
                print(f"\n## {module}.{part.__name__}: {part.__doc__.splitlines()[0]}\n")
                part()
