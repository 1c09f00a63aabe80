"""Each kind of fault stops or is mended, and honest data of the same look are read."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from numpy.random import default_rng
from scipy.spatial.distance import pdist, squareform

import bayesclust as bc
from studies_of_values import FAULTY, HONEST, as_matrices, is_stopped, ratings, scattered

ITEMS = ["cat", "dog", "rabbit", "fox", "owl", "hen", "cow", "oak", "elm", "rose"]
PAIRS = list(combinations(ITEMS, 2))
ANIMAL = np.array([(a in ITEMS[:7]) == (b in ITEMS[:7]) for a, b in PAIRS])
ODD = np.array([ITEMS.index(a) % 2 == ITEMS.index(b) % 2 for a, b in PAIRS])


def study(truth=ANIMAL, people=range(10), seed=0):
    noise = default_rng(seed).normal(0, 0.8, (len(people), len(PAIRS)))
    values = np.clip(np.round(2.5 + 3 * truth + noise), 1, 7)
    rows = [(f"p{who}", *pair) for who in people for pair in PAIRS]
    return pd.DataFrame(rows, columns=["participant", "item1", "item2"]).assign(
        rating=values.ravel()
    )


@pytest.mark.parametrize("name", HONEST)
def test_honest_values_are_read(name):
    for seed in range(8):
        # A lone mean of exactly 9 cannot be told from a code, and so it must stop.
        could_be_code = name == "twins, as means" and HONEST[name](default_rng(seed))[0] == 9
        assert is_stopped(name, seed) == could_be_code


@pytest.mark.parametrize("name", FAULTY)
def test_codes_and_slips_stop(name):
    assert all(is_stopped(name, seed) for seed in range(8))


@pytest.mark.parametrize("code", [0, 8])
def test_a_code_next_to_the_scale_shows_by_the_pairs_that_get_it(code):
    rng = default_rng(0)
    values = scattered(rng, study(people=range(20))["rating"].to_numpy(copy=True), [code], 0.05)
    with pytest.raises(bc.InputError, match=f"missing={code} "):
        bc.read(study(people=range(20)).assign(rating=values))


def test_a_stated_scale_vouches_for_its_values():
    table = study()
    table.loc[[53, 70, 99], "rating"] = 77
    assert bc.read(table, scale=(1, 77)).scale.high == 77
    with pytest.raises(bc.InputError, match=r"off the stated scale.*missing=77"):
        bc.read(table, scale=(1, 7))
    assert bc.read(table, missing=77) == bc.read(table[table["rating"] != 77])


def test_a_pair_that_is_more_alike_than_an_item_to_itself():
    matrix = squareform(np.linspace(0.05, 0.98, 45)) + np.eye(10)
    matrix[2, 5] = matrix[5, 2] = 1.2
    with pytest.raises(bc.InputError, match=r"1\.2 in row '2', column '5'"):
        bc.Similarity(matrix)


@pytest.mark.parametrize("name", ["Distance", "dissim_rating", "meanDissimilarity", "difference"])
def test_a_column_that_names_distances_is_read_so(name):
    table = study()
    turned = table.assign(rating=8 - table["rating"]).rename(columns={"rating": name})
    assert bc.read(turned).values == pytest.approx(bc.read(table).values, nan_ok=True)


@pytest.mark.parametrize(
    ("name", "is_turned"), [("rating", True), ("similarity", True), ("dissimilarity", False)]
)
def test_weak_or_conflicting_clues_offer_both_directions(name, is_turned):
    table = study()
    table = table.assign(rating=8 - table["rating"]) if is_turned else table
    with pytest.raises(bc.InputError, match=r"\(--dissimilarity\).*\(--similarity\)"):
        bc.read(table.rename(columns={"rating": name}))


def test_a_zero_diagonal_stops_unless_the_values_plainly_are_similarities():
    distances = squareform(pdist(default_rng(0).normal(size=(15, 2))))
    for values in distances, distances**3:
        with pytest.raises(bc.InputError, match="the diagonal is zero"):
            bc.Similarity(values)
    assert not bc.Similarity(np.exp(-distances) - np.eye(15)).scale.dissimilarity


def test_a_files_name_alone_is_a_weak_clue(tmp_path):
    noise = default_rng(0).random(45)
    pd.DataFrame(PAIRS).assign(value=noise).to_csv(tmp_path / "dist.csv", header=False, index=False)
    with pytest.raises(bc.InputError, match=r"because of the name 'dist\.csv'"):
        bc.read(tmp_path / "dist.csv")


def test_counts_of_confusions_stop_in_an_array_too():
    shares = 0.6 * np.eye(10) + 0.4 * squareform(0.2 + ANIMAL) / 6
    counts = default_rng(0).poisson(shares * np.arange(100, 600, 50)[:, None])
    for values in counts, np.stack([counts, counts + 1]):
        with pytest.raises(bc.InputError, match="counts of confusions"):
            bc.Similarity(values)


def turned_round(table, people):
    return table.assign(
        rating=table["rating"].mask(table["participant"].isin(people), lambda x: 8 - x)
    )


def test_two_large_camps_stop():
    table = turned_round(study(), [f"p{who}" for who in range(5)])
    with pytest.raises(bc.InputError, match="5 of 10, so either side could be right"):
        bc.read(table)
    assert bc.read(table, flip=[f"p{who}" for who in range(5)]) == bc.read(study())


def test_a_reversed_rater_is_found_in_a_sparse_design_and_leaves_no_trace():
    table = study(people=range(30)).sample(frac=0.5, random_state=0).sort_index()
    assert bc.read(turned_round(table, ["p7"])) == bc.read(table, exclude="p7")


def test_a_camp_with_another_strategy_is_not_reversed():
    table = pd.concat([study(), study(ODD, range(10, 14), seed=1)])
    assert len(bc.read(table).participants) == 14


def test_noise_loses_nobody_and_never_stops():
    for seed in range(20):
        values = default_rng(seed).integers(1, 8, (40, 28))
        assert len(bc.Similarity(as_matrices(values)).participants) == 40


def test_one_copy_among_others_stops():
    table = study()
    copied = pd.concat([table, table[table["participant"] == "p2"].assign(participant="again")])
    with pytest.raises(bc.InputError, match=r"'p2', 'again' gave exactly.*--exclude again"):
        bc.read(copied)
    assert len(bc.read(copied, accept="copies").participants) == 11


def test_in_an_array_a_few_copies_count_once_and_many_stop():
    stack = as_matrices(ratings(default_rng(1), 1, 9, n_people=8))
    with pytest.warns(bc.BayesclustWarning, match="Each was counted once"):
        assert bc.Similarity(stack[[*range(8), 2]]) == bc.Similarity(stack)
    with pytest.raises(bc.InputError, match="exactly the same answers"):
        bc.Similarity(stack[[0, 1, 1, 1]])


def test_sorters_may_share_a_sorting(sortings):
    piles = sortings.responses.piles
    assert len(bc.Similarity(piles[:, :, None] == piles[:, None]).participants) == 85


@pytest.mark.parametrize("slip", ["rabit", "rabbti", "rabbit.", "Rábbit", "rebbit"])
@pytest.mark.parametrize("n_rows", [1, 9])
def test_a_mistyped_item_stops_and_can_be_corrected(slip, n_rows):
    table = study()
    rows = table.index[(table[["item1", "item2"]] == "rabbit").any(axis=1)][:n_rows]
    table.loc[rows] = table.loc[rows].replace("rabbit", slip)
    with pytest.raises(bc.InputError, match="a slip for 'rabbit'"):
        bc.read(table)
    assert bc.read(table, recode={slip: "rabbit"}) == bc.read(study())


def test_an_item_that_few_people_rated_is_no_slip():
    late = pd.DataFrame({"participant": "p0", "item1": "cot", "item2": ITEMS, "rating": 2})
    assert "cot" in bc.read(pd.concat([study(), late])).labels


def cards(*piles):
    rows = [("ann", item, pile) for item, pile in zip(ITEMS, piles, strict=False)]
    rows += [("bob", item, "x" if at < 2 else "y") for at, item in enumerate(ITEMS[: len(piles)])]
    return pd.DataFrame(rows, columns=["participant", "item", "pile"])


@pytest.mark.parametrize("slip", ["animal", "animlas", "anmals", "animals!"])
def test_a_mistyped_pile_stops_and_can_be_corrected(slip):
    table = cards("animals", "animals", slip, "wild", "wild")
    with pytest.raises(bc.InputError, match=f"'rabbit' in the pile '{slip}'"):
        bc.read(table)
    assert bc.read(table, recode={slip: "animals"}).values[0, 2] == 0.5


@pytest.mark.parametrize(
    ("one", "other"), [("cats", "bats"), ("set A", "set B"), ("pets 1", "pets 2"), ("A+", "A-")]
)
def test_piles_with_like_names_may_be_meant(one, other):
    assert bc.read(cards(one, one, other, "wild", "wild")).values[0, 2] == 0


def test_two_tasks_stop_whatever_their_column_is_called():
    for name in "aspect", "block", None:
        both = pd.concat([study().assign(kind="a"), study(ODD, seed=1).assign(kind="b")])
        both = both.rename(columns={"kind": name}) if name else both.drop(columns="kind")
        with pytest.raises(bc.InputError, match="tasks"):
            bc.read(both)


def test_two_tasks_stop_between_people_and_as_means():
    one, other = study().assign(condition="a"), study(ODD, range(10, 20), 1).assign(condition="b")
    both = pd.concat([one, other])
    means = both.groupby(["condition", "item1", "item2"], as_index=False)["rating"].mean()
    for table in both, means:
        with pytest.raises(bc.InputError, match="--where condition=a"):
            bc.read(table)
    assert len(bc.read(both, columns={"group": "condition"}).groups) == 20


@pytest.mark.parametrize("name", ["session", "condition", "form"])
def test_one_task_done_twice_is_averaged(name):
    twice = pd.concat([study().assign(**{name: "a"}), study(seed=1).assign(**{name: "b"})])
    assert bc.read(twice) == bc.read(twice.drop(columns=name))


def test_ratings_are_not_taken_for_piles_whatever_their_columns_are_called():
    rng = default_rng(0)
    rated = np.clip(np.round(np.linspace(1, 5, 10) + rng.normal(0, 0.6, (20, 10))), 1, 5)
    people = pd.Index(range(20), name="participant")
    with pytest.raises(bc.InputError, match="as they do with ratings"):
        bc.read(pd.DataFrame(rated[:, ::-1], people, ITEMS))
    # In a closed sorting the numbers agree too, but a miss goes to any other pile.
    closed = np.where(
        rng.random((20, 10)) < 0.1, rng.integers(1, 6, (20, 10)), [*range(5, 0, -1)] * 2
    )
    assert bc.read(pd.DataFrame(closed, people, ITEMS)).values[0, 5] > 0.7


def test_excluded_people_leave_no_trace():
    junk = pd.DataFrame(
        {
            "participant": "bad",
            "item1": ["rose", "cta", "elm"],
            "item2": "dog",
            "rating": [70, 3, "?"],
        }
    )
    table, clean = pd.concat([junk, study()]), bc.read(study())
    for options in {"exclude": "bad"}, {"only": clean.participants}:
        data = bc.read(table, **options)
        assert (data, str(data)) == (clean, str(clean))
    with pytest.raises(bc.InputError, match="There is no participant 'nobody'"):
        bc.read(study(), exclude="nobody")


def test_a_subset_of_people_gets_the_scale_that_they_would_have_had():
    table = study()
    table.loc[table["participant"] == "p0", "rating"] += 2
    data, rest = bc.read(table), bc.read(table, exclude="p0")
    assert data.scale.high > rest.scale.high
    assert data.subset(participants=rest.participants) == rest
    assert bc.read(table, scale=(1, 9)).subset(participants=["p1"]).scale.high == 9


def test_an_excluded_file_is_not_opened(tmp_path):
    for name, table in study(people=range(3)).groupby("participant"):
        table.drop(columns="participant").to_csv(tmp_path / f"{name}.csv", index=False)
    (tmp_path / "p9.csv").write_text("item1,item2,rating\ncat,dog,no idea")
    assert bc.read(tmp_path, exclude="p9") == bc.read(study(people=range(3)))


def test_copied_halves_are_not_counted_twice():
    rng = default_rng(0)
    matrix = squareform(rng.random(45)) + np.eye(10)
    nearly = matrix.copy()
    nearly[0, 1] = 0.123
    for values in matrix, nearly:
        with pytest.raises(bc.InputError, match="copied from the other"):
            bc.search(values, model="asymmetric")
    own = rng.random((2, 10, 10)) * 0.9
    own[:, range(10), range(10)] = 1
    with pytest.raises(bc.InputError, match="For participant '2', the two directions"):
        bc.Similarity(np.concatenate([own, [matrix]])).ordered()


def test_a_pair_with_a_code_from_everyone_stops_as_ratings_and_as_means():
    table = study()
    table["rating"] = table["rating"].clip(upper=5).mask(table.index % len(PAIRS) == 7, 9)
    means = table.groupby(["item1", "item2"], as_index=False)["rating"].mean()
    for values in table, means:
        with pytest.raises(bc.InputError, match="missing=9 "):
            bc.read(values)


def test_people_on_a_much_shorter_scale_stop():
    table = study()
    table.loc[~table["participant"].isin(["p1", "p2", "p3"]), "rating"] *= 14
    with pytest.raises(bc.InputError, match=r"'p1', 'p2', 'p3' reach 7.*another scale"):
        bc.read(table)


def test_a_heading_that_gives_the_ends_of_the_scale_gives_the_direction():
    table = study()
    turned = table.assign(rating=8 - table["rating"])
    for rated, heading in (table, "1=different, 7=same"), (turned, "1=same, 7=different"):
        data = bc.read(rated.rename(columns={"rating": f"rating ({heading})"}))
        assert data.values == pytest.approx(bc.read(table).values, nan_ok=True)


def test_unnamed_distances_stop_because_they_make_triangles():
    distances = pdist(np.arange(len(ITEMS))[:, None] * 0.9)
    with pytest.raises(bc.InputError, match="sides of a triangle"):
        bc.read(pd.DataFrame(PAIRS, columns=["item1", "item2"]).assign(value=distances))


def test_one_reversed_rater_of_three_is_left_out_and_one_of_two_stops():
    assert bc.read(turned_round(study(people=range(3)), ["p1"])).participants == ["p0", "p2"]
    with pytest.raises(bc.InputError, match="1 of 2, so either side could be right"):
        bc.read(turned_round(study(people=range(2)), ["p1"]))


def test_two_tasks_stop_when_each_has_its_own_file(tmp_path):
    study().assign(task="look").to_csv(tmp_path / "one.csv", index=False)
    study(ODD, range(10, 20), 1).assign(task="taste").to_csv(tmp_path / "two.csv", index=False)
    with pytest.raises(bc.InputError, match="several tasks, 'look', 'taste'"):
        bc.read(tmp_path)


def test_any_column_stops_that_divides_people_into_sides_that_disagree():
    one, other = study().assign(sense="look"), study(ODD, range(10, 20), 1).assign(sense="taste")
    with pytest.raises(bc.InputError, match="--where sense=look"):
        bc.read(pd.concat([one, other]))


def sorted_by(rule, people):
    rng = default_rng(0)
    piles = [rule(at) if rng.random() < 0.9 else 9 for _ in people for at in range(len(ITEMS))]
    index = pd.MultiIndex.from_product([people, ITEMS], names=["participant", "item"])
    return pd.DataFrame({"pile": [f"pile {pile}" for pile in piles]}, index).reset_index()


def test_sortings_under_two_conditions_stop():
    one = sorted_by(lambda at: at // 4, range(10)).assign(condition="look")
    other = sorted_by(lambda at: at % 3, range(10, 20)).assign(condition="taste")
    with pytest.raises(bc.InputError, match="--where condition=look"):
        bc.read(pd.concat([one, other]))


def test_a_code_for_an_unsorted_item_is_no_pile():
    table = cards(1, 1, 2, 99, 99)
    table["pile"] = table["pile"].replace({"x": 1, "y": 2})
    with pytest.raises(bc.InputError, match="missing=99 "):
        bc.read(table)
    assert bc.read(table, missing=99) == bc.read(table[table["pile"] != 99])


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["agree", "neutral", "strongly agree"], "look like ratings"),
        (["ja", "nein"], "which categories"),
        (["TRUE", "FALSE"] * 6 + ["maybe"], "which categories"),
    ],
)
def test_answers_in_words_are_no_piles(words, cause):
    cells = default_rng(0).choice(words, (12, len(ITEMS)))
    with pytest.raises(bc.InputError, match=cause):
        bc.read(pd.DataFrame(cells, pd.Index(range(12), name="participant"), ITEMS))


def test_an_excluded_column_of_ratings_is_not_read():
    wide = study().pivot_table("rating", ["item1", "item2"], "participant").reset_index()
    spoilt = wide.assign(p3=["no idea", *wide["p3"][1:]])
    assert bc.read(spoilt, exclude="p3") == bc.read(wide.drop(columns="p3"))
