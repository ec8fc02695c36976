"""A table with a value for every integer key."""

from typing import TypeVar

T = TypeVar("T")


class Table(dict[int, T]):
    def __init__(self, initial: T) -> None:
        super().__init__()
        self.initial = initial

    def __missing__(self, key: int) -> T:
        return self.initial

    def count(self) -> int:
        """Tells how many keys differ from the initial value."""
        return sum(value != self.initial for value in self.values())
