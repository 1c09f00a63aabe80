"""A short search by one start, for work that takes many searches."""

from bayesclust.searching.record import Candidate
from bayesclust.searching.walker import Budget, Walker


def search_quickly(walker: Walker, share: float, hint: Candidate | None = None) -> Candidate:
    """Grow afresh along the grid, and shake the two leading values of ρ.

    A hint competes with what has grown. Only where growth is costly does it stand in for that.
    `share` is of one start's usual budget.
    """
    plan, found = walker.plan, walker.archive.by_rho
    grid, budget = plan.grid, Budget.usual(plan).share(share)
    if not plan.is_costly:
        for rho in grid[:: -(len(grid) // 3 or 1)]:  # the last step fills in between
            walker.visit(rho, None)
    elif hint is None:
        walker.scout(grid[-1])
    if hint is not None:
        walker.visit(hint.rule.rho, hint)
    for rho in grid[::-1]:  # kept features may be degenerate at every ρ tried so far
        if not walker.archive.by_size:
            walker.visit(rho, None)

    def leading() -> list[Candidate]:
        return sorted(found.values(), key=plan.standing)

    rivals = leading()[: 1 if plan.is_costly else 2]
    for rival in rivals:
        walker.visit(rival.rule.rho, rivals[0], budget.share(1 / len(rivals)))
    if rivals:
        walker.slide(leading()[0].rule.rho)
    by_size = walker.archive.by_size
    return leading()[0] if found else by_size[max(by_size)]
