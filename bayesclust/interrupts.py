"""Ctrl-C where an exception at an arbitrary line would be swallowed, or would do harm."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from types import FrameType

from numba.core import event

Action = Callable[[], None]
Handler = Callable[[int, FrameType | None], object] | int  # a function, or SIG_DFL


def _on_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def _replaceable_handlers(signals: tuple[int, ...]) -> dict[int, Handler]:
    handlers: dict[int, Handler] = {}
    if not _on_main_thread():  # no other thread gets signals
        return handlers
    for number in signals:
        handler = signal.getsignal(number)
        # None is a handler that C code installed, which Python could not put back.
        if handler is not None and handler != signal.SIG_IGN:
            handlers[number] = handler
    return handlers


@contextmanager
def deferring(*signals: int, when: Callable[[], bool] = lambda: True) -> Iterator[Action]:
    """Hold these signals back until the block ends, or calls the function that is yielded.

    A signal that comes while `when` returns false is delivered at once.
    """
    handlers = _replaceable_handlers(signals)
    held: list[int] = []

    def hold(number: int, frame: FrameType | None) -> None:
        held.append(number)
        if not when():
            deliver()

    def deliver() -> None:
        while held and _on_main_thread():
            number = held.pop()
            handler = handlers[number]
            if callable(handler):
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


_is_keeping_results = threading.Event()
_ignores_next_ctrl_c = threading.Event()


@contextmanager
def keeping_results() -> Iterator[None]:
    """From `work_is_over` until the outermost such block ends, ignore one Ctrl-C.

    It could only throw finished work away. A second one is obeyed.
    """
    handler = signal.getsignal(signal.SIGINT)
    if _is_keeping_results.is_set() or not _on_main_thread() or not callable(handler):
        yield
        return

    def on_ctrl_c(number: int, frame: FrameType | None) -> None:
        if _ignores_next_ctrl_c.is_set():
            _ignores_next_ctrl_c.clear()
        else:
            handler(number, frame)

    _ignores_next_ctrl_c.clear()
    try:
        _is_keeping_results.set()
        signal.signal(signal.SIGINT, on_ctrl_c)
        yield
    finally:
        _is_keeping_results.clear()
        signal.signal(signal.SIGINT, handler)


def work_is_over() -> None:
    """All that is left is to gather, show and save the results."""
    if _on_main_thread():
        _ignores_next_ctrl_c.set()


class _Listener(event.Listener):
    def __init__(self, start: Action, end: Action) -> None:
        self._start = start
        self._end = end

    def on_start(self, event: event.Event) -> None:
        self._start()

    def on_end(self, event: event.Event) -> None:
        self._end()


def on_numba(kind: str, start: Action, end: Action = lambda: None) -> AbstractContextManager:
    """A context in which these functions are called around each of Numba's events of a kind."""
    return event.install_listener(f"numba:{kind}", _Listener(start, end))


@contextmanager
def stoppable_compiler() -> Iterator[None]:
    """Deliver Ctrl-C between the compiler's passes: in LLVM's callbacks it is lost, or crashes."""
    locks: list[None] = []  # a list, since threads can append and pop without a lock of ours

    def on_lock() -> None:
        locks.append(None)

    def on_unlock() -> None:
        if locks:  # another thread may have taken its lock before this block began
            locks.pop()

    def is_compiling() -> bool:
        return bool(locks)

    with (
        deferring(signal.SIGINT, when=is_compiling) as deliver,
        on_numba("compiler_lock", on_lock, on_unlock),
        on_numba("run_pass", deliver),
    ):
        yield
