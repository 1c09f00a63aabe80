"""Ctrl-C where an exception at an arbitrary line would be swallowed, or would do harm."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from numba.core import event


def _on_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


@contextmanager
def deferring(*signals: int, when: Callable[[], bool] = lambda: True) -> Iterator[Callable]:
    """Hold these signals back until the block ends, or calls the function that is yielded."""
    # Only the main thread gets signals, and a handler that C installed cannot be put back.
    handlers: dict[int, Any] = {
        number: handler
        for number in signals
        if _on_main_thread() and (handler := signal.getsignal(number)) not in (None, signal.SIG_IGN)
    }
    held: list[int] = []

    def hold(number: int, frame: Any) -> None:
        held.append(number)
        if not when():
            deliver()

    def deliver() -> None:
        while held and _on_main_thread():
            if callable(handler := handlers[number := held.pop()]):
                handler(number, None)
            else:
                signal.signal(number, handler)
                signal.raise_signal(number)

    for number in handlers:
        signal.signal(number, hold)
    try:
        yield deliver
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        deliver()


_is_keeping = threading.Event()  # inside `keeping_results`
_spares_next = threading.Event()  # after `work_is_over`, until Ctrl-C is pressed


@contextmanager
def keeping_results() -> Iterator[None]:
    """From `work_is_over` until the outermost such block ends, ignore one Ctrl-C.

    It could only throw finished work away. A second one is obeyed.
    """
    handler = signal.getsignal(signal.SIGINT)
    if _is_keeping.is_set() or not _on_main_thread() or not callable(handler):
        yield
        return

    def hear(number: int, frame: Any) -> None:
        if _spares_next.is_set():
            _spares_next.clear()
        else:
            handler(number, frame)

    _spares_next.clear()
    try:
        _is_keeping.set()
        signal.signal(signal.SIGINT, hear)
        yield
    finally:
        _is_keeping.clear()
        signal.signal(signal.SIGINT, handler)


def work_is_over() -> None:
    """All that is left is to gather, show and save the results."""
    if _on_main_thread():
        _spares_next.set()


class _Listener(event.Listener):
    def __init__(self, start: Callable[[], Any], end: Callable[[], Any]) -> None:
        self._start, self._end = start, end

    def on_start(self, event: Any) -> None:
        self._start()

    def on_end(self, event: Any) -> None:
        self._end()


def on_numba(kind: str, start: Callable[[], Any], end: Callable[[], Any] = lambda: None) -> Any:
    """A context in which these functions are called around each of Numba's events of a kind."""
    return event.install_listener(f"numba:{kind}", _Listener(start, end))


@contextmanager
def stoppable_compiler() -> Iterator[None]:
    """Deliver Ctrl-C between the compiler's passes: in LLVM's callbacks it is lost, or crashes."""
    locks: list[None] = []
    with (
        deferring(signal.SIGINT, when=lambda: bool(locks)) as deliver,
        on_numba("compiler_lock", lambda: locks.append(None), lambda: locks and locks.pop()),
        on_numba("run_pass", deliver),
    ):
        yield
