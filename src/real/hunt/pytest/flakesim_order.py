"""The pytest plug-in through which flakesim sets the order and reads results.

It takes each request from `request.json` beside this file, and writes events to
`events.jsonl` as they happen, so that they survive a crash. FLAKESIM_MODE is one of:

- `serve`: list the tests, then run each request in a fork of this process.
- `order`: run one request.
- `watch`: only report on the request's tests, while pytest does as it is told.

PYTEST_DONT_REWRITE
"""

from __future__ import annotations

import atexit
import gc
import json
import os
import random
import select
import sys
import threading
import time
from collections import Counter
from collections.abc import Generator
from pathlib import Path
from typing import Any

import flakesim_state
import pytest

HERE = Path(__file__).parent
MODE = os.environ.pop("FLAKESIM_MODE", "watch")
EVENTS = os.open(HERE / "events.jsonl", os.O_WRONLY | os.O_APPEND)
if MODE == "serve":
    # pytest is about to take over the standard streams.
    REQUESTS, REPLIES = os.dup(0), os.dup(1)
    os.dup2(2, 1)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)

# Tools that fake the clock replace it in every module, but do not look into a tuple.
_CLOCK = (time.perf_counter,)
# The options that would write over a report of the user's.
_REPORTS = ("xmlpath", "htmlpath", "report_log", "json_report", "allure_report_dir")

_flags: list[str] = []
_modules: list[str] = []
_collected: list[pytest.Item] = []
# The place in the request of each node id.
_places: dict[str, int] = {}
_current: dict[str, Any] = {}


def _emit(event: str, details: object) -> None:
    os.write(EVENTS, (json.dumps({event: details}) + "\n").encode())


def _is_seeded(config: pytest.Config) -> bool:
    return any("--randomly-seed" in word for word in config.invocation_params.args)


def _from_here(path: Path, config: pytest.Config) -> str:
    return os.path.relpath(path, config.invocation_params.dir)


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> Generator[None]:
    """Keeps pytest-cov from replacing the user's data. It starts before options are final."""
    early_config.known_args_namespace.no_cov = True
    yield


@pytest.hookimpl(hookwrapper=True)
def pytest_cmdline_main(config: pytest.Config) -> Generator[None]:
    """Turns off what drops, repeats or spreads tests, and notes the flags that do the same."""
    options = vars(config.option)
    options.update({name: None for name in _REPORTS if name in options}, log_file=os.devnull)
    if "no_cov" in options:
        options["no_cov"] = True
    needed = {
        "--randomly-dont-reorganize": "randomly_reorganize" in options,
        "--random-order-bucket=none": "random_order_bucket" in options,
        "--numprocesses=0": options.get("numprocesses"),
        "--reruns=0": options.get("reruns"),
        "--maxfail=0": options.get("maxfail"),
        "--cache-clear": options.get("lf") or options.get("failedfirst"),
    }
    _flags.extend(flag for flag, wanted in needed.items() if wanted)
    if MODE != "watch":
        calm = {"numprocesses": 0, "dist": "no", "maxfail": 0, "lf": False, "stepwise": False}
        if not _is_seeded(config):
            calm["randomly_reorganize"] = False
        options.update({name: value for name, value in calm.items() if name in options})
    yield


def pytest_collectstart(collector: pytest.Collector) -> None:
    if isinstance(collector, pytest.Module) and collector.path.name != "__init__.py":
        _modules.append(_from_here(collector.path, collector.config))


def pytest_itemcollected(item: pytest.Item) -> None:
    _collected.append(item)


def _addresses(session: pytest.Session) -> dict[pytest.Item, tuple[str, str, int]]:
    """Each test's file, its name there, and its number among the cases of its function."""
    counts: Counter[tuple[Path, str]] = Counter()
    files: dict[Path, str] = {}
    addresses = {}
    for item in dict.fromkeys(_collected + session.items):
        name = item.nodeid.partition("::")[2]
        function = (item.path, name.partition("[")[0])
        if item.path not in files:
            files[item.path] = _from_here(item.path, session.config)
        addresses[item] = (files[item.path], name, counts[function])
        counts[function] += 1
    return addresses


class _Index:
    """Finds a test by its name or, as ids may differ at each collection, by its number."""

    def __init__(self, session: pytest.Session) -> None:
        self.addresses = _addresses(session)
        self.by_name: dict[tuple[str, str], pytest.Item] = {}
        self.by_number: dict[tuple[str, str, int], pytest.Item] = {}
        for item, (file, name, number) in self.addresses.items():
            self.by_name.setdefault((file, name), item)
            self.by_number[file, name.partition("[")[0], number] = item

    def take_request(self) -> tuple[list[pytest.Item], bool]:
        """The tests to run, and whether to name the state that they change."""
        request = json.loads((HERE / "request.json").read_bytes())
        items = []
        for place, (file, name, number) in enumerate(request["order"]):
            item = self.by_name.get((file, name))
            item = item or self.by_number.get((file, name.partition("[")[0], number))
            if item and _places.setdefault(item.nodeid, place) == place:
                items.append(item)
        return items, request["state"]


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop(session: pytest.Session) -> bool | None:
    """Takes over once every plug-in has had its say on the order."""
    config, index = session.config, _Index(session)
    if MODE == "watch":
        index.take_request()
        return None
    if session.testsfailed and not config.option.continue_on_collection_errors:
        return None
    reruns = config.pluginmanager.get_plugin("rerunfailures")
    if reruns:
        # A `flaky` marker beats `--reruns=0`.
        config.pluginmanager.unregister(reruns)
        if any(item.get_closest_marker("flaky") for item in session.items):
            _flags.append("--rerun-except=.")
    if MODE == "order":
        _run(session, *index.take_request())
        return True

    root = [f"--rootdir={config.rootpath}", *(["-c", str(config.inipath)] * bool(config.inipath))]
    tests = [[item.nodeid, index.addresses[item]] for item in session.items]
    _emit("suite", {"flags": _flags, "root": root, "modules": _modules, "tests": tests})
    # A fork has only the thread that made it, and macOS's own libraries do not survive one.
    if sys.platform == "linux" and not _has_other_threads():
        _serve(session, index)
    return True


def _has_other_threads() -> bool:
    """Apart from the one that pytest-rerunfailures starts for xdist's workers, which is idle here."""
    others = (it for it in threading.enumerate() if it is not threading.current_thread())
    owners = (getattr(getattr(it, "_target", None), "__module__", None) for it in others)
    return any(owner != "pytest_rerunfailures" for owner in owners)


def _serve(session: pytest.Session, index: _Index) -> None:
    """Keeps a fork waiting for the next request, until there are no more."""
    # A fork's garbage collector would otherwise visit every object so far, and so copy them all.
    gc.freeze()
    while True:
        child = os.fork()
        if child == 0:
            try:
                _be_fork(session, index)
            finally:
                os._exit(0)
        status = os.waitpid(child, 0)[1]
        if select.select([REQUESTS], [], [], 0)[0]:
            return
        code = os.WEXITSTATUS(status) if os.WIFEXITED(status) else "by a signal"
        os.write(REPLIES, f"flakesim ended {code}\n".encode())


def _be_fork(session: pytest.Session, index: _Index) -> None:
    # Its own group lets flakesim end it with all that it starts.
    os.setpgid(0, 0)
    os.write(REPLIES, f"\nflakesim ready {os.getpid()}\n".encode())
    if not os.read(REQUESTS, 1):
        return
    os.close(REQUESTS)
    os.close(REPLIES)
    if hasattr(session.config.option, "randomly_seed") and not _is_seeded(session.config):
        session.config.option.randomly_seed = random.SystemRandom().getrandbits(32)
    # What collection has set up must last for the other forks.
    atexit._clear()
    _run(session, *index.take_request())
    atexit._run_exitfuncs()


def _run(session: pytest.Session, items: list[pytest.Item], names_state: bool) -> None:
    session.items[:] = items
    # Every other style, even "no", parses the source of each frame.
    session.config.option.tbstyle = "native"
    before = flakesim_state.Snapshot() if names_state else None
    for item, following in zip(items, [*items[1:], None]):
        session.config.hook.pytest_runtest_protocol(item=item, nextitem=following)
    if before:
        _emit("state", before.changes())


def pytest_runtest_logstart(nodeid: str) -> None:
    _current.update(verdict="skipped", message="", start=_CLOCK[0]())
    if nodeid in _places:
        _emit("began", _places[nodeid])


def pytest_runtest_logreport(report: pytest.TestReport) -> None:
    if _current.get("verdict") == "failed":
        return
    if report.failed:
        crash = getattr(report.longrepr, "reprcrash", None)
        text = crash.message if crash else getattr(report.longrepr, "errorstring", report.longrepr)
        # JSON cannot carry half of a surrogate pair.
        message = str(text)[:1000].encode(errors="replace").decode()
        _current.update(verdict="failed", message=message)
    elif report.passed and report.when == "call":
        _current["verdict"] = "passed"


def pytest_runtest_logfinish(nodeid: str) -> None:
    if nodeid in _places:
        seconds = _CLOCK[0]() - _current["start"]
        _emit("ended", [_places[nodeid], _current["verdict"], seconds, _current["message"]])


def pytest_unconfigure() -> None:
    """Spares pytest and Python their last garbage collections, which take a sixth of a short run."""
    gc.freeze()
