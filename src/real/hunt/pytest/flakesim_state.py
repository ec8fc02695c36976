"""Names the process state that some tests leave changed. No value leaves this module.

It reads objects without running any of their code, so looking changes nothing.
"""

from __future__ import annotations

import os
import sys
import sysconfig
from collections import deque
from operator import is_
from types import BuiltinFunctionType, FunctionType, ModuleType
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
_CONTAINERS: tuple[Any, ...] = (dict, list, tuple, set, frozenset, deque)
# Types are looked up by id, since a metaclass may have its own hash.
_PLAIN = {id(kind) for kind in (str, bytes, int, bool)}
_OPAQUE = (type, ModuleType, FunctionType, BuiltinFunctionType, type(None))


def _attributes(value: object) -> dict[str, Any]:
    try:
        return dict(object.__getattribute__(value, "__dict__"))
    except (AttributeError, TypeError):
        return {}


def _fingerprint(value: object, depth: int, seen: list[object]) -> object:
    """Equal for equal contents. `seen` keeps objects alive, so that no id is used again."""
    kind = type(value)
    if id(kind) in _PLAIN:
        return (kind, value)
    if kind is float:
        return repr(value)
    seen.append(value)
    if depth == 0 or len(seen) > OBJECTS or issubclass(kind, _OPAQUE):
        return id(value)
    base: Any = next((base for base in _CONTAINERS if issubclass(kind, base)), None)
    parts = list(base.__iter__(value)) if base else [id(value)]
    if issubclass(kind, dict):
        parts += base.values(value)
    if kind is not base:
        for name, attribute in _attributes(value).items():
            parts += [name, attribute]
    return [len(parts), *[_fingerprint(part, depth - 1, seen) for part in parts[:OBJECTS]]]


class _Module:
    """The globals of a module, and the attributes of its own classes, as they are now."""

    def __init__(self, name: str, module: object) -> None:
        self.name, self.module = name, module
        self.attributes = _attributes(module)
        file = str(self.attributes.get("__file__") or _LIBRARY)
        is_standard = file.startswith(_LIBRARY) and "-packages" not in file
        # pytest loads Pygments, whose tables would take far longer than all the rest.
        self.is_library = is_standard or name.partition(".")[0] == "pygments"
        self.alive: list[object] = []
        # A library is full of caches, so there only a replaced object counts. That is rare, so
        # its fingerprints are only taken once it shows. `sys` has lists that change in place.
        self.is_shallow = self.is_library and name != "sys"
        self.prints = {} if self.is_shallow else self._prints()

    def _prints(self) -> dict[str, object]:
        values = {}
        for key, value in self.attributes.items():
            if key.startswith(("__", "@")) or issubclass(type(value), ModuleType):
                continue
            values[f"{self.name}.{key}"] = value
            if issubclass(type(value), type) and not self.is_library:
                members = type.__getattribute__(value, "__dict__")
                if members.get("__module__") == self.name:
                    own = (member for member in members if not member.startswith(_BOOKKEEPING))
                    values.update({f"{self.name}.{key}.{it}": members[it] for it in own})
        prints = {}
        for key, value in values.items():
            seen: list[object] = []
            depth = int(key in _SETTINGS) if self.is_library else DEPTH
            prints[key] = _fingerprint(value, depth, seen)
            self.alive.append(seen)
        return prints

    def changes(self) -> list[str]:
        """The names that are different now."""
        now = _Module(self.name, self.module)
        before, after = self.prints, now.prints
        if self.is_shallow:
            old, new = self.attributes, now.attributes
            if list(old) == list(new) and all(map(is_, old.values(), new.values())):
                return []
            before, after = self._prints(), now._prints()
        # Such a module adds names as they are asked for.
        keys = {*before} if "__getattr__" in now.attributes else {*before, *after}
        changed = {key for key in keys if before.get(key) != after.get(key)}
        # A class that was replaced stands for its attributes.
        outermost = (key for key in sorted(changed) if key.rpartition(".")[0] not in changed)
        return [key for key in outermost if not key.startswith(_NOISE)]


def _folder() -> str | None:
    try:
        return os.getcwd()
    except OSError:
        return None


class Snapshot:
    """The state of this process when it was made."""

    def __init__(self) -> None:
        loaded = list(sys.modules.items())
        self.modules = [_Module(*entry) for entry in loaded if not entry[0].startswith(_RUNNER)]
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
        for it in sorted(self.modules, key=lambda it: it.is_library):
            if sys.modules.get(it.name) is not it.module:
                found.append(("global", f"sys.modules[{it.name!r}]"))
            found += [("global", name) for name in it.changes()]
        return [{"kind": kind, "name": name} for kind, name in found]
