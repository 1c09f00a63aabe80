"""Where the chains run, and what they print."""

import functools

import joblib
import numpy as np
import pandas as pd
import pytest

import bayesclust as bc
from problems import planted

pytestmark = [pytest.mark.posterior, pytest.mark.slow]
DATA = planted(0, 8, 2)[1]
sample = functools.partial(
    bc.sample_structures,
    DATA,
    sigma=0.05,
    max_features=4,
    effort=0.1,
    random_seed=0,
    progressbar=False,
)


@pytest.fixture(autouse=True)
def restart_and_run_on(monkeypatch):
    """Make the chains travel three times: a round, a restart, and one round more."""
    shortfalls = iter([50.0, 1.1, 1.0] * 10)
    monkeypatch.setattr("bayesclust.structures.running.could_converge", lambda n_draws: True)
    monkeypatch.setattr(
        "bayesclust.structures.mixing.Mixing.shortfall", property(lambda _: next(shortfalls))
    )


def assert_same(posterior, expected):
    assert repr(posterior) == repr(expected)
    np.testing.assert_equal(posterior.sample.runs, expected.sample.runs)


def test_a_seed_fixes_the_draws_for_any_number_of_threads():
    posterior = sample(draws=20, n_jobs=1)
    assert_same(sample(draws=20, n_jobs=2), posterior)
    last_rhos = posterior.idata.posterior["rho"].to_numpy()[:, -1]
    other_rhos = sample(draws=20, random_seed=1).idata.posterior["rho"].to_numpy()[:, -1]
    assert len({*last_rhos, *other_rhos}) == 8


def test_processes_give_the_same_draws_from_read_only_arrays():
    options = {"draws": 20, "keep": [[0, 1, 2]], "n_jobs": 2}
    with joblib.parallel_config(backend="loky", max_nbytes=1, mmap_mode="r"):
        posterior = sample(**options)
    assert_same(posterior, sample(**options))


def test_a_dask_cluster_runs_the_chains_and_their_rivals():
    distributed = pytest.importorskip("distributed")
    expected = sample(draws=20)
    cluster = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with distributed.Client(**cluster) as client, joblib.parallel_config(backend="dask"):
        with distributed.get_task_stream(client) as sampling:
            posterior = sample(draws=20)
        with distributed.get_task_stream(client) as weighing:
            factors = posterior.bayes_factor("mixed")
    assert len(sampling.data) >= 3
    assert weighing.data
    assert_same(posterior, expected)
    pd.testing.assert_frame_equal(factors, expected.bayes_factor("mixed"), check_exact=True)


def test_rivals_run_on_as_many_workers_as_the_posterior(monkeypatch):
    asked = set()

    def parallel(n_jobs, **options):
        asked.add(n_jobs)
        return joblib.Parallel(n_jobs, **options)

    monkeypatch.setattr("bayesclust.structures.running.Parallel", parallel)
    sample(draws=20, n_jobs=1).bayes_factor("mixed")
    assert asked == {1}
    sample(draws=20, n_jobs=1).bayes_factor("mixed", n_jobs=2)
    assert asked == {1, 2}


def test_a_quiet_posterior_stays_quiet(capfd, tmp_path):
    posterior = sample(sigma=0.1, effort=0.5, draws=500)
    assert posterior.converged
    posterior.bayes_factor("mixed")
    bc.report(posterior, tmp_path / "report.html")
    assert {0, 1, "mixed"} <= posterior.factors.rivals.keys()
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("progressbar", [False, True])
def test_a_stated_progressbar_wins(capfd, progressbar):
    posterior = sample(draws=20, progressbar=not progressbar)
    capfd.readouterr()
    posterior.bayes_factor("mixed", progressbar=progressbar)
    assert bool(capfd.readouterr().err) == progressbar
