"""Results as HTML, and the report as a browser sees it."""

import html
import json
import os
import re
import shlex
import shutil
import subprocess

import pandas as pd
import pytest
from typer.testing import CliRunner

import bayesclust as bc
from bayesclust.cli import app

SCRIPT = "<script>document.title='ran'</script>"
LABELS = [SCRIPT, "<img src=x onerror=alert(1)>", "a & b", "$x$", "日本", "f", "g"]
BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
PROBE = """<script>addEventListener("load", () => document.body.textContent = JSON.stringify({
    title: document.title,
    scripts: document.scripts.length,
    cells: [...document.querySelectorAll("td")].map(cell => cell.textContent),
    widths: [...document.images].map(image => image.naturalWidth),
    sources: [...document.querySelectorAll("[src], link")].map(tag => tag.src.slice(0, 5)),
    targets: [...document.links].map(link => !!document.querySelector(link.hash)),
}))</script>"""


@pytest.fixture(scope="module")
def data():
    features = [LABELS[:3], LABELS[3:5]]
    return bc.simulate(features, [0.4, 0.3], rho=0.8, sigma=0.01, labels=LABELS, random_seed=0)


@pytest.fixture(scope="module")
def fit(data):
    return bc.search(data, sigma=0.02, rho="free", effort=0.1, progressbar=False)


def code_in(page):
    return html.unescape(re.search("<code>(.*)</code>", page.read_text("utf-8"), re.DOTALL)[1])


def test_a_notebook_shows_members_settings_and_notices_as_text(fit):
    shown = fit.rename({"F1": "<i>"})._repr_html_()
    assert not re.search("<(script|img|i)[ >]", shown)
    for text in ", ".join(LABELS[:3]), "<i>", f"{fit.gcc:.2f}", *fit.notices:
        assert text in html.unescape(shown)


@pytest.mark.posterior
def test_names_reach_tables_plots_files_and_coordinates(fit, tmp_path):
    named = fit.rename({"F2": "pair"})
    named.save(tmp_path / "fit.json")
    posterior = bc.sample(named, draws=10, chains=1, progressbar=False)
    ticks = bc.plots.features(named)[1].get_xticklabels()
    assert (
        ["F1", "pair"]
        == list(bc.load(tmp_path / "fit.json").summary().index)
        == list(posterior.posterior["feature"].to_numpy())
        == [tick.get_text() for tick in ticks]
    )
    for names, message in ({"F3": "x"}, "no feature 'F3'"), (["x"], "1 names"), (["x", "x"], "'x'"):
        with pytest.raises(bc.InputError, match=message):
            fit.rename(names)


@pytest.mark.parametrize("rho", [None, 0.3])
def test_the_reports_python_call_repeats_the_fit(data, fit, tmp_path, rho):
    fit = fit.rename(["it's", "two"]).refit(rho=rho)
    bc.report(fit, tmp_path / "report.html")
    exec(code_in(tmp_path / "report.html"), names := {"bc": bc, "data": data})
    assert names["fit"] == fit
    with pytest.raises(bc.InputError, match="overwrite=True"):
        bc.report(fit, tmp_path / "report.html")


@pytest.mark.slow
def test_the_reports_command_repeats_the_fit(data, tmp_path):
    path = tmp_path / "my ratings.csv"
    pd.DataFrame(9 - 8 * data.values, LABELS, LABELS).to_csv(path)
    options = "--dissimilarity --scale 1 9 --sigma 0.2 --rho 0.5,1 --effort 0.1 --no-posterior"
    CliRunner().invoke(app, ["fit", str(path), *options.split(), "--out", str(tmp_path / "a")])
    _, *arguments = shlex.split(code_in(tmp_path / "a" / "report.html"))
    CliRunner().invoke(app, [*arguments, "--out", str(tmp_path / "b")])
    assert (tmp_path / "a" / "fit.json").read_text() == (tmp_path / "b" / "fit.json").read_text()


@pytest.mark.posterior
def test_a_fit_without_features_has_a_report(data, tmp_path):
    fit = bc.search(data, sigma=0.5, structure_cost=True, effort=0.1, progressbar=False)
    posterior = bc.sample(fit, draws=50, chains=2, random_seed=0, progressbar=False)
    bc.report(fit, tmp_path / "report.html", posterior=posterior)
    assert "stands out from the noise" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.posterior
@pytest.mark.skipif(BROWSER is None, reason="needs Chromium on the PATH")
@pytest.mark.slow
def test_in_a_browser_labels_stay_text_and_every_picture_loads(fit, tmp_path):
    page, fit = tmp_path / "report.html", fit.rename({"F1": SCRIPT})
    posterior = bc.sample(fit, draws=100, chains=2, random_seed=0, progressbar=False)
    bc.report(fit, page, posterior=posterior)
    page.write_text(page.read_text("utf-8") + PROBE, "utf-8")
    flags = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"]
    flags += ["--disable-background-networking", "--disable-component-update"]
    flags += ["--no-sandbox"] * (os.name == "posix" and os.geteuid() == 0)  # root has no sandbox
    command = [BROWSER, *flags, f"--user-data-dir={tmp_path / 'profile'}", "--dump-dom"]
    dom = subprocess.run([*command, page.as_uri()], capture_output=True, timeout=120, check=True)
    seen = json.loads(html.unescape(re.search("<body>(.*)</body>", dom.stdout.decode())[1]))

    assert (seen["title"], seen["scripts"]) == ("2 features of 7 items", 1)  # only the probe
    assert {SCRIPT, ", ".join(LABELS[:3]), f"{fit.weights.iloc[0]:.3f}"} <= set(seen["cells"])
    assert seen["sources"] == ["data:"] * 6
    assert min(seen["widths"]) > 300
    assert seen["targets"] == [True] * 7
