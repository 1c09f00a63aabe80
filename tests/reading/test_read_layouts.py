"""Random data, written in each layout and dialect, read back as they were."""

import json
import os
import re
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from studies import LAYOUTS, Study, as_frame, random_style, save

import bayesclust as bc

EXPECTED = json.loads((Path(__file__).parents[1] / "cases/expected.json").read_text("utf-8"))
N_MIXES = int(os.environ.get("N_MIXES", "4"))  # raise it for a longer run


def offers(read):
    """What each layout gives, of those that an error says would read the file."""
    try:
        read()
    except bc.InputError as error:
        return [read(layout=name) for name in re.findall(r"--layout ([\w-]+)\) would", str(error))]
    return []


def assert_read_or_advised(read, check, options):
    """Without its options, a file reads rightly or is refused by a message that names them."""
    check(read(**options))
    for offered in offers(read):
        check(offered)
    try:
        data, message = read(), ""
    except bc.InputError as error:
        data, message = None, str(error)
    if data is not None:
        check(data)
    for name in options if data is None else ():
        assert (f'layout="{options[name]}"' if name == "layout" else f"{name}=") in message


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_in_any_mix_of_dialects(tmp_path, name):
    rows, kind, options = LAYOUTS[name]
    rng = np.random.default_rng(list(LAYOUTS).index(name))
    mixes = [random_style(rng) for _ in range(N_MIXES)]
    for seed, style in enumerate([{}, {"case": str.upper}, *mixes]):
        study = Study.draw(seed)
        path = save(tmp_path / "data.csv", list(rows(study)), **style)

        def check(data, study=study):
            if "counts" not in [remark.code for remark in data.remarks]:
                study.check(data, kind)

        assert_read_or_advised(partial(bc.read, path), check, options)


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_in_a_data_frame(name):
    rows, kind, options = LAYOUTS[name]
    study = Study.draw(7)
    study.check(bc.read(as_frame(rows(study)), **options), kind)


@pytest.mark.parametrize("name", EXPECTED)
def test_the_awkward_cases(cases, name):
    expected = EXPECTED[name]

    def check(data):
        assert data.n_items == expected["items"]
        assert expected["participants"] in (None, len(data.participants))
        means = pd.DataFrame(data.scale.to_raw(data.values), data.labels, data.labels)
        for one, other, mean in expected["means"]:
            assert means.loc[one, other] == pytest.approx(mean, abs=1e-6)
        assert data.notices or not expected.get("notice")
        assert data.scale.dissimilarity or not expected["options"].get("dissimilarity")

    assert_read_or_advised(partial(bc.read, cases / name), check, expected["options"])


def test_the_two_directions_of_confusions(tmp_path):
    study = Study.draw(1)
    path = save(tmp_path / "data.csv", LAYOUTS["confusion trials"][0](study))
    data = bc.read(path, layout="confusions", scale="identity").subset(study.labels).ordered()
    shares = study.counts / study.counts.sum(axis=1, keepdims=True)
    assert data.values[0, 1] == pytest.approx(2 * shares[0, 1] / (shares[0, 0] + shares[1, 1]))
    assert data.values[1, 0] == pytest.approx(2 * shares[1, 0] / (shares[0, 0] + shares[1, 1]))


def test_the_stimuli_are_those_that_were_shown_equally_often():
    counts = np.array([[6, 2, 1, 1], [1, 9, 0, 0], [0, 2, 5, 3], [0, 0, 2, 8]])
    frame = pd.DataFrame(counts, [*"abcd"], [*"abcd"])
    by_row, by_column = (bc.read(own, layout="confusions") for own in (frame, frame.T))
    assert (by_row, by_row.values[0, 1]) == (by_column, pytest.approx(3 / 15))
    assert "a column per stimulus" in str(by_column)
    uneven = frame.mul([1, 2, 3, 4], axis=0).rename_axis(index="stimulus", columns="response")
    assert bc.read(uneven.T, layout="confusions").values[0, 1] == pytest.approx(3 / 15)


@pytest.mark.parametrize("columns", [["stimulus", "response"], ["response", "stimulus"]])
def test_stimuli_may_differ_in_case_alone_but_typed_responses_do_not(columns):
    def read(trials):
        frame = pd.DataFrame([*map(list, trials.split())], columns=["stimulus", "response"])
        return bc.read(frame[columns], layout="confusions")

    letters = read("cc cc cC CC CC Cc oo oo oc OO OO OC " * 3)
    assert (letters.labels, letters.values[0, 1]) == ([*"cCoO"], pytest.approx(1 / 2))
    typed = read("aa aA ab bb bB ba cc cc cd dd dd dc " * 3)
    assert "differ only in case" in str(typed)
    assert (typed.labels, typed.values[0, 1]) == ([*"abcd"], pytest.approx(1 / 2))


def test_a_response_that_was_never_shown_counts_as_a_trial_only():
    counts = [[6, 2, 1, 1, 10], [1, 9, 0, 0, 0], [0, 2, 5, 3, 1], [0, 0, 2, 8, 0]]
    data = bc.read(pd.DataFrame(counts, [*"abcd"], [*"abcd", "other"]), layout="confusions")
    assert "'other' was a response but never a stimulus" in str(data)
    assert (data.labels, data.values[0, 1]) == ([*"abcd"], pytest.approx(0.2 / 1.2))


@pytest.mark.parametrize(
    "text",
    [
        "cup,mug / fork,spoon /  / hat,cup / fork,spoon,mug /  / cup,mug / hat,fork",
        "P1 / cup,mug / fork,spoon / P2 / hat,cup / fork,spoon,mug / P3 / cup,mug / hat,fork",
        "1,cup,mug / 1,fork,spoon / 2,hat,cup / 2,fork,spoon,mug / 3,cup,mug / 3,hat,fork",
        "cup, mug; fork, spoon / hat, cup; fork, spoon, mug / cup, mug; hat, fork",
    ],
)
def test_piles_that_leave_items_out(tmp_path, text):
    (path := tmp_path / "data.txt").write_text(text.replace(" / ", "\n"))
    data = bc.read(path, layout="piles").subset(["cup", "mug", "fork", "spoon", "hat"])
    np.testing.assert_allclose(data.values[0, 1:], [2 / 3, 0, 0, 1 / 2])
    assert data.counts[0].tolist() == [0, 3, 3, 2, 2]
