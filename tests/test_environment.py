"""Machines and settings unlike the developers' own."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import bayesclust as bc

SAMPLE = """
import bayesclust as bc
fit = bc.evaluate(bc.datasets.kinship(), [["father", "mother", "son"]], rho="free", sigma=0.2)
idata = bc.sample(fit, resamples=0, random_seed=0)
print(float(idata.posterior["weight"].mean()))
"""


def python(*arguments, folder=None, status=0, **variables):
    environment = {**os.environ, **{name: str(value) for name, value in variables.items()}}
    result = subprocess.run(
        [sys.executable, *arguments], env=environment, cwd=folder, capture_output=True
    )
    assert result.returncode == status, result.stderr.decode()
    return result


@pytest.fixture
def install(tmp_path):
    """A copy of the package with no caches, which a process in that folder imports."""
    package, ignore = Path(bc.__file__).parent, shutil.ignore_patterns("__pycache__")
    return shutil.copytree(package, tmp_path / "bayesclust", ignore=ignore).parent


@pytest.mark.slow
def test_a_kernel_is_compiled_again_when_its_callee_changes(install):
    header = "from bayesclust.kernels import kernel\n"
    caller = f"{header}from .callee import inner\n@kernel\ndef outer(): return inner()\n"
    (install / "bayesclust/caller.py").write_text(caller)
    code = "from bayesclust.caller import outer; print(outer(), len(outer.stats.cache_hits))"
    printed = []
    for value in 1, 22, 22:
        (install / "bayesclust/callee.py").write_text(
            f"{header}@kernel\ndef inner(): return {value}"
        )
        printed.append(python("-c", code, folder=install).stdout.split())
    assert printed == [[b"1", b"0"], [b"22", b"0"], [b"22", b"1"]]


def nowhere_to_write(install):
    """Files stand where the caches' folders would go, since modes do not stop root."""
    for folder in {source.parent for source in install.rglob("*.py")}:
        (folder / "__pycache__").touch()
    (install / "file").touch()
    return {"folder": install, "HOME": install / "file/home", "NUMBA_CACHE_DIR": ""}


def test_a_read_only_install_imports(install):
    code = "import bayesclust as bc; print(bc.datasets.kinship().n_items)"
    result = python("-c", code, XDG_CACHE_HOME=install / "file", **nowhere_to_write(install))
    assert result.stdout.strip() == b"15"


@pytest.mark.slow
@pytest.mark.posterior
def test_a_read_only_install_samples_and_compiles_once_whatever_floatx_is(install):
    """With the variables that the manual names. One test, since a first compilation is slow."""
    cache = install / "cache"
    variables = nowhere_to_write(install) | {"NUMBA_CACHE_DIR": cache}
    runs = []
    for hash_seed, bits in enumerate([64, 32]):
        variables["PYTENSOR_FLAGS"] = f"base_compiledir={cache},floatX=float{bits}"
        variables["PYTHONHASHSEED"] = hash_seed  # the order of a set must not change the key
        runs.append(python("-c", SAMPLE, **variables))
    assert [b"Compiling" in run.stderr for run in runs] == [True, False]
    first, second = (float(run.stdout) for run in runs)
    assert first > 0.1
    assert first == second


@pytest.mark.slow
@pytest.mark.posterior
def test_without_that_variable_the_caches_are_temporary(install):
    code = "from bayesclust.pymc_stack import pytensor; print(pytensor.config.compiledir)"
    result = python("-c", code, PYTENSOR_FLAGS="floatX=float64", **nowhere_to_write(install))
    folder = Path(result.stdout.decode().strip())
    assert folder.parent.name.startswith("bayesclust-")
    assert not folder.exists()


@pytest.mark.posterior
def test_the_pymc_model_has_the_same_density_in_float32(sortings):
    import pytensor

    fit, values = bc.evaluate(sortings, [["father", "mother", "son"]], sigma=0.2), []
    for precision in "float64", "float32":
        with pytensor.config.change_flags(floatX=precision, mode="FAST_COMPILE"):
            model = bc.build_model(fit)
            values.append(model.compile_logp()(model.initial_point()))
    assert values[1] == pytest.approx(values[0], rel=1e-4)


@pytest.mark.parametrize("command", [[], ["fit"]])
def test_help_on_a_console_that_has_no_greek(command):
    result = python("-m", "bayesclust", *command, "--help", PYTHONIOENCODING="cp1252")
    assert result.stdout.decode().startswith("Usage: bayesclust")


@pytest.mark.posterior
def test_a_seed_of_128_bits(sortings, tmp_path):
    seed = 2**127 + 12345
    fit = bc.search(sortings, sigma=0.2, rho=1, effort=0.1, random_seed=seed, progressbar=False)
    fit.save(tmp_path / "fit.json")
    assert bc.load(tmp_path / "fit.json").settings.random_seed == seed
    options = {"draws": 20, "tune": 20, "chains": 1, "resamples": 5, "progressbar": False}
    one, same, other = (
        bc.sample(fit, random_seed=variant, **options).posterior["constant"]
        for variant in (seed, seed, seed + 2**100)
    )
    assert np.array_equal(one, same)
    assert not np.array_equal(one, other)
