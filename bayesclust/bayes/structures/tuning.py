"""The constants of the sampler over structures. They change its speed, not its target."""

from typing import NamedTuple


class Tuning(NamedTuple):
    rungs_per_e_fold: float = 3.5  # of temperature, at 15 items: so that neighbours swap often
    most_rungs: int = 32  # bounds the time of a scan
    warm_up_rounds: tuple[int, ...] = (20, 40, 80, 160)  # in draws, doubling as the ladder settles
    scans_per_draw: int = 10  # at effort 1; each scan gives a replica a move per item, twice
    scans_per_call: int = 4  # between calls Python sees Ctrl-C
    # Births, deaths, replacements, flips, transfers, complements and crosses; the rest move ρ or σ.
    move_shares: tuple[float, ...] = (0.2, 0.2, 0.12, 0.25, 0.07, 0.05, 0.06)  # births = deaths
    with_scalars: float = 0.3  # how often ρ and σ move too, as new features may suit other values
    prior_share: float = 0.25  # of new features, so that the library's gaps can be reached
    most_entries: int = 1000  # in the library; rarer features were seen by chance
    complement_share: float = 0.2  # near ρ = 0 a feature's complement does nearly as well
    smallest_step: float = 0.01  # this and the next span the posterior's widths at all rungs
    largest_step: float = 4.0
    # Four chains of 100 independent draws exceed this gap by chance about 1 time in 40.
    max_feature_gap: float = 0.2
    neighbourhood: float = 0.05  # the widest over which a bound takes ρ's density to be flat


TUNING = Tuning()
