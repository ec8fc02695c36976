"""Sleeping, waiting and background tasks. Durations are in nanoseconds.

Tasks are threads that take turns: one runs until it sleeps or waits, as a
coroutine would.
"""

from __future__ import annotations

import math
import os
import threading
import traceback
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from time import monotonic_ns

NS = 1
US = 1000 * NS
MS = 1000 * US
SECOND = 1000 * MS
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE


class _Cancelled(BaseException):
    pass


@dataclass(eq=False)
class _Task:
    name: str = ""
    clock: FakeClock | None = None
    deadline: float = math.inf
    cancelled: bool = False


class _Current(threading.local):
    task = _Task()


_current = _Current()
# Each task that is not running, and what tells that it can go on at once.
_paused: dict[_Task, Callable[[], bool]] = {}
_turn = threading.Condition(threading.Lock())
_turn.acquire()


def _pause(until: float, ready: Callable[[], bool]) -> None:
    """Lets the others run."""
    task = _current.task
    _turn.notify_all()
    while True:
        left = min(until, task.deadline) - monotonic_ns()
        _turn.wait(0 if ready() else min(max(left, 0), HOUR) / SECOND)
        if task.cancelled:
            raise _Cancelled
        if ready() or until <= min(monotonic_ns(), task.deadline):
            return
        if monotonic_ns() >= task.deadline:
            raise TimeoutError("the test ran out of time")


def _settle() -> None:
    """Lets every task run that need not wait for real time to pass."""
    others = _paused.items()
    _pause(math.inf, lambda: not any(it.cancelled or go() for it, go in others))


class Timer:
    """Follows the task's fake clock, if it has one and `real` is not set."""

    def __init__(self, duration: float, *, real: bool = False) -> None:
        self.duration = duration
        self.clock = None if real else _fake_clock()
        if duration == 0 and self.clock and self.clock.is_firing:
            duration = MS  # So that `advance` ends.
        self.end = duration + (self.clock.now if self.clock else monotonic_ns())
        self.fired = False

    def pause(self, ready: Callable[[], bool] = lambda: False) -> None:
        """Lasts until the timer fires or `ready` holds."""
        if self.clock:
            self.clock.timers.append(self)
        _paused[_current.task] = lambda: self.fired or ready()
        try:
            _pause(math.inf if self.clock else self.end, _paused[_current.task])
        finally:
            del _paused[_current.task]
            if self.clock:
                self.clock.timers.remove(self)


@dataclass
class FakeClock:
    """The time of one test and its tasks, which moves only when it is advanced."""

    now: float = field(default_factory=monotonic_ns)
    timers: list[Timer] = field(default_factory=list)
    in_use: bool = True
    is_firing: bool = False

    def install(self) -> None:
        _current.task.clock = self

    def remove(self) -> None:
        self.in_use = False

    def advance(self, duration: float) -> None:
        end = self.now + duration
        _settle()
        while due := [it for it in self.timers if it.end <= end and not it.fired]:
            timer = min(due, key=lambda timer: timer.end)
            self.now, timer.fired = max(self.now, timer.end), True
            self.is_firing = True
            _settle()
        self.now, self.is_firing = max(self.now, end), False


def _fake_clock() -> FakeClock | None:
    clock = _current.task.clock
    return clock if clock and clock.in_use else None


def clock_ns() -> int:
    """As `monotonic_ns`, but follows a fake clock."""
    clock = _fake_clock()
    return round(clock.now) if clock else monotonic_ns()


def sleep(duration: float) -> None:
    Timer(duration).pause()


def work(duration: float) -> None:
    """Takes real time, also under a fake clock."""
    Timer(duration, real=True).pause()


def wait(
    ready: Callable[[], bool], every: int | None = None, timeout: float = math.inf
) -> bool:
    """Tells whether `ready` held in time. Polls with `every`, else is woken."""
    limit = Timer(timeout, real=True)
    while not ready():
        if monotonic_ns() >= limit.end:
            return False
        if every is None:
            limit.pause(ready)
        else:
            work(min(every, limit.end - monotonic_ns()))
    return True


@contextmanager
def time_limit(duration: int) -> Iterator[None]:
    _current.task.deadline = monotonic_ns() + duration
    try:
        yield
    finally:
        _current.task.deadline = math.inf


_signals: Counter[tuple[object, ...]] = Counter()


def notify(*name: object) -> None:
    """Wakes whoever is in `wait_for` at this moment, and is otherwise lost."""
    _signals[name] += 1


def wait_for(*name: object, timeout: float = math.inf) -> bool:
    seen = _signals[name]
    return wait(lambda: _signals[name] != seen, timeout=timeout)


@dataclass(eq=False)
class _Claim:
    shared: bool
    held: bool = False


_claims: dict[tuple[object, ...], list[_Claim]] = {}


def _admit(claims: list[_Claim], after_writer: bool) -> None:
    if after_writer or all(claim.shared for claim in claims):
        for claim in claims:
            claim.held |= claim.shared
    if claims and not any(claim.held for claim in claims):
        claims[0].held = True


@contextmanager
def locked(*name: object, shared: bool = False) -> Iterator[None]:
    """For one writer or many readers. A waiting writer holds back new readers."""
    claim, claims = _Claim(shared), _claims.setdefault(name, [])
    claims.append(claim)
    _admit(claims, after_writer=False)
    try:
        wait(lambda: claim.held)
        yield
    finally:
        claims.remove(claim)
        _admit(claims, after_writer=claim.held and not shared)


class Tasks:
    """The tasks of one test or, with `background`, of none.

    A failure with no test left to fail ends the process, if `strays_crash` is set.
    """

    def __init__(self, *, strays_crash: bool = False, background: bool = False) -> None:
        self._live: list[_Task] = []
        self._failures: list[BaseException] = []
        self._strays_crash = strays_crash
        self._finished = background

    def spawn(self, body: Callable[[], None], name: str = "") -> None:
        task = _Task(name, _fake_clock())
        self._live.append(task)
        _paused[task] = lambda: True
        threading.Thread(target=self._run, args=(task, body), daemon=True).start()

    def join(self, name: str | None = None) -> None:
        """Waits for the other tasks with this name, or with none for all."""
        caller = _current.task
        wait(lambda: not self._others(caller, name))

    def cancel(self, name: str | None = None) -> None:
        others = self._others(_current.task, name)
        for task in others:
            task.cancelled = True
        wait(lambda: not any(task in self._live for task in others))

    def finish(self, *, forbid_leaks: bool = False) -> None:
        _settle()
        self._finished = True
        if self._failures:
            raise self._failures[0]
        assert not (forbid_leaks and self._live), "a task outlives the test"

    def _others(self, caller: _Task, name: str | None) -> list[_Task]:
        return [it for it in self._live if it is not caller and name in (None, it.name)]

    def _run(self, task: _Task, body: Callable[[], None]) -> None:
        with _turn:
            del _paused[task]
            _current.task = task
            try:
                if not task.cancelled:
                    body()
            except _Cancelled:
                pass
            except AssertionError as failure:
                self._failures.append(failure)
                if self._finished:
                    traceback.print_exc()
                    if self._strays_crash:
                        os._exit(2)
            finally:
                self._live.remove(task)
                _turn.notify_all()
