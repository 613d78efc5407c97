"""The installer's way by podman. The base image is made here, since no registry may be in reach."""

from debian import Board, make_root, wait_for
from test_board import (
    BUS,
    EMULATOR,
    HOME,
    MAY_RAISE_LIMITS,
    PROFILE_LINES,
    journal,
    registers,
    start_emulator,
)

_PACKAGES = "systemd systemd-sysv libpam-systemd dbus udev sudo python3-pip python3-venv procps"
_LOW_LIMITS = '[containers]\ndefault_ulimits = ["nofile=1024:1024", "nproc=4096:4096"]\n'
# As the official image, it has ROS in the system's Python, and an entry point that sets it up.
_BASE_IMAGE = rf"""
set -e; apt-get install -y podman crun >/dev/null; cd /var/tmp/base
cat >ros_entrypoint.sh <<'END'
#!/bin/sh
libraries=/usr/local/lib$(printf :%s /usr/local/lib/python3*/dist-packages/ros_*.libs)
exec env _ROS_WHEELS_BOOTSTRAP_COMPLETE=1 LD_LIBRARY_PATH="$libraries" "$@"
END
chmod +x ros_entrypoint.sh; cp {HOME}/microduck/requirements/ros-wheels.txt .
ln -s dist-packages usr/local/lib/python3.13/site-packages  # the wheels write to both
export PIP_BREAK_SYSTEM_PACKAGES=1
chroot . pip install -q lark empy packaging
chroot . pip install -q --no-deps --require-hashes -r ros-wheels.txt
tar c . | podman import - localhost/base
"""


def test_the_unit_walks_the_duck_from_a_container_and_keeps_hold_of_it(folder):
    root = make_root(folder / "podman", [*_PACKAGES.split(), "ca-certificates"])
    make_root(root / "var/tmp/base", ["python3-pip", "libpython3.13", "ca-certificates"])
    with Board(root) as board:
        board.as_root("apt-get update")
        board.as_root(_BASE_IMAGE)
        if not MAY_RAISE_LIMITS:
            (root / "etc/containers/containers.conf").write_text(_LOW_LIMITS)
        install = f"microduck/board/install.sh --container --robot hd1910 --port {BUS}"
        assert "Installed." in board.sudo(f"env BASE_IMAGE=localhost/base {install}")
        if not MAY_RAISE_LIMITS:
            board.as_root("sed -i 's/--ulimit [^ ]*//g' /usr/local/bin/microduck")
        with (root / HOME[1:] / "duck.yaml").open("a") as profile:
            profile.write(PROFILE_LINES)
        board.login(
            f"python3 -m venv emulator && {EMULATOR}/pip install -q './microduck[sim,hardware]'"
        )
        start_emulator(board)
        board.as_root("echo ARGS=--enable >>/etc/default/microduck; systemctl start microduck")
        wait_for(lambda: "running: " in journal(board), "walk", 120)
        assert "microduck.service" in board.as_root(
            "cat /proc/$(pgrep -f '[r]un_node driver' | tail -1)/cgroup"
        )
        assert "confirmed it" in board.login("microduck estop")
        board.as_root("systemctl kill --signal=KILL microduck; systemctl stop microduck")
        assert board.as_root("pgrep -f '[r]un_node driver'; true") == ""
        assert registers(board) == ["0"]
