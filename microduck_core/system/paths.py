"""The folder where the stack keeps a user's files."""

import os
from pathlib import Path


def home_folder() -> Path:
    if home := os.environ.get("MICRODUCK_HOME"):
        return Path(os.path.expanduser(home)).absolute()
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share") / "microduck"


def duck_key(namespace: str) -> str:
    """What tells one running duck from another, fit for a file's name."""
    domain_id = os.environ.get("ROS_DOMAIN_ID") or "0"
    return "-".join([domain_id, *filter(None, namespace.split("/"))])


def virtual_link(namespace: str) -> Path:
    """Where a duck's virtual bus appears, unless the user names a place."""
    return home_folder() / "run" / f"bus-{duck_key(namespace)}"
