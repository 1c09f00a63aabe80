"""cblearn's STE on a file's own split: ``python ste.py FILE`` prints the log loss by dimension.

cblearn needs NumPy 1, so this runs in an environment of its own, with cblearn and pandas.
"""

import json
import sys

import numpy as np
import pandas as pd
from cblearn.embedding import STE
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

table = pd.read_csv(sys.argv[1])
items = pd.factorize(table.iloc[:, 1:4].to_numpy().ravel())[0].reshape(-1, 3)
train, test = (items[table["split"] == own] for own in ("train", "test"))
is_odd = "odd" in table


def log_loss(embedding, trials, sharpness):
    ends = embedding[trials[:, [(0, 1), (0, 2), (1, 2)][: 2 + is_odd]]]
    distances = ((ends[:, :, 0] - ends[:, :, 1]) ** 2).sum(axis=2)
    return -log_softmax(-sharpness * distances, axis=1)[:, 0].mean()


def held_out(dimensions):
    # STE takes only anchors. An odd one is further from each of the others than they are apart.
    triplets = np.vstack([train, train[:, [1, 0, 2]]]) if is_odd else train
    embedding = STE(dimensions, random_state=0).fit_transform(triplets)
    sharpness = minimize_scalar(lambda x: log_loss(embedding, train, x), bounds=(0.1, 10)).x
    return log_loss(embedding, test, sharpness)


print(json.dumps({size: held_out(size) for size in (1, 2, 3, 4, 5, 6, 8, 10, 12, 15)}))
