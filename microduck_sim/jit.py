"""Compiling the simulator's inner loops with numba."""

import sys
from collections.abc import Callable
from functools import cache, partial
from typing import Any, TypeVar, cast

import numba

FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])
_njit = partial(numba.njit, error_model="numpy", fastmath={"arcp", "contract"})


def compiled(function: FunctionT) -> FunctionT:
    try:
        return cast(FunctionT, _njit(function, cache=True))
    except RuntimeError:  # neither the install nor the home folder can be written
        _say_once()
        return cast(FunctionT, _njit(function))


@cache
def _say_once() -> None:
    print(
        "note: there is no folder to keep the compiled simulator in, so each start takes longer. "
        "Set NUMBA_CACHE_DIR to a folder that can be written.",
        file=sys.stderr,
    )
