"""What a paper gets: figures at a journal's width, the table, and the methods paragraph."""

import html
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from matplotlib import image, style
from matplotlib.figure import Figure
from matplotlib.text import Text
from numpy.testing import assert_allclose
from typer.testing import CliRunner

import bayesclust as bc
from bayesclust.analysis.result import Analysis
from bayesclust.cli import app
from bayesclust.display.plots import canvas, lettering
from bayesclust.display.report_parts import STYLE
from bayesclust.display.reporting import analysis_page
from bayesclust.exporting import table
from bayesclust.exporting.methods import methods_files
from problems import planted

pytestmark = pytest.mark.posterior

SAVED = Path(__file__).parents[1] / "released" / "saved"
LABELS = ["50% & $x_1$", "<b>", "[a]", "cow", "hen", "owl", "elm"]
QUICK = {"effort": 0.1, "progressbar": False}


@pytest.fixture(scope="module")
def result():
    features = [LABELS[:3], LABELS[2:6]]
    options = {"labels": LABELS, "rho": 1, "participants": 12, "weight_sd": 0.03}
    data = bc.simulate(features, [0.4, 0.3], random_seed=0, **options)
    return bc.analyse(data, rho=1, resamples=12, random_seed=7, **QUICK)


def cells_of(page):
    rows = re.findall("<tr>(.*?)</tr>", page, re.DOTALL)
    cells = [re.findall("<t[dh] [^>]*>(.*?)</t[dh]>", row) for row in rows]
    return [[" ".join(html.unescape(cell).split()) for cell in row] for row in cells]


def test_the_main_figure_holds_the_summary(result):
    members, weights, support = bc.plots.overview(result, fig=Figure())
    summary = result.summary()
    items = np.array([label.get_text() for label in members.get_xticklabels()])
    assert [set(items[row.get_xdata()]) for row in members.lines] == [*map(set, summary["items"])]
    intervals, points = weights.collections
    assert_allclose(np.array(intervals.get_segments())[:, :, 0], summary[["lower", "upper"]])
    assert_allclose(points.get_offsets()[:, 0], summary["weight"])
    assert_allclose([bar.get_width() for bar in support.containers[0]], summary["support"])


def test_both_tables_hold_the_summary_and_labels_stay_text(result):
    named = result.rename({"F1": "*a* & #1"})
    features = table.feature_table(named)
    first = named.summary().iloc[0]
    figures = [
        f"{first['explains']:.0%}",
        f"{first['weight']:.2f}",
        f"{first['lower']:.2f} to {first['upper']:.2f}",
        f"{first['support']:.2f}",
    ]
    page = table.as_html(features)
    assert cells_of(page)[1] == ["*a* & #1", ", ".join(first["items"]), *figures]
    assert "<b>" not in page
    latex = table.as_latex(features)
    assert r"50\% \& \$x\_1\$, \textless{}b\textgreater{}, {[}a]" in latex
    assert "\n{*}a{*} \\& \\#1 & " in latex
    assert " & ".join(figures).replace("%", r"\%") in latex


def test_the_methods_give_the_runs_own_settings_and_every_reference(result):
    files = methods_files(replace(result, version="0.0.9"))
    paragraph, _, *references = files["methods.txt"].split("\n\n")
    for words in (
        "bayesclust 0.0.9 to analyse similarities between 7 items, from 12 participants.",
        "each of 12 bootstrap resamples of the participants",
        "We fixed ρ at 1, which is additive clustering (Shepard & Arabie, 1979).",
        f"was estimated as {result.fit.sigma:.3g}.",
        "allow for differences between participants",
        "The random seed was 7, and the search effort was 0.1.",
    ):
        assert words in paragraph
    assert "interval for ρ" not in paragraph
    cited = ",".join(re.findall(r"\\citep\{(.*?)\}", files["methods.tex"])).split(",")
    assert sorted(cited) == re.findall(r"@\w+\{(\w+),", files["references.bib"])
    assert len(references) == len(cited)
    assert files["methods.tex"].isascii()


@pytest.mark.parametrize(
    ("name", "present", "absent"),
    [
        ("v4-analysis", ["as independent", "we estimated ρ"], ["lasso"]),
        ("v6-analysis-by-group", ["in 2 groups", "hierarchical", "Carroll"], ["additive"]),
        ("v9-analysis-choices", ["choices among", "posterior modes"], ["Gaussian"]),
    ],
)
def test_the_methods_are_those_of_the_saved_run(name, present, absent):
    paragraph = methods_files(bc.load(SAVED / f"{name}.json"))["methods.txt"].split("\n")[0]
    assert [words for words in present if words not in paragraph] == []
    assert [words for words in absent if words in paragraph] == []


@pytest.mark.slow
def test_features_are_named_and_drawn_again_without_a_new_analysis(result, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("references.bib").write_text("mine")
    bc.export(replace(result, command="bayesclust analyse my.csv"), ".")
    with pytest.raises(bc.InputError, match="overwrite=True"):
        bc.export(result, ".")

    def run(*arguments):
        return CliRunner().invoke(app, ["export", *arguments])

    saved = Path("analysis.json").read_bytes()
    Path("other.json").write_bytes(saved)
    for arguments, cause in (
        ([".", "--name", "F1=pets"], "--overwrite"),
        ([".", "--name", "F9=pets", "--overwrite"], "no feature 'F9'"),
        ([".", "--name", "pets", "--overwrite"], "OLD=NEW"),
        (["fit.json", "--overwrite"], "analysis.json"),
        (["other.json", "--overwrite"], "with --out"),
    ):
        refused = run(*arguments)
        assert (refused.exit_code, cause in refused.stderr) == (2, True)
    assert Path("analysis.json").read_bytes() == saved

    result.rename({"F1": "named before"}).save("other.json", overwrite=True)
    assert run("other.json", "--name", "F1=birds", "--out", "again").exit_code == 0
    assert bc.load("again/fit.json").names == ("birds", "F2")
    assert run(".", "--name", "F1=pets", "--overwrite").exit_code == 0
    assert bc.load("analysis.json").summary().equals(result.rename({"F1": "pets"}).summary())
    assert "\npets & " in Path("for-paper/table.tex").read_text("utf-8")
    assert "bayesclust analyse my.csv" in Path("report.html").read_text("utf-8")
    assert Path("references.bib").read_text() == "mine"
    figures = sorted(Path("for-paper").glob("*.png"))
    assert [path.stem for path in figures] == [
        "features",
        "matrices",
        "memberships",
        "predictive-check",
    ]
    for path in figures:
        assert image.imread(path).shape[1] in (3.4 * 300, 7 * 300)
        assert re.search(rb"/MediaBox \[ 0 0 (244.8|504) ", path.with_suffix(".pdf").read_bytes())


@pytest.mark.slow
@pytest.mark.parametrize("n_items", [12, 81, 360])
def test_in_print_no_label_is_too_small_or_cut_off(n_items):
    members, data = planted(0, n_items, 6)
    labels = [f"a label that is as long as a whole statement {item}" for item in range(n_items)]
    data = bc.Similarity(data.values, labels, scale="identity")
    result = Analysis(bc.evaluate(data, members, rho=0.5, sigma=0.05))
    for picture in analysis_page(replace(result, command="none")).pictures:
        with style.context(["default", STYLE]):
            figure = canvas.PrintedFigure(layout="constrained")
            picture.draw(figure)
            figure.draw_without_rendering()
            drawn = figure.get_tightbbox()
        texts = [text for text in figure.findobj(Text) if text.get_text()]
        assert min(text.get_size() for text in texts) >= 5, picture.name
        assert (drawn.min > -0.01).all(), picture.name
        assert (drawn.max < figure.get_size_inches() + 0.01).all(), picture.name
        assert figure.get_figheight() < 9.7, picture.name


@pytest.mark.slow
@pytest.mark.skipif(shutil.which("pdflatex") is None, reason="needs pdfLaTeX on the PATH")
def test_latex_sets_the_table_and_the_methods(result, tmp_path):
    body = table.as_latex(table.feature_table(result)) + methods_files(result)["methods.tex"]
    opening = r"\documentclass{article}\usepackage{array,booktabs,natbib}\begin{document}"
    (tmp_path / "paper.tex").write_text(f"{opening}\n{body}\\end{{document}}", "utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    assert b"Output written" in subprocess.check_output(command, cwd=tmp_path)


@pytest.mark.filterwarnings("error:Glyph")
@pytest.mark.parametrize("label", ["\N{SCRIPT SMALL G}", "猫とうさぎ"])
def test_a_label_that_the_usual_font_lacks_is_drawn_in_another(result, label):
    """Matplotlib itself comes with a second font that has the first of these."""
    if "猫" in lettering.undrawable([label]):
        pytest.skip("needs a Japanese font")
    figure = Figure()
    bc.plots.overview(result.rename({"F1": label}), fig=figure)
    figure.draw_without_rendering()
    assert lettering.has_fallbacks(figure)


@pytest.mark.slow
def test_characters_that_no_font_has_bring_one_notice(result, tmp_path):
    if not lettering.undrawable(["\N{EGYPTIAN HIEROGLYPH A001}"]):
        pytest.skip("a font here has even hieroglyphs")
    with pytest.warns(bc.BayesclustWarning, match="No installed font") as caught:
        bc.export(result.rename({"F1": "\N{EGYPTIAN HIEROGLYPH A001}"}), tmp_path)
    assert [warning.message.code for warning in caught] == ["missing-font"]


def test_shortened_labels_can_be_told_apart():
    labels = [f"The service at the hotel was {word} overall" for word in ("great", "dire")]
    assert lettering.shortened([*labels, "cat"], 1.1, 8) == [
        "…great overall",
        "…dire overall",
        "cat",
    ]


def test_the_methods_do_not_estimate_what_the_features_cannot_identify():
    truth = {"model": "asymmetric", "rho": 1, "asymmetry": 0.5, "sigma": 0.02}
    data = bc.simulate([LABELS[:3]], [0.4], labels=LABELS, random_seed=0, **truth)
    fit = bc.search(data, model="asymmetric", rho=1, max_features=1, **QUICK)
    paragraph = methods_files(Analysis(fit))["methods.txt"]
    assert "We left the asymmetry λ free, but these features did not identify it." in paragraph
    assert "stopped at a limit of 1" in paragraph
