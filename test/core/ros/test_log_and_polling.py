import os
import signal
import subprocess
import sys

import pytest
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


def test_a_node_ends_only_once_a_busy_listener_has_its_last_report():
    script = """
import sys
from std_msgs.msg import String
from microduck_core.ros import qos, runtime as module
from microduck_core.system.stopping import StopRequest
module._LAST_REPORTS_S = 60
with module.ros_runtime(sys.argv[1], StopRequest()) as runtime:
    if sys.argv[1] == "speaker":
        publisher = runtime.node.create_publisher(String, "state", qos.LATCHED)
        for line in sys.stdin:
            publisher.publish(String(data=line.strip()))
    else:
        say = lambda message: print(message.data, flush=True)
        runtime.node.create_subscription(String, "state", say, qos.LATCHED)
        for _ in range(600):
            runtime.spin_once(0.1)
"""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "bufsize": 0}
    with (
        subprocess.Popen([sys.executable, "-c", script, "speaker"], **pipes) as speaker,
        subprocess.Popen([sys.executable, "-c", script, "listener"], **pipes) as listener,
    ):
        try:
            speaker.stdin.write(b"on\n")
            assert listener.stdout.readline() == b"on\n"
            listener.send_signal(signal.SIGSTOP)
            os.waitpid(listener.pid, os.WUNTRACED)
            speaker.stdin.write(b"off\n")
            speaker.stdin.close()
            with pytest.raises(subprocess.TimeoutExpired):
                speaker.wait(1)
            listener.send_signal(signal.SIGCONT)
            assert (listener.stdout.readline(), speaker.wait(60)) == (b"off\n", 0)
        finally:
            listener.kill()
