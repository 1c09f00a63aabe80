"""A short search by one start, for work that takes many searches."""

from bayesclust.searching.record import Candidate
from bayesclust.searching.walker import Walker


def search_quickly(walker: Walker, share: float, hint: Candidate | None = None) -> Candidate:
    """Grow afresh along the grid, and shake the two leading values of ρ.

    A hint competes with what has grown. Only where growth is costly does it stand in for that.
    `share` is of one start's usual budget.
    """
    plan = walker.plan
    archive = walker.archive
    if not plan.is_costly:
        stride = len(plan.grid) // 3 or 1  # the last step fills in between
        for rho in plan.grid[::-stride]:
            walker.visit(rho, None)
    elif hint is None:
        walker.scout(plan.grid[-1])
    if hint is not None:
        walker.visit(hint.rule.rho, hint)
    for rho in plan.grid[::-1]:  # kept features may be degenerate at every ρ tried so far
        if not archive.by_size:
            walker.visit(rho, None)
    if not archive.by_rho:
        return archive.leaders()[0]

    def leading() -> list[Candidate]:
        return sorted(archive.by_rho.values(), key=lambda found: found.score)

    rivals = leading()[: 1 if plan.is_costly else 2]
    budget = plan.budget.share(share).share(1 / len(rivals))
    for rival in rivals:
        walker.visit(rival.rule.rho, rivals[0], budget)
    walker.slide(leading()[0].rule.rho)
    return leading()[0]
