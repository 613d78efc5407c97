"""Compiling the simulator's inner loops with numba."""

import sys
from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeVar, cast

import numba

FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])


def compiler(**options: Any) -> Callable[[FunctionT], FunctionT]:
    """A decorator, with these options of numba's."""
    njit = partial(numba.njit, error_model="numpy", **options)

    def compile_(func: FunctionT) -> FunctionT:
        try:
            return cast(FunctionT, njit(func, cache=True))
        except RuntimeError:  # neither the install nor the home folder can be written
            _say_once()
            return cast(FunctionT, njit(func))

    return compile_


compiled = compiler(fastmath={"arcp", "contract"})


@cache
def _say_once() -> None:
    print(
        "note: there is no folder to keep the compiled simulator in, so each start takes longer. "
        "Set NUMBA_CACHE_DIR to a folder that can be written.",
        file=sys.stderr,
    )
