"""The `microduck` command, and which nodes make up a robot."""

from typing import TYPE_CHECKING

# Importing microduck_core also installs the hook that serves the released names.
from microduck_core.system.exports import lazy_exports

if TYPE_CHECKING:
    from microduck_bringup.client import DuckClient, connect
    from microduck_bringup.robot import NodeSpec, RobotArguments, nodes_for
else:
    __getattr__, __dir__ = lazy_exports(__name__)

__all__ = ["DuckClient", "NodeSpec", "RobotArguments", "connect", "nodes_for"]
