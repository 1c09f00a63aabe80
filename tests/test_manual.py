"""The README, the manual and the notebooks say only what runs."""

import json
import re
import shlex
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest
from typer.testing import CliRunner

import bayesclust as bc
from bayesclust.cli import app

PROJECT = Path(__file__).parents[1]
README = PROJECT / "README.md"
PAGES = [README, *sorted(PROJECT.glob("docs/*.md"))]
NOTEBOOKS = sorted(PROJECT.glob("notebooks/*.ipynb"))


def each(name, paths):
    return pytest.mark.parametrize(name, paths, ids=lambda path: path.stem)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


@pytest.mark.slow
@pytest.mark.posterior
@each("page", [page for page in PAGES if blocks(page, "python")])
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(compile("\n".join(blocks(page, "python")), page.name, "exec"), names)
    plt.close("all")
    assert any(isinstance(value, bc.Fit) for value in names.values())


@pytest.mark.slow
def test_the_readme_leads_from_a_spreadsheet_to_a_report(tmp_path, monkeypatch):
    import openpyxl

    monkeypatch.chdir(tmp_path)
    items, rng = ["cat", "dog", "cow", "oak", "elm", "ash"], np.random.default_rng(0)
    workbook = openpyxl.Workbook()
    workbook.active.append(["participant", "item1", "item2", "rating"])
    for who in range(12):
        for i, j in zip(*np.triu_indices(6, 1), strict=True):
            rating = (7 if i // 3 == j // 3 else 2) + int(rng.integers(-1, 2))
            workbook.active.append([who + 1, items[i], items[j], rating])
    workbook.save("ratings.xlsx")
    (command,) = (block for block in blocks(README, "sh") if "ratings.xlsx" in block)
    result = CliRunner().invoke(app, shlex.split(command)[1:])
    assert result.exit_code == 0, result.output
    assert bc.load("results/fit.json").summary()["items"].iloc[0] in (items[:3], items[3:])
    assert "cat, dog, cow" in Path("results/report.html").read_text("utf-8")


@each("page", PAGES)
def test_links_lead_somewhere(page):
    broken = []
    for file, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        if not target.exists():
            broken.append(file)
        elif anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.M)
            if anchor not in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]:
                broken.append(f"{file}#{anchor}")
    assert broken == []


def test_the_layouts_that_are_shown_whole_can_be_read(tmp_path):
    page = (PROJECT / "docs/data.md").read_text("utf-8")
    whole = []
    for section in re.split("^##+ ", page, flags=re.M):
        heading = re.match(r"`([\w-]+)`", section)
        for text in re.findall(r"^```text\n(.*?)^```", section, re.S | re.M):
            if "cat" in text and "..." not in text:
                whole.append((heading and heading[1], text))
    assert [layout for layout, _ in whole[:3]] == [None] * 3  # the usual tables need no option
    assert len(whole) > 6
    for layout, text in whole:
        (tmp_path / "data.csv").write_text(text)
        assert bc.read(tmp_path / "data.csv", layout=layout).labels == ["cat", "dog", "oak", "elm"]


def test_every_public_name_is_in_the_manual():
    page = (PROJECT / "docs/python.md").read_text("utf-8")
    assert [name for name in bc.__all__ if f"`{name}" not in page] == []
    page = (PROJECT / "docs/results.md").read_text("utf-8")
    assert [name for name in bc.plots.__all__ if f"`{name}(" not in page] == []


@each("notebook", NOTEBOOKS)
def test_stored_outputs_are_whole_and_clean(notebook):
    cells = json.loads(notebook.read_text("utf-8"))["cells"]
    code = [cell for cell in cells if cell["cell_type"] == "code"]
    assert [cell["execution_count"] for cell in code] == list(range(1, len(code) + 1))
    for output in (output for cell in code for output in cell["outputs"]):
        assert output["output_type"] != "error"
        if output.get("name") == "stderr":
            lines = "".join(output["text"]).splitlines()
            assert [line for line in lines if not line.startswith("BayesclustWarning: ")] == []
        output.get("data", {}).pop("image/png", None)
        assert not re.search(r"site-packages|(?<![\w<])/\w+/\w+|\.py\b", json.dumps(output))


@pytest.mark.slow
@each("notebook", NOTEBOOKS)
def test_the_notebook_runs(notebook, tmp_path):
    nbclient, nbformat = map(pytest.importorskip, ["nbclient", "nbformat"])
    executed = nbclient.execute(nbformat.read(notebook, 4), cwd=tmp_path, timeout=600)

    def n_figures(cells):
        outputs = (output for cell in cells for output in cell.get("outputs", []))
        return sum("image/png" in output.get("data", {}) for output in outputs)

    assert n_figures(executed.cells) == n_figures(nbformat.read(notebook, 4).cells) > 0
