"""The readers' speed, and whether any damaged file makes them crash."""

import tempfile
import traceback
import tracemalloc
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from studies import LAYOUTS, Study, as_frame, random_style, save

import bayesclust as bc
from bayesclust.reading.recognition import LAYOUTS as LAYOUT_NAMES
from harness import header, row, timed

N_ITEMS = 200
LABELS = np.array([f"item{at}" for at in range(N_ITEMS)])
ODD_CELLS = ["", "NA", "-", "0", "1", "-99", "2.5", "1,5", "1e999", "x", "cup", "participant"]
ODD_CELLS += ["total", "group", "rating", "odd", "[1, 2]", "[{}]", '{"a": 1}', '"', "50%", "a: b"]


def ratings(rng, n_rows, decimals):
    first, second = np.triu_indices(N_ITEMS, 1)
    person, pair = np.divmod(np.arange(n_rows), len(first))
    values = rng.uniform(2, 8, len(first))[pair] + rng.normal(0, 1, n_rows)
    values = values.clip(1, 9).round(decimals)
    columns = {"item1": LABELS[first[pair]], "item2": LABELS[second[pair]]}
    rating = values if decimals else values.astype(int)
    return pd.DataFrame({"participant": person, **columns, "rating": rating})


def trials(rng, n_rows):
    steps = rng.integers([0, 1, N_ITEMS // 2], [1, N_ITEMS // 2, N_ITEMS], (n_rows, 3))
    shown = LABELS[(rng.integers(N_ITEMS, size=(n_rows, 1)) + steps) % N_ITEMS]
    table = pd.DataFrame(shown, columns=["item1", "item2", "odd"])
    return table.assign(participant=np.arange(n_rows) // 1000)


def with_pandas(path):
    table = pd.read_csv(path)
    by_pair = table.groupby(["item1", "item2"])
    return by_pair["rating"].mean() if "rating" in table else by_pair.size()


def speed():
    """200 items, against pandas.read_csv and a group-by; the best of three runs of each"""
    rng = np.random.default_rng(0)
    kinds = {
        "ratings from 1 to 9": lambda n_rows: ratings(rng, n_rows, 0),
        "ratings to five decimals": lambda n_rows: ratings(rng, n_rows, 5),
        "triplets": lambda n_rows: trials(rng, n_rows),
    }
    header("data", "rows", "s", "÷ pandas", "MB allocated")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data.csv"
        for name, make in kinds.items():
            for n_rows in 250_000, 1_000_000:
                make(n_rows).to_csv(path, index=False)
                runs = [[timed(read, path)[1] for read in (bc.read, with_pandas)] for _ in range(3)]
                ours, theirs = np.min(runs, axis=0)
                tracemalloc.start()
                bc.read(path)
                peak = tracemalloc.get_traced_memory()[1] / 1e6
                tracemalloc.stop()
                row(name, f"{n_rows:,}", f"{ours:.2f}", f"{ours / theirs:.1f}", f"{peak:.0f}")
        trials(rng, 2_100_000).to_csv(path, index=False)
        print(f"\n2.1 million trials are refused in {timed(outcome, path)[1]:.1f} s.")


def damaged(rows, rng):
    """With a few cells, rows or columns changed, lost or doubled."""
    rows = [list(cells) for cells in rows][:60]
    for _ in range(rng.integers(1, 4)):
        at = rng.integers(min(len(rows), 3) if rng.random() < 0.5 else len(rows))
        column = rng.integers(len(rows[at]) + 1)
        odd = ODD_CELLS[rng.integers(len(ODD_CELLS))]
        change = rng.integers(8)
        if change < 2:
            rows[at][column : column + 1] = [odd]
        elif change == 2:
            del rows[at][column:]
        elif change == 3:
            rows.insert(at, list(rows[at]))
        elif change == 4:
            rows = rows[at:] if rng.random() < 0.5 else rows[: at + 1]
        elif change == 5:
            rows = [cells[:column] + cells[column + 1 :] for cells in rows]
        elif change == 6:
            rows[at:] = [[*cells[:column], odd, *cells[column + 1 :]] for cells in rows[at:]]
        else:
            rows = [cells[:column] for cells in rows]
    return rows


def outcome(source, **options):
    try:
        bc.read(source, **options)
    except bc.InputError:
        return "refused"
    except Exception as error:
        place = traceback.extract_tb(error.__traceback__)
        ours = [frame for frame in place if "bayesclust" in frame.filename][-1]
        return f"{type(error).__name__} in {Path(ours.filename).name}, line {ours.lineno}"
    return "read"


def fuzz(n_files=6000, seed=0):
    """damaged tables of every layout, as files and frames, with right, wrong and no options"""
    rng = np.random.default_rng(seed)
    layouts = list(LAYOUTS.values())
    outcomes = Counter()
    with tempfile.TemporaryDirectory() as folder:
        for number in range(n_files):
            make, _, right = layouts[number % len(layouts)]
            rows = damaged(make(Study.draw(rng.integers(10**6))), rng)
            source = as_frame(rows)
            if number % 5:
                source = save(Path(folder) / "data.csv", rows, **random_style(rng))
            options = [{}, right, right, {"layout": str(rng.choice(list(LAYOUT_NAMES)))}]
            outcomes[outcome(source, **options[rng.integers(4)])] += 1
    print(pd.Series(outcomes).to_string())


PARTS = [speed, fuzz]
