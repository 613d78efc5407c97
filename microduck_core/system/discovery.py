"""How far, and how often, DDS looks for other nodes."""

import os
from pathlib import Path

_FAST_DDS_PROFILE = Path(__file__).parents[1] / "data" / "fastdds.xml"


def set_discovery_range(network: bool) -> None:
    """Call before ROS starts.

    The variable is overwritten, because sourcing ROS sets it to SUBNET without the user asking.
    """
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "SUBNET" if network else "LOCALHOST"
    if "FASTDDS_DEFAULT_PROFILES_FILE" not in os.environ:  # a user's own, under either name, wins
        os.environ.setdefault("FASTRTPS_DEFAULT_PROFILES_FILE", str(_FAST_DDS_PROFILE))
