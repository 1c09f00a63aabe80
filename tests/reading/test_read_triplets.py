"""Triplets, as people save them."""

import numpy as np
import pandas as pd
import pytest

import bayesclust as bc
from choices import planted

LABELS = ["cat", "dog", "cow", "oak", "elm", "ash"]
ODD, ANCHOR = (
    planted(0, 6, 2, trials=120, task=task, participants=3, labels=LABELS)[2]
    for task in ("odd-one-out", "anchor")
)


def as_shown(data, names):
    """With the options in a random order, and the answer as a label and as a place from 0."""
    table, rng = data.trials.reset_index(drop=True), np.random.default_rng(0)
    answer = "odd" if "odd" in table else "chosen"
    shown = rng.permuted(table.iloc[:, -len(names) :].to_numpy(), axis=1)
    rest = table.iloc[:, : -len(names)].join(pd.DataFrame(shown, columns=names))
    return rest, table[answer], (shown == table[[answer]].to_numpy()).argmax(axis=1)


def read(source, **options):
    return bc.read(source, layout="triplets", **options)


def is_same(data, expected):
    return data.subset(expected.labels) == expected


@pytest.mark.parametrize("layout", [None, "triplets"])
@pytest.mark.parametrize("data", [ODD, ANCHOR])
@pytest.mark.parametrize("separator", ",;\t")
def test_the_usual_columns_need_no_option(data, layout, separator, tmp_path):
    text = data.trials.rename(columns=str.upper).to_csv(index=False, sep=separator)
    (tmp_path / "a.csv").write_text("Study 1\n\n" + text.replace("\n", "\n\n", 4))
    pd.testing.assert_frame_equal(bc.read(tmp_path / "a.csv", layout=layout).trials, data.trials)


def test_values_are_shares_of_wins():
    rows = [["a", "b", "c"], ["a", "b", "d"], ["c", "a", "b"], ["b", "a", "c"]]
    odd = read(pd.DataFrame(rows, columns=["item1", "item2", "odd"]))
    assert (odd.values[0, 1], odd.counts[0, 1], odd.values[1, 2]) == (3 / 4, 4, 0)
    anchor = read(pd.DataFrame(rows, columns=["anchor", "chosen", "other"])).subset(odd.labels)
    assert (anchor.values[0, 1], anchor.counts[0, 1], anchor.counts[1, 3]) == (1, 3, 0)
    assert odd != anchor
    assert str(anchor).endswith("4 items, 4 trials")


@pytest.mark.parametrize("how", ["label", "from 1", "from 0", "name", "case"])
def test_the_odd_one_among_three(how):
    table, label, place = as_shown(ODD, names := ["left", "middle", "right"])
    answers = {"label": label, "from 1": place + 1, "from 0": place, "case": label.str.upper()}
    table["odd_one_out"] = answers.get(how, np.array(names)[place])
    assert is_same(read(table[["participant", "right", "odd_one_out", "left", "middle"]]), ODD)


@pytest.mark.parametrize("how", ["label", "from 1", "word"])
def test_the_chosen_one_of_two(how):
    table, label, place = as_shown(ANCHOR, ["left_image", "right_image"])
    words = np.array(["Left", "Right"])[place]
    table["response"] = {"label": label, "from 1": place + 1, "word": words}[how]
    assert is_same(read(table.rename(columns={"anchor": "reference"}).assign(rt=300)), ANCHOR)


def test_zero_and_one_could_be_either_of_two():
    table, _, place = as_shown(ANCHOR, ["a", "b"])
    with pytest.raises(bc.InputError, match=r'recode=\{"0": \.\.\., "1": \.\.\.\}'):
        read(table := table.assign(choice=1 - place))
    assert is_same(read(table, recode={1: 1, 0: 2}), ANCHOR)


def test_numbered_items_are_not_taken_for_places_or_people():
    table, label, place = as_shown(ODD, ["p", "q", "r"])
    number = {name: at + 1 for at, name in enumerate(LABELS)}
    table = table.replace(number).assign(level=np.arange(120) % 2 + 1)
    expected = read(ODD.trials.replace(number))
    for answer in label.map(number), place + 1:
        assert is_same(read(table.assign(odd=answer)), expected)


def test_an_unclear_task_is_refused_with_the_options():
    table, label, _ = as_shown(ODD, ["item1", "item2", "item3"])
    with pytest.raises(bc.InputError, match=r'"odd": "choice".*"anchor": "item1", "chosen"'):
        read(table := table.assign(choice=label))
    assert is_same(read(table, columns={"odd": "choice"}), ODD)
    with pytest.raises(bc.InputError, match="what the task was"):
        read(ANCHOR.trials.rename(columns={"other": "odd"}))


def test_an_unclear_answer_is_refused_with_the_options():
    table, label, _ = as_shown(ANCHOR, ["left", "right"])
    with pytest.raises(bc.InputError, match=r'columns=\{"chosen": \.\.\.\}'):
        read(table)
    table, label, _ = as_shown(ANCHOR, ["positive", "negative"])
    with pytest.raises(bc.InputError, match="'positive', 'response'"):
        read(table := table.assign(response=label))
    assert is_same(read(table, columns={"chosen": "response"}), ANCHOR)
    with pytest.raises(bc.InputError, match="'odd', 'response'"):
        read(ODD.trials.assign(response=ODD.trials["item1"]))
    with pytest.raises(bc.InputError, match="does not name the items"):
        read(ANCHOR.trials.assign(chosen=["left", "right"] * 60))


def test_columns_without_names_go_by_their_numbers(tmp_path):
    numbers = ODD.responses.items
    np.savetxt(text := tmp_path / "a.txt", numbers, "%d")
    np.save(array := tmp_path / "a.npy", numbers)
    with pytest.raises(bc.InputError, match=r'columns=\{"odd": "3"\}'):
        read(text)
    for file in text, array:
        assert np.array_equal(read(file, columns={"odd": 3}).trials.astype(int), numbers)


def test_a_frame_without_names_goes_by_its_own_numbers():
    numbers = ODD.responses.items
    data = bc.read(pd.DataFrame(numbers), columns={"odd": 2})
    assert np.array_equal(data.trials.astype(int), numbers)


def test_a_sparse_study_loses_no_row(tmp_path):
    rng = np.random.default_rng(0)
    numbers = np.array([rng.choice(900, 3, replace=False) for _ in range(60)])
    for form in "%d", "w%d":
        np.savetxt(tmp_path / "a.txt", numbers, form)
        assert len(read(tmp_path / "a.txt", columns={"odd": 3}).trials) == 60


def test_places_without_an_end_could_count_from_either():
    table, _, place = as_shown(ODD, ["a", "b", "c"])
    with pytest.raises(bc.InputError, match="recode="):
        read(table := table.assign(odd=place)[place > 0])
    assert is_same(read(table, recode={0: 1, 1: 2, 2: 3}), read(ODD.trials[place > 0]))


@pytest.mark.parametrize(
    "names",
    [["left", "top", "right"], ["leftPic", "centerPic", "rightPic"], ["a_id", "b_id", "c_id"]],
)
def test_no_option_is_overlooked(names):
    table, label, place = as_shown(ODD, names)
    for answer in label, place + 1:
        data = read(table.assign(odd=answer)[:30], columns={"odd": "odd"})
        assert is_same(data, read(ODD.trials[:30]))


def test_a_column_that_may_hold_the_design_is_not_taken_for_the_answer():
    table = ANCHOR.trials.set_axis(["participant", "probe", "near", "far"], axis=1)
    assert is_same(read(table), ANCHOR)
    with pytest.raises(bc.InputError, match=r"'near', 'key_resp\.keys'"):
        read(table.assign(**{"key_resp.keys": "left"}))


def test_a_code_that_became_an_item_is_pointed_out():
    table = ANCHOR.trials.assign(chosen=lambda x: x["chosen"].mask(x.index < 4, "timeout"))
    with pytest.raises(bc.InputError, match="--recode timeout=NA"):
        read(table)
    assert is_same(read(table, recode={"timeout": None}), read(ANCHOR.trials[4:]))


def test_numbers_that_are_no_counts_or_options():
    number = {name: at + 1 for at, name in enumerate(LABELS)}
    table = ANCHOR.trials.replace(number)
    for more in (
        {"n": np.arange(120) % 40 + 1},
        {"frequency": 3 * table["anchor"]},
        {"who": np.arange(120) % 6 + 1},
    ):
        assert is_same(read(table.assign(**more).sort_values("anchor")), read(table))
    assert is_same(read(table.assign(count=2), columns={"count": None}), read(table))
    assert len(read(table.assign(count=np.arange(120) + 1)).trials) == 120 * 121 / 2


def test_ratings_of_numbered_items_are_no_triplets():
    first, second = np.tile(np.triu_indices(8, 1), 3) + 1
    rating = np.random.default_rng(0).integers(1, 8, len(first))
    table = {"participant": np.arange(84) // 28, "target": first, "source": second}
    assert bc.read(pd.DataFrame(table | {"response": rating})).trials is None


def test_items_named_like_columns_are_items():
    table = ODD.trials.replace({"cat": "item1", "dog": "item2", "cow": "anchor"})
    assert read(table).trials.equals(table)


def test_counts_stand_for_repeats():
    counted = ODD.trials.value_counts().reset_index()
    assert counted["count"].max() > 1
    assert is_same(read(counted), ODD)
    assert is_same(read(counted.rename(columns={"count": "k"}), columns={"count": "k"}), ODD)
    assert is_same(read(ODD.trials.assign(n=np.arange(120) % 40 + 1)), ODD)
    with pytest.raises(bc.InputError, match=r"Row 1 holds '0.5'"):
        read(counted.assign(count=0.5))
    with pytest.raises(bc.InputError, match="limit is 2,000,000"):
        read(counted.assign(count=10**12))


def test_catch_trials_are_left_out_and_counted():
    table = ODD.trials.copy()
    table.loc[[6, 9], "odd"] = table.loc[[6, 9], "item1"]
    data = read(table)
    assert is_same(data, read(ODD.trials.drop([6, 9])))
    assert data.remarks[0].startswith("2 catch trials left out, from row 7 on")
    with pytest.raises(bc.InputError, match="Row 1 and many others have an item twice"):
        read(table.assign(item2=table["item1"]))


def test_a_faulty_trial_is_named_by_its_row(tmp_path):
    file = tmp_path / "a.csv"
    table, label, _ = as_shown(ANCHOR, ["left", "right"])
    table.assign(chosen=label.mask(label.index == 9, table["anchor"])).to_csv(file, index=False)
    with pytest.raises(bc.InputError, match=f"Row 11 picks '{table.loc[9, 'anchor']}'"):
        read(file)


def test_unanswered_trials_are_left_out_with_a_notice():
    table, _, place = as_shown(ODD, ["a", "b", "c"])
    expected = read(ODD.trials.iloc[3:])
    for gap, options in (
        ("", {}),
        ("NA", {}),
        (-1, {"missing": -1}),
        ("slow", {"recode": {"slow": None}}),
    ):
        data = read(table.assign(odd=[gap] * 3 + list(place[3:] + 1)), **options)
        assert is_same(data, expected)
        assert data.remarks[0].startswith("3 trials without an answer")


def test_groups_rows_and_files(tmp_path):
    table = ANCHOR.trials.assign(group=lambda x: np.where(x["participant"] == "1", "A", "B"))
    assert read(table).groups == {"1": "A", "2": "B", "3": "B"}
    assert read(table, where={"group": "B"}).participants == ["2", "3"]
    with pytest.raises(bc.InputError, match="may be no real trial"):
        read(table.assign(phase=["practice"] + ["main"] * 119))
    for name, own in ANCHOR.trials.groupby("participant"):
        own.drop(columns="participant").to_csv(tmp_path / f"{name}.csv", index=False)
    assert is_same(read(tmp_path), ANCHOR)
    ODD.trials.to_csv(tmp_path / "4.csv")
    with pytest.raises(bc.InputError, match="cannot be joined"):
        read(tmp_path)


@pytest.mark.parametrize("options", [{"dissimilarity": True}, {"scale": (0, 1)}])
def test_choices_have_no_scale(options):
    with pytest.raises(bc.InputError, match="no scale"):
        read(ANCHOR.trials, **options)


def test_a_subset_keeps_the_trials_of_its_items():
    table = ODD.trials[~(ODD.trials == "ash").any(axis=1)]
    assert np.array_equal(ODD.subset(LABELS[:5][::-1]).trials, table)
    assert np.array_equal(ODD.subset(participants=[2]).trials, ODD.trials[40:80])


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("oddoneout_shapecolour16", (16, 20, 11_200)),
        ("triplets_faces36", (36, 39, 37_234)),
        ("triplets_eggs30", (30, 416, 20_086)),
    ],
)
def test_real_files(shared, name, sizes):
    data = bc.read(shared / f"{name}.csv")
    assert (data.n_items, len(data.participants), len(data.trials)) == sizes
    assert np.array_equal(data.trials, pd.read_csv(shared / f"{name}.csv", dtype=str).iloc[:, :4])
