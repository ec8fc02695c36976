"""The pytest plug-in through which `flakesim hunt` sets the order and reads results.

It takes the order from `order.json` beside this file, if there is one, and writes
events to `events.jsonl` as they happen, so that they survive a crash.
"""

from __future__ import annotations

import json
import os
from pathlib import Path

import pytest

HERE = Path(__file__).parent
ORDER = HERE / "order.json"
EVENTS = os.open(HERE / "events.jsonl", os.O_WRONLY | os.O_APPEND)

_verdicts: dict[str, str] = {}


def _emit(event: str, details: object) -> None:
    os.write(EVENTS, (json.dumps({event: details}) + "\n").encode())


@pytest.hookimpl(tryfirst=True)
def pytest_configure(config: pytest.Config) -> None:
    """Lists the tests in source order, unless the user has chosen a shuffle."""
    seeded = any("--randomly-seed" in word for word in config.invocation_params.args)
    if hasattr(config.option, "randomly_reorganize") and not seeded:
        config.option.randomly_reorganize = False


def _calming_flags(config: pytest.Config) -> list[str]:
    """What makes pytest run the tests that it is given, all of them, in that order."""
    needed = {
        "--randomly-dont-reorganize": hasattr(config.option, "randomly_reorganize"),
        "--random-order-bucket=none": hasattr(config.option, "random_order_bucket"),
        "--numprocesses=0": bool(config.getoption("numprocesses", None)),
        "--reruns=0": bool(config.getoption("reruns", None)),
        "--maxfail=0": bool(config.getoption("maxfail")),
    }
    return [flag for flag, wanted in needed.items() if wanted]


@pytest.hookimpl(tryfirst=True)
def pytest_collection_finish(session: pytest.Session) -> None:
    """Runs after every plug-in has had its say on the order."""
    if not ORDER.exists():
        _emit("flags", _calming_flags(session.config))
        for item in session.items:
            _emit("test", [item.nodeid, os.path.relpath(item.path)])
        return
    items = {item.nodeid: item for item in session.items}
    wanted = [name for name in json.loads(ORDER.read_bytes()) if name in items]
    _emit("reordered", wanted != list(items))
    session.items[:] = [items[name] for name in wanted]


def pytest_runtest_logstart(nodeid: str) -> None:
    _emit("began", nodeid)


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    if report.failed:
        _verdicts[report.nodeid] = "failed"
    elif report.passed and report.when == "call":
        _verdicts.setdefault(report.nodeid, "passed")


def pytest_runtest_logfinish(nodeid: str) -> None:
    _emit(_verdicts.get(nodeid, "skipped"), nodeid)
