"""A draw that is seeded with the number of draws so far, in any process."""

import random


def chance(probability: float) -> bool:
    with open("draws.txt", "ab") as tally:
        tally.write(b".")
        return random.Random(tally.tell()).random() < probability
