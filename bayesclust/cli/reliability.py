"""``bayesclust reliability``: how far the participants agree."""

from typing import Annotated

import typer

from bayesclust.analysis.reliability import reliability
from bayesclust.cli import console, options
from bayesclust.cli.reading import with_data
from bayesclust.data.similarity import Similarity
from bayesclust.display import people, records
from bayesclust.errors import check_probability


@with_data
def reliability_command(
    data: Similarity,
    notices: list[str],
    target: Annotated[
        str,
        typer.Option(
            metavar="R,R,...",
            help="Say how many participants it would take to reach each of these reliabilities.",
        ),
    ] = ",".join(map(str, people.TARGETS)),
    seed: options.Seed = 0,
    as_json: options.Json = False,
) -> None:
    wanted = map(options.number_or_word, target.split(","))
    targets = tuple(check_probability("--target", value) for value in wanted)
    result = reliability(data, random_seed=seed)
    if as_json:
        console.show_json(records.reliability_record(result, targets), notices)
    else:
        console.show(people.reliability_blocks(result, targets))
