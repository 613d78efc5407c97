"""How far, and how often, DDS looks for other nodes."""

import os
import sys
from pathlib import Path

_FAST_DDS_PROFILE = Path(__file__).parents[1] / "data" / "fastdds.xml"
RANGE_VARIABLE = "ROS_AUTOMATIC_DISCOVERY_RANGE"


def set_discovery_range(network: bool) -> None:
    """Call before ROS starts. A stricter setting of the user's stays, and is then pointed out.

    SUBNET is no wish of theirs: sourcing ROS sets it.
    """
    theirs, setting = os.environ.get(RANGE_VARIABLE) or "SUBNET", RANGE_VARIABLE
    if theirs != "OFF" and os.environ.get("ROS_LOCALHOST_ONLY") == "1":
        theirs, setting = "1", "ROS_LOCALHOST_ONLY"
    if theirs == "OFF":
        print(f"{setting} is OFF, so the nodes cannot find each other.", file=sys.stderr)
    elif network and theirs in ("SUBNET", "SYSTEM_DEFAULT"):
        os.environ[RANGE_VARIABLE] = theirs
    else:
        os.environ[RANGE_VARIABLE] = "LOCALHOST"
        if network:
            remedy = "Unset it to reach other machines."
            print(f"{setting} is {theirs}, which overrules network. {remedy}", file=sys.stderr)
    if "FASTDDS_DEFAULT_PROFILES_FILE" not in os.environ:  # a user's own, under either name, wins
        os.environ.setdefault("FASTRTPS_DEFAULT_PROFILES_FILE", str(_FAST_DDS_PROFILE))
