import runpy

import numba

from microduck_sim import jit


def test_with_nowhere_to_cache_it_compiles_all_the_same_and_says_so_once(
    tmp_path, monkeypatch, capsys
):
    # Root may write anywhere, but nobody can make a folder where a file is.
    (blocked := tmp_path / "__pycache__").touch()
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(blocked))
    monkeypatch.setenv("XDG_CACHE_HOME", str(blocked))
    (source := tmp_path / "loops.py").write_text("def double(x): return 2 * x")
    double = runpy.run_path(str(source))["double"]
    jit._say_once.cache_clear()
    assert [jit.compiled(double)(21) for _ in range(2)] == [42, 42]
    assert capsys.readouterr().err.count("Set NUMBA_CACHE_DIR") == 1
