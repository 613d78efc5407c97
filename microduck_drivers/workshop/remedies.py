"""Making the commands that a message suggests fit to paste."""

import os
import re
import shlex

# Those that take --robot and --port.
_COMMAND = re.compile(
    r"`(microduck (?:scan|setup-servo|calibrate|doctor|check-joints|relax|estop)\b[^`]*)`"
)


def pasteable(text: str, robot: str, port: str) -> str:
    """Give each command the `--robot` and `--port` of this run. An empty one was not given."""

    def completed(found: re.Match[str]) -> str:
        command = found[1]
        flags = [] if " --robot" in command else _flag("--robot", robot)  # it may name a new one
        # A scan is for finding the port when the given one is wrong.
        if port and (os.path.exists(port) or command != "microduck scan"):
            command = command.removesuffix(" --port")
            flags += _flag("--port", port)
        return f"`{' '.join([command, *map(shlex.quote, flags)])}`"

    return _COMMAND.sub(completed, text)


def _flag(name: str, value: str) -> list[str]:
    if value.startswith("-"):
        return [f"{name}={value}"]
    return [name, value] if value else []
