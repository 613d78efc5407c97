from pathlib import Path

import pytest

PROJECT = Path(__file__).resolve().parents[2]
UPSTREAM = PROJECT.parent / "shared" / "upstream"

needs_upstream = pytest.mark.skipif(
    not UPSTREAM.is_dir(), reason="upstream's unlicensed policies are not in ../shared/upstream"
)
