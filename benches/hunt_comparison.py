"""Times `flakesim hunt pytest` against detect-test-pollution, on suites with one polluter.

    python3 benches/hunt_comparison.py FLAKESIM [--repeats N] [--suite FOLDER PYTHON TESTS VICTIM]...

Each `--suite` names a folder, the path of a Python with detect-test-pollution, the tests'
path and the victim's node id. Without one, it plants a polluter among 200 empty tests, and uses
this Python. Both tools get just those, and their defaults. They take turns, so that a busy machine
slows them alike, and each answer is checked by running it.
"""

import argparse
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median


@dataclass
class Suite:
    folder: Path
    python: str
    tests: str
    victim: str

    def run(self, *words: str) -> subprocess.CompletedProcess[str]:
        # As on a developer's machine, bytecode is cached.
        environment = {**os.environ, "PYTHONDONTWRITEBYTECODE": ""}
        return subprocess.run(
            words, cwd=self.folder, env=environment, capture_output=True, text=True, check=False
        )

    def fails_after(self, tests: list[str]) -> bool:
        pytest = [self.python, "-m", "pytest", "-p", "no:randomly", "-rf"]
        return f"FAILED {self.victim}" in self.run(*pytest, *tests, self.victim).stdout


def planted(folder: Path) -> Suite:
    bodies = {171: "state.SEEN.append(1)", 120: "assert not state.SEEN"}
    (folder / "state.py").write_text("SEEN = []\n")
    for part in range(10):
        cases = range(20 * part, 20 * part + 20)
        tests = [f"def test_{case}(): {bodies.get(case, 'pass')}\n" for case in cases]
        (folder / f"test_part{part}.py").write_text("".join(["import state\n", *tests]))
    return Suite(folder, sys.executable, ".", "test_part6.py::test_120")


def rival(suite: Suite) -> list[str]:
    words = [str(Path(suite.python).with_name("detect-test-pollution")), "--tests", suite.tests]
    text = suite.run(*words, "--failing-test", suite.victim).stdout
    return re.findall("polluting test is: (.*)", text)


def hunt(flakesim: Path, suite: Suite) -> list[str]:
    words = [str(flakesim), "hunt", "pytest", suite.tests, "--python", suite.python]
    report = json.loads(suite.run(*words, "--victim", suite.victim, "--json").stdout)
    return list(report["culprits"] or [])


def timed(tool: Callable[[Suite], list[str]], suite: Suite) -> tuple[float, float]:
    """The seconds of CPU, in all its processes, and on the clock."""

    def now() -> tuple[float, float]:
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime, time.perf_counter()

    start, culprits, end = now(), tool(suite), now()
    if len(culprits) != 1 or not suite.fails_after(culprits):
        sys.exit(f"{suite.victim} does not fail after {culprits}")
    return end[0] - start[0], end[1] - start[1]


def compare(flakesim: Path, suites: list[Suite], repeats: int) -> None:
    tools: list[Callable[[Suite], list[str]]] = [rival, lambda it: hunt(flakesim, it)]
    print("| suite | detect-test-pollution, CPU | wall | `hunt`, CPU | wall | ratio, CPU | wall |")
    print("| --- | --: | --: | --: | --: | --: | --: |")
    ratios = []
    for suite in suites:
        suite.run(suite.python, "-m", "pytest", "--collect-only", suite.tests)
        if suite.fails_after([]):
            sys.exit(f"{suite.victim} fails alone")
        rounds = [[timed(tool, suite) for tool in tools] for _ in range(repeats)]
        theirs, ours = ([median(it) for it in zip(*runs)] for runs in zip(*rounds))
        ratios.append([own / other for own, other in zip(ours, theirs)])
        figures = " | ".join(f"{it:.2f}" for it in [*theirs, *ours, *ratios[-1]])
        print(f"| {suite.folder.name} | {figures} |", flush=True)
    means = " | ".join(f"{geometric_mean(it):.2f}" for it in zip(*ratios))
    print(f"| geometric mean | | | | | {means} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flakesim", type=Path)
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--suite", action="append", nargs=4, default=[])
    options = parser.parse_args()
    suites = [Suite(Path(folder), *rest) for folder, *rest in options.suite]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "planted")
        folder.mkdir()
        compare(options.flakesim.resolve(), suites or [planted(folder)], options.repeats)


if __name__ == "__main__":
    main()
