import os

import pytest

from microduck_core.system.discovery import RANGE_VARIABLE, set_discovery_range


@pytest.mark.parametrize(
    ("theirs", "network", "wanted", "remark"),
    [
        ({}, True, "SUBNET", ""),
        ({}, False, "LOCALHOST", ""),
        ({RANGE_VARIABLE: "OFF"}, False, "OFF", "cannot find each other"),
        ({RANGE_VARIABLE: "OFF"}, True, "OFF", "cannot find each other"),
        ({RANGE_VARIABLE: "LOCALHOST"}, True, "LOCALHOST", "overrules network"),
        ({RANGE_VARIABLE: "SYSTEM_DEFAULT"}, True, "SYSTEM_DEFAULT", ""),
        ({RANGE_VARIABLE: "SYSTEM_DEFAULT"}, False, "LOCALHOST", ""),
        ({RANGE_VARIABLE: "SUBNET", "ROS_LOCALHOST_ONLY": "1"}, True, "LOCALHOST", "_ONLY is 1"),
    ],
)
def test_the_stricter_setting_wins_and_the_user_is_told(
    monkeypatch, capsys, theirs, network, wanted, remark
):
    monkeypatch.setattr(os, "environ", dict(theirs))  # a plain dict, which no real node can see
    set_discovery_range(network)
    assert os.environ[RANGE_VARIABLE] == wanted
    said = capsys.readouterr().err
    assert remark in said if remark else not said
