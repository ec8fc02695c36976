"""Sleeping, waiting and background tasks. Durations are in nanoseconds.

Tasks are threads that take turns: one runs until it sleeps or waits, as a
coroutine would.
"""

from __future__ import annotations

import math
import os
import threading
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic_ns

NS = 1
US = 1000 * NS
MS = 1000 * US
SECOND = 1000 * MS
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE


class _Cancelled(BaseException):
    pass


class _Current(threading.local):
    deadline = math.inf
    cancelled = threading.Event()


_current = _Current()
_held: set[tuple[object, ...]] = set()
_turn = threading.Condition(threading.Lock())
_turn.acquire()


def _pause(until: float, ready: Callable[[], bool]) -> None:
    """Lets the others run."""
    _turn.notify_all()
    while True:
        left = min(until, _current.deadline) - monotonic_ns()
        _turn.wait(min(max(left, 0), HOUR) / SECOND)
        if _current.cancelled.is_set():
            raise _Cancelled
        if ready() or until <= min(monotonic_ns(), _current.deadline):
            return
        if monotonic_ns() >= _current.deadline:
            raise TimeoutError("the test ran out of time")


def sleep(duration: float) -> None:
    _pause(monotonic_ns() + duration, lambda: False)


def wait(
    ready: Callable[[], bool], every: int | None = None, timeout: float = math.inf
) -> bool:
    """Tells whether `ready` held in time. Polls with `every`, else is woken."""
    end = monotonic_ns() + timeout
    while not ready():
        if monotonic_ns() >= end:
            return False
        if every is None:
            _pause(end, ready)
        else:
            sleep(min(every, end - monotonic_ns()))
    return True


@contextmanager
def time_limit(duration: int) -> Iterator[None]:
    _current.deadline = monotonic_ns() + duration
    try:
        yield
    finally:
        _current.deadline = math.inf


@contextmanager
def locked(*name: object) -> Iterator[None]:
    wait(lambda: name not in _held)
    _held.add(name)
    try:
        yield
    finally:
        _held.remove(name)


class Tasks:
    """The background tasks of one test."""

    def __init__(self) -> None:
        self._unstarted = 0
        self._live = 0
        self._cancelled = threading.Event()
        self._failures: list[BaseException] = []
        self._finished = False

    def spawn(self, task: Callable[[], None]) -> None:
        self._unstarted += 1
        self._live += 1
        arguments = (task, self._cancelled)
        threading.Thread(target=self._run, args=arguments, daemon=True).start()

    def join(self) -> None:
        wait(lambda: self._live == 0)

    def cancel(self) -> None:
        self._cancelled.set()
        self.join()
        self._cancelled = threading.Event()

    def finish(self, *, forbid_leaks: bool = False) -> None:
        wait(lambda: self._unstarted == 0)
        self._finished = True
        if self._failures:
            raise self._failures[0]
        assert not (forbid_leaks and self._live), "a task outlives the test"

    def _run(self, task: Callable[[], None], cancelled: threading.Event) -> None:
        with _turn:
            self._unstarted -= 1
            _current.cancelled = cancelled
            try:
                if not cancelled.is_set():
                    task()
            except _Cancelled:
                pass
            except AssertionError as failure:
                self._failures.append(failure)
                if self._finished:
                    # With no test left to fail, it takes the process down.
                    traceback.print_exc()
                    os._exit(2)
            finally:
                self._live -= 1
                _turn.notify_all()
