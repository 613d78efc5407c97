"""A package's public names, each imported when it is first used."""

import sys
from collections.abc import Callable
from importlib import import_module


def lazy_exports(package: str) -> tuple[Callable[[str], object], Callable[[], list[str]]]:
    """The package's `__getattr__` and `__dir__`.

    A name in its `__all__` comes from where the package imports it under `TYPE_CHECKING`, so an
    editor and a running program see the same thing.
    """
    module = sys.modules[package]

    def find(name: str) -> object:
        if name not in module.__all__:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        import ast
        import inspect

        (source,) = (
            str(node.module)
            for node in ast.walk(ast.parse(inspect.getsource(module)))
            if isinstance(node, ast.ImportFrom) and name in (each.name for each in node.names)
        )
        value = vars(module)[name] = getattr(import_module(source), name)
        return value

    return find, lambda: sorted({*vars(module), *module.__all__})
