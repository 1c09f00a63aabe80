"""JSON with an object for each trial, as jsPsych saves it."""

import json
from pathlib import Path

import pandas as pd

from bayesclust.data.parsed import Parsed
from bayesclust.errors import InputError
from bayesclust.reading.containers.frame import read_frame
from bayesclust.reading.containers.opening import naming_the_damage
from bayesclust.reading.options import Options
from bayesclust.reading.table import check_shape


def read_json(path: Path, options: Options) -> Parsed:
    with naming_the_damage("It is not JSON, or it is damaged."):
        trials = json.loads(path.read_bytes())
    if isinstance(trials, dict):
        trials = trials.get("trials", trials.get("data"))
    if not isinstance(trials, list) or not all(isinstance(trial, dict) for trial in trials):
        raise InputError(
            "JSON is read only as a list with an object for each trial. For a saved result, use "
            "bayesclust.load."
        )
    check_shape((len(trials), len(set().union(*trials))), could_be_square=False)
    return read_frame(pd.DataFrame(trials, dtype=object), options)
