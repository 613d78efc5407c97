from pathlib import Path

import pytest

PROJECT = Path(__file__).resolve().parents[2]
UPSTREAM = PROJECT.parent / "shared" / "upstream"

BENCH = PROJECT.parent / "shared" / "bench"
needs_bench = pytest.mark.skipif(
    not BENCH.is_dir(), reason="BAM's real recordings are not in ../shared/bench"
)
needs_upstream = pytest.mark.skipif(
    not UPSTREAM.is_dir(), reason="upstream's unlicensed policies are not in ../shared/upstream"
)
