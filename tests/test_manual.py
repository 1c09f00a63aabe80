"""The README, the manual and the notebooks say only what runs."""

import json
import re
import shlex
import shutil
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
import pytest
from typer.testing import CliRunner

import bayesclust as bc
from bayesclust.cli import COMMANDS, app

PROJECT = Path(__file__).parents[1]
README = PROJECT / "README.md"
PAGES = [README, *sorted(PROJECT.glob("docs/*.md"))]
NOTEBOOKS = sorted(PROJECT.glob("notebooks/**/*.ipynb"))


def each(name, paths):
    return pytest.mark.parametrize(name, paths, ids=lambda path: str(path.relative_to(PROJECT)))


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


def commands(page):
    """Each command's arguments. The README's first also installs the package."""
    lines = "".join(blocks(page, "sh")).splitlines()
    return [shlex.split(line.split("bayesclust ")[1]) for line in lines if "bayesclust " in line]


def without_figures(text):
    """The last digits of an interval differ between versions of the sampler."""
    return " ".join(re.sub(r"\d\.\d\d to \d\.\d\d|\d+\.\d\d\b(?= \(exact)", "#", text).split())


@pytest.mark.slow
@pytest.mark.posterior
@each("page", [page for page in PAGES if blocks(page, "python") or commands(page)])
def test_the_examples_run_and_print_what_is_shown(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "100")
    shutil.copy(PROJECT / "docs/animals.csv", ".")
    pd.read_csv("animals.csv").to_excel("ratings.xlsx", index=False)
    exec(compile("\n".join(blocks(page, "python")), page.name, "exec"), {})
    plt.close("all")
    printed = ""
    for arguments in commands(page):
        result = CliRunner().invoke(app, arguments)
        assert result.exit_code == 0, result.output
        printed += result.stderr + result.stdout
    if printed:
        for shown in blocks(page, "text"):
            for passage in shown.split("\n...\n"):
                assert without_figures(passage) in without_figures(printed)
        named = re.findall(r"`(results/[\w/.-]+)`", page.read_text("utf-8"))
        assert [path for path in named if not Path(path).exists()] == []


def test_the_error_that_is_shown_is_real(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ratings = pd.read_csv(PROJECT / "docs/animals.csv")
    ratings.loc[6, "rating"] = 99
    ratings.to_csv("ratings.csv", index=False)
    (shown,) = blocks(PROJECT / "docs/checks.md", "text")
    assert CliRunner().invoke(app, ["analyse", "ratings.csv"]).stderr.split() == shown.split()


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
    page = "".join((PROJECT / f"docs/{name}.md").read_text("utf-8") for name in ("data", "layouts"))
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


def test_every_public_name_and_command_is_in_the_reference():
    page = (PROJECT / "docs/reference.md").read_text("utf-8")
    entries = re.findall(r"^\.\. auto\w+:: (?:bayesclust\.)?(\w+)", page, re.M)
    assert set(bc.__all__) - set(entries) == {"analyze"}
    assert set(re.findall(r"^\| `([\w-]+)` \|", page, re.M)) == set(COMMANDS)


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
    stored = nbformat.read(notebook, 4)
    place = {"metadata": {"path": tmp_path}}
    client = nbclient.NotebookClient(nbformat.read(notebook, 4), resources=place, timeout=600)
    client.widget_registry.clear()  # its stand-in for a widget's output can deadlock the kernel
    executed = client.execute()
    n_sliders = sum("interact(" in cell.source for cell in stored.cells)  # which are stored empty

    def n_figures(cells):
        outputs = (output for cell in cells for output in cell.get("outputs", []))
        return sum("image/png" in output.get("data", {}) for output in outputs)

    assert n_figures(executed.cells) - n_sliders == n_figures(stored.cells) > 0
