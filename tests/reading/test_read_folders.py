"""A file, or a sheet, for each participant."""

import numpy as np
import pandas as pd
import pytest
from studies import LAYOUTS, Study, save
from typer.testing import CliRunner

import bayesclust as bc
from bayesclust.cli import app

STUDY = Study.draw(3)
TRIALS = pd.DataFrame(STUDY.trials(), columns=["subject", "item1", "item2", "rating"])
ONE_EACH = {
    "pairs": (
        lambda s, at: [
            ["a", "b", "rating"],
            *(row[1:] for row in s.trials() if row[0] == s.people[at]),
        ],
        "ratings",
        {},
    ),
    "matrices": (
        lambda s, at: [["", *s.labels], *s.labelled(s.matrix(at))[:: (-1) ** at]],
        "ratings",
        {},
    ),
    "matrices, as a stack": (
        lambda s, at: [["", *s.labels], *s.labelled(s.matrix(at))],
        "ratings",
        {"layout": "stack"},
    ),
    "wide": (lambda s, at: [s.pair_names("{} vs {}"), s.answers(at)], "ratings", {}),
    "cards": (
        lambda s, at: [["item", "pile"], *zip(s.labels, s.piles[at], strict=True)],
        "piles",
        {},
    ),
    "piles": (lambda s, at: s.lists(at), "piles", {"layout": "piles"}),
    "places": (
        lambda s, at: [["item", "x", "y"], *s.labelled(s.places[at])],
        "places",
        {"layout": "coordinates"},
    ),
}


@pytest.fixture
def folder(tmp_path):
    def folder(change=lambda table: table):
        for who, table in TRIALS.groupby("subject"):
            change(table).to_csv(tmp_path / f"{who}.csv", index=False)
        return tmp_path

    return folder


@pytest.mark.parametrize("name", ONE_EACH)
def test_each_file_is_a_participant(tmp_path, name):
    rows, kind, options = ONE_EACH[name]
    paths = [
        save(
            tmp_path / f"{who}.csv",
            rows(STUDY, at),
            separator=",;\t"[at % 3],
            case=[str, str.upper][at == 1],
        )
        for at, who in enumerate(STUDY.people)
    ]
    data = bc.read(tmp_path, **options)
    STUDY.check(data, kind)
    assert (data.participants, data) == (STUDY.people, bc.read(paths, **options))


def test_the_confusions_of_all_files_are_added_up():
    header, *rows = LAYOUTS["confusion trials"][0](STUDY)
    tables = [pd.DataFrame(rows[at::3], columns=header) for at in range(3)]
    STUDY.check(bc.read(tables, layout="confusions"), "confusions")


def test_other_files_are_named_and_passed_over(folder):
    for name in "README.txt", ".DS_Store", "P1.log", "~$P1.xlsx":
        (folder() / name).write_text("Nothing to see")
    data = bc.read(folder())
    STUDY.check(data, "ratings")
    assert "In the folder, 'P1.log' was skipped" in str(data)


def test_people_who_gave_up_do_not_stop_the_rest(folder):
    (folder() / "P8.csv").write_text("subject,item1,item2,rating")
    TRIALS[:1].assign(subject="P9").to_csv(folder() / "P9.csv", index=False)
    TRIALS[:9].to_csv(folder() / "P1_practice.csv", index=False)
    data = bc.read(folder())
    assert data.participants == [*STUDY.people, "P9"]
    assert [remark.code for remark in data.remarks] == ["files-skipped"] * 2


def test_a_file_that_cannot_be_read_is_named(folder):
    (folder() / "P9.csv").write_text("subject,item1,item2,rating\nP9,cup,mug,high")
    with pytest.raises(bc.InputError, match=r"P9\.csv: Row 2"):
        bc.read(folder())
    with pytest.raises(bc.InputError, match=r"P0\.csv: No such file"):
        bc.read([folder() / "P0.csv", folder() / "P1.csv"])
    with pytest.raises(bc.InputError, match="listed twice"):
        bc.read([folder() / "P1.csv"] * 2)


def test_one_name_in_two_files_could_be_one_person_or_two(folder):
    path = folder(lambda table: table.assign(subject=1))
    with pytest.raises(bc.InputError, match=r"participant=subject.*participant=file"):
        bc.read(path)
    assert bc.read(path, columns={"participant": "subject"}).participants == ["1"]
    assert bc.read(path, columns={"participant": "file"}).participants == STUDY.people


def test_groups_and_rows_are_chosen_across_files(folder):
    path = folder(
        lambda table: table.assign(group=np.where(table["subject"] == "P1", "old", "young"))
    )
    assert list(bc.read(path).groups.values())[:3] == ["old", "young", "young"]
    assert bc.read(path, where={"group": "young"}).participants == STUDY.people[1:]
    assert bc.read(path, where={"subject": ["P1", "P3"]}).participants == ["P1", "P3"]
    with pytest.raises(bc.InputError, match="has no 'ancient'"):
        bc.read(path, where={"group": "ancient"})


def test_files_that_do_not_belong_together_are_refused():
    squares = [pd.DataFrame(np.add.outer(range(n), range(n))) for n in (4, 5)]
    with pytest.raises(bc.InputError, match="4 items without labels"):
        bc.read(squares)
    with pytest.raises(bc.InputError, match="holds ratings but '2' holds sortings"):
        bc.read([TRIALS, pd.DataFrame({"item": STUDY.labels, "pile": STUDY.piles[0]})])


def test_the_command_line_takes_a_folder_or_several_files(folder):
    for paths in [folder()], sorted(folder().iterdir()):
        result = CliRunner().invoke(app, ["fit", *map(str, paths), "--rho", "1", "--no-posterior"])
        assert str(bc.read(folder())) in " ".join(result.output.split())


def test_the_files_together_have_the_limit_of_one(tmp_path):
    for name in "ab":
        with (tmp_path / f"{name}.csv").open("wb") as file:
            file.truncate(301_000_000)  # a hole, which takes no space
    with pytest.raises(bc.InputError, match="come to over 600 MB"):
        bc.read(tmp_path)


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_each_sheet_is_a_participant(tmp_path, suffix):
    sheets = {
        "About": pd.DataFrame(["Ratings of kitchen things"]),
        "Mean": STUDY.ratings.mean(axis=0),
    }
    with pd.ExcelWriter(path := tmp_path / f"data.{suffix}") as writer:
        for name, values in (sheets | dict(zip(STUDY.people, STUDY.ratings, strict=True))).items():
            frame = values if name == "About" else pd.DataFrame(values, STUDY.labels, STUDY.labels)
            frame.to_excel(writer, sheet_name=name)
    data = bc.read(path, layout="stack", dissimilarity=False)
    assert "'About' holds no similarities" in str(data)
    STUDY.check(data, "ratings")
    assert data.participants == STUDY.people
