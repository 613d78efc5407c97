"""The folder where the stack keeps a user's files."""

import os
from pathlib import Path


def home_folder() -> Path:
    if home := os.environ.get("MICRODUCK_HOME"):
        return Path(home).expanduser().absolute()
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share") / "microduck"


def running_file(kind: str, namespace: str) -> Path:
    """A path that belongs to one duck while it runs."""
    domain_id = os.environ.get("ROS_DOMAIN_ID") or "0"
    name = "-".join([kind, domain_id, *filter(None, namespace.split("/"))])
    return home_folder() / "run" / name


def virtual_link(namespace: str) -> Path:
    """Where a duck's virtual bus appears, unless the user names a place."""
    return running_file("bus", namespace)
