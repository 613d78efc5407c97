import os
import subprocess
import sys

from rclpy.logging import get_logger

from microduck_core.ros.log import Log


def test_a_log_that_nobody_reads_holds_nothing_up_and_repeats_are_thinned(monkeypatch):
    reader, writer = os.pipe()
    with open(writer, "w") as stderr, open(reader) as unread:
        monkeypatch.setattr(sys, "stderr", stderr)
        log = Log(get_logger("test_log"))
        for count in range(100):
            log.warning_now_and_then("again", count)
        for _ in range(2000):  # far more than a pipe holds
            log.info("x" * 1000)
        first, second = unread.readline(), unread.readline()
        unread.close()
        log.close()
    assert (first.endswith("[test_log]: again: 0\n"), "xxx" in second) == (True, True)


def test_a_polled_subscription_does_not_keep_dds_running_after_the_node():
    script = """
from pathlib import Path
from std_msgs.msg import String
from microduck_core.ros.polled_subscription import PolledSubscription
from microduck_core.ros.runtime import ros_runtime
from microduck_core.system.stopping import StopRequest
def listens():
    return any("dds.udp" in each.read_text() for each in Path("/proc/self/task").glob("*/comm"))
with ros_runtime("reader", StopRequest()) as runtime:
    subscription = PolledSubscription(runtime.node, String, "letters")
    print(listens())
print(listens())
"""
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [b"True", b"False"]
