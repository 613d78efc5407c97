import contextlib
import json
import subprocess
import sys

import psutil

from microduck_bringup.cli import main

MICRODUCK = [sys.executable, "-m", "microduck_bringup"]


def microduck(*words, **options):
    """Run the command as a user would. No mistake of theirs may end in a traceback."""
    done = subprocess.run(
        [*MICRODUCK, *map(str, words)], capture_output=True, text=True, timeout=120, **options
    )
    assert "Traceback" not in done.stderr, done.stderr
    return done


def in_process(capsys, *words):
    """The same command without a new process. Returns its status, and its JSON or its error."""
    status = main([*map(str, words), "--json"])
    printed = capsys.readouterr()
    return status, json.loads(printed.out) if status == 0 else printed.err


def nodes_of(process):
    nodes = {}
    for child in psutil.Process(process.pid).children(recursive=True):
        with contextlib.suppress(psutil.NoSuchProcess, IndexError):  # one that has just ended
            nodes[child.cmdline()[4]] = child
    return nodes


def microduck_json(*words):
    done = microduck(*words, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
