"""An import hook that serves the released names in the table."""

import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from pkgutil import resolve_name
from types import CodeType, ModuleType
from typing import Any

from microduck_core.compat.table import MODULES, NAMES


class ReleasedNames:
    """A released module is the very object that today's is, so patching one patches both."""

    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name in MODULES:
            return ModuleSpec(name, _MovedModule())  # type: ignore[arg-type]
        if name in NAMES and (spec := PathFinder.find_spec(name, path)) and spec.origin:
            spec.loader = _WithReleasedNames(name, spec.origin)
            return spec
        return None


def install() -> None:
    if ReleasedNames not in sys.meta_path:
        sys.meta_path.insert(0, ReleasedNames)


class _MovedModule:
    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        today = sys.modules[module.__name__] = import_module(MODULES[module.__name__])
        for name in NAMES.get(today.__name__, ()):
            if "." not in name:  # `import *` sees only what is in the module already
                setattr(today, name, getattr(today, name))

    def get_code(self, name: str) -> CodeType:
        """What `python -m` runs."""
        call = f"run_module({MODULES[name]!r}, run_name='__main__', alter_sys=True)"
        return compile(f"from runpy import run_module; {call}", name, "exec")


class _WithReleasedNames(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        super().exec_module(module)
        elsewhere = {}
        for released, today in NAMES[module.__name__].items():
            if "." in released:
                owner, member = released.split(".")
                setattr(getattr(module, owner), member, _member(today))
            elif ":" in today:
                elsewhere[released] = today
            else:
                setattr(module, released, getattr(module, today))
        if elsewhere:
            _import_on_use(module, elsewhere)


def _member(today: str) -> Any:
    if ":" in today:  # a method or a property that is kept outside its class
        return resolve_name(today)
    return property(
        lambda self: getattr(self, today), lambda self, value: setattr(self, today, value)
    )


def _import_on_use(module: ModuleType, elsewhere: dict[str, str]) -> None:
    """The other module may be heavy, or may import this one."""

    def find(name: str) -> Any:
        if name not in elsewhere:
            raise AttributeError(f"module {module.__name__!r} has no attribute {name!r}")
        return resolve_name(elsewhere[name])

    vars(module)["__getattr__"] = find
