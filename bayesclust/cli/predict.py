"""``bayesclust predict``: how well saved features predict other choices."""

from pathlib import Path
from typing import Annotated

import pandas as pd
import typer

from bayesclust.cli import console, options
from bayesclust.cli.reading import with_data
from bayesclust.data.similarity import Similarity
from bayesclust.display import choices, records
from bayesclust.storage.saving import load_predictor


@with_data
def predict_command(
    data: Similarity,
    notices: list[str],
    saved: Annotated[
        Path,
        typer.Option(
            "--fit", metavar="JSON", help="The fit.json or analysis.json that --out wrote."
        ),
    ],
    as_json: options.Json = False,
) -> None:
    result = load_predictor(saved)
    probabilities = result.predict_proba(data)
    if as_json:
        table = pd.concat([data.trials, probabilities.add_prefix("p_")], axis=1)
        record = {"log_loss": result.log_loss(data), "trials": records.rows(table)}
        console.show_json(record, notices)
    else:
        console.show(choices.prediction_blocks(probabilities))
