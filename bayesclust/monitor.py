"""The link between running starts and the user: progress one way, Ctrl-C the other."""

import signal
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

import numpy as np

from bayesclust.interrupts import deferring

Result = TypeVar("Result")
POLL_SECONDS = 0.1  # on Windows, Ctrl-C cannot interrupt a wait that has no timeout


class Monitor:
    """Shared by threads. A copy in another process reports to no one, and is never stopped."""

    def __init__(self, advance: Callable[[], None] = lambda: None) -> None:
        self.advance = advance
        self.stop = np.zeros(1, dtype=np.uint8)  # an array, so that kernels see it change
        self._futures: list[Future] = []

    def __reduce__(self) -> tuple[type, tuple]:
        return Monitor, ()

    @property
    def stopped(self) -> bool:
        return bool(self.stop[0])

    def run(self, task: Callable[..., Result], *args: object) -> Result:
        """Run a task on a thread of its own: inside a kernel, the main one is deaf to Ctrl-C."""
        pool = ThreadPoolExecutor(1)
        with deferring(signal.SIGINT):  # or `halt` would not wait for a task that has begun
            future = pool.submit(task, *args)
            self._futures.append(future)
        pool.shutdown(wait=False)
        _wait_for([future])
        return future.result(timeout=0)

    def halt(self) -> None:
        """Stop the tasks, and wait until they have let go of their results."""
        self.stop[0] = 1
        _wait_for(self._futures)

    def results(self) -> list[Any]:
        """What the finished tasks returned. Each task has its own type of result."""
        results = []
        for future in self._futures:
            if future.done() and future.exception(timeout=0) is None:
                results.append(future.result(timeout=0))
        return results


def _wait_for(futures: list[Future]) -> None:
    while wait(futures, timeout=POLL_SECONDS).not_done:
        pass
