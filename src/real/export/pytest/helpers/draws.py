"""Random draws, from a generator that pytest-randomly does not reseed."""

import math
import random
from typing import TypeVar

T = TypeVar("T")

_random = random.Random()


def between(low: int, high: int) -> int:
    """Includes both ends."""
    return _random.randint(low, high)


def pick(*options: T) -> T:
    return _random.choice(options)


def chance(probability: float) -> bool:
    return _random.random() < probability


def uniform(low: float, high: float) -> float:
    return _random.uniform(low, high)


def normal(mean: float, deviation: float) -> float:
    """Is cut off at zero."""
    return max(0.0, _random.gauss(mean, deviation))


def lognormal(median: float, sigma: float) -> float:
    return median * math.exp(_random.gauss(0, sigma))


def exponential(mean: float) -> float:
    return mean * _random.expovariate(1)


def pareto(minimum: float, alpha: float) -> float:
    return minimum * _random.paretovariate(alpha)
