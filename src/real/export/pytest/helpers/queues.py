"""Queues with the rules of Go's channels: whoever has waited longest goes first."""

from __future__ import annotations

import math
import random
from collections.abc import Sequence
from typing import Any, Generic, TypeVar

from timing import Timer

T = TypeVar("T")

_random = random.Random()
# The cases of each `select` that is waiting.
_waiting: list[Sequence[Case[Any]]] = []


class Case(Generic[T]):
    """A send or a receive that is on offer. A receive has an item once taken."""

    item: T

    def __init__(self, queue: Queue[T], sends: bool) -> None:
        self.queue = queue
        self.sends = sends
        self.taken = False

    def is_ready(self) -> bool:
        held = len(self.queue.items)
        can = held < self.queue.capacity if self.sends else held > 0
        return can or any(self._fits(it) for cases in _waiting for it in cases)

    def take_partner(self) -> Case[T] | None:
        for cases in _waiting:
            for partner in filter(self._fits, cases):
                _waiting.remove(cases)
                partner.taken = True
                return partner
        return None

    def perform(self) -> None:
        partner = self.take_partner()
        sender, receiver = (self, partner) if self.sends else (partner, self)
        if sender:
            self.queue.items.append(sender.item)
        if receiver:
            receiver.item = self.queue.items.pop(0)
        self.taken = True

    def _fits(self, other: Case[Any]) -> bool:
        return other.queue is self.queue and other.sends != self.sends


class Queue(Generic[T]):
    def __init__(self, start: Sequence[T] = (), capacity: float = math.inf) -> None:
        self.items = list(start)
        self.capacity = capacity
        self._start = start

    def sending(self, item: T) -> Case[T]:
        case = Case(self, sends=True)
        case.item = item
        return case

    def receiving(self) -> Case[T]:
        return Case(self, sends=False)

    def send(
        self, item: T, timeout: float = math.inf, message: str = "timed out"
    ) -> None:
        assert _choose([self.sending(item)], Timer(timeout, real=True)), message

    def receive(self, timeout: float = math.inf, message: str = "timed out") -> T:
        case = self.receiving()
        assert _choose([case], Timer(timeout, real=True)), message
        return case.item

    def reset(self) -> None:
        self.items = []
        for item in self._start:
            self.sending(item).perform()
        while len(self.items) < self.capacity:
            if not (sender := self.receiving().take_partner()):
                break
            self.items.append(sender.item)


def _choose(cases: Sequence[Case[Any]], timer: Timer) -> bool:
    """Tells whether a case was taken in time."""
    if ready := [case for case in cases if case.is_ready()]:
        _random.choice(ready).perform()
    elif timer.duration > 0:
        _waiting.append(cases)
        try:
            timer.pause(lambda: cases not in _waiting)
        finally:
            if cases in _waiting:
                _waiting.remove(cases)
    return any(case.taken for case in cases)


def select(cases: Sequence[Case[Any]], after: float = math.inf) -> None:
    """Takes a ready case, with equal chances, or else the first to become ready."""
    _choose(cases, Timer(after))
