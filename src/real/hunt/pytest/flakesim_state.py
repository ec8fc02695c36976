"""Names the process state that some tests leave changed. No value leaves this module.

It reads objects without running any of their code, so looking changes nothing.
"""

from __future__ import annotations

import os
import sys
import sysconfig
from collections import deque
from types import FunctionType, ModuleType
from typing import Any

# How far it follows containers and attributes, and how many objects it visits for one name.
DEPTH = 4
OBJECTS = 2000

_LIBRARY = sysconfig.get_paths()["stdlib"]
_RUNNER = ("_pytest", "pytest", "pluggy", "flakesim_", "__main__")
# What the interpreter and pytest change by themselves.
_NOISE = ("sys.last_", "sys.std", "tempfile.tempdir", "tempfile._name_sequence")
# What Python and unittest keep in a class.
_BOOKKEEPING = ("__", "_class_", "_classSetupFailed", "tearDown_exceptions")
# The library's settings that tests often change in place.
_SETTINGS = ("sys.path", "sys.argv", "sys.meta_path")


def _attributes(value: object) -> dict[str, Any]:
    try:
        return dict(object.__getattribute__(value, "__dict__"))
    except (AttributeError, TypeError):
        return {}


def _fingerprint(value: object, depth: int, seen: list[object]) -> object:
    """Equal for equal contents. `seen` keeps objects alive, so that no id is used again."""
    kind = type(value)
    if any(kind is plain for plain in (str, bytes, int, bool)):
        return (kind, value)
    if kind is float:
        return repr(value)
    seen.append(value)
    if depth == 0 or len(seen) > OBJECTS or issubclass(kind, (type, ModuleType, FunctionType)):
        return id(value)
    containers: tuple[Any, ...] = (dict, list, tuple, set, frozenset, deque)
    base: Any = next((base for base in containers if issubclass(kind, base)), None)
    parts = list(base.__iter__(value)) if base else [id(value)]
    if issubclass(kind, dict):
        parts += base.values(value)
    for name, attribute in _attributes(value).items():
        parts += [name, attribute]
    return [len(parts), *(_fingerprint(part, depth - 1, seen) for part in parts[:OBJECTS])]


def _is_library(module: object) -> bool:
    file = str(_attributes(module).get("__file__") or _LIBRARY)
    return file.startswith(_LIBRARY) and "-packages" not in file


def _globals(name: str, module: object, alive: list[object]) -> dict[str, object]:
    """The fingerprint of each global of a module, and of each attribute of its own classes."""
    attributes = _attributes(module)
    # The standard library is full of caches, so there only a replaced object counts.
    is_library = _is_library(module)
    values = {}
    for key, value in attributes.items():
        if key.startswith(("__", "@")) or issubclass(type(value), ModuleType):
            continue
        values[f"{name}.{key}"] = value
        if issubclass(type(value), type) and not is_library:
            members = type.__getattribute__(value, "__dict__")
            if members.get("__module__") == name:
                own = (member for member in members if not member.startswith(_BOOKKEEPING))
                values.update({f"{name}.{key}.{member}": members[member] for member in own})
    prints = {}
    for key, value in values.items():
        seen: list[object] = []
        prints[key] = _fingerprint(value, int(key in _SETTINGS) if is_library else DEPTH, seen)
        alive.append(seen)
    return prints


def _folder() -> str | None:
    try:
        return os.getcwd()
    except OSError:
        return None


class Snapshot:
    """The state of this process when it was made."""

    def __init__(self) -> None:
        self.alive: list[object] = []
        self.modules = {
            name: (module, _globals(name, module, self.alive))
            for name, module in list(sys.modules.items())
            if not name.startswith(_RUNNER)
        }
        self.environment = dict(os.environ)
        self.folder = _folder()

    def changes(self) -> list[dict[str, str]]:
        """What is different now. A module that has been loaded since has nothing to differ from."""
        found = [
            ("environment", name)
            for name in sorted({*self.environment, *os.environ} - {"PYTEST_CURRENT_TEST"})
            if self.environment.get(name) != os.environ.get(name)
        ]
        if _folder() != self.folder:
            found.append(("directory", "the working directory"))
        # The suite's own state is the better lead.
        modules = sorted(self.modules.items(), key=lambda entry: _is_library(entry[1][0]))
        for name, (module, before) in modules:
            if sys.modules.get(name) is not module:
                found.append(("global", f"sys.modules[{name!r}]"))
            after = _globals(name, module, self.alive)
            # Such a module adds names as they are asked for.
            keys = {*before} if "__getattr__" in _attributes(module) else {*before, *after}
            changed = {key for key in keys if before.get(key) != after.get(key)}
            # A class that was replaced stands for its attributes.
            outermost = (key for key in sorted(changed) if key.rpartition(".")[0] not in changed)
            found += [("global", key) for key in outermost if not key.startswith(_NOISE)]
        return [{"kind": kind, "name": name} for kind, name in found]
