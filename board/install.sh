#!/bin/sh
# Installs the stack on the robot's computer. It may be run again, and --undo takes it away.
#   sudo board/install.sh [--robot hd1910] [--port PORT] [--user NAME] [--dry-run] [--undo]
#                         [--ros FOLDER | --ros wheels | --container]
set -eu

source_folder=$(cd "$(dirname "$0")/.." && pwd)
root=${DESTDIR:-}  # puts the files under another root
robot=official user=${SUDO_USER:-} port='' ros='' undo='' dry=''
image=localhost/microduck
home=/opt/microduck
extras=hardware,record,gamepad,dashboard,hub,plot,tof
command=/usr/local/bin/microduck
unit=/etc/systemd/system/microduck.service
rules=/etc/udev/rules.d/99-microduck.rules
limits=/etc/security/limits.d/microduck.conf
realtime=/etc/sysctl.d/90-microduck.conf
settings=/etc/default/microduck
mark='# Written by the MicroDuck installer.'

fail() { echo "install.sh: error: $1" >&2; exit 2; }
report() { [ "$dry" ] || echo "$1"; }
run() { if [ "$dry" ]; then echo "would run: $*"; else "$@"; fi; }
write() {
  if [ "$dry" ]; then cat >/dev/null; echo "would write: $1"; return; fi
  mkdir -p "$root$(dirname "$1")"
  cat >"$root$1.new" && chmod "$2" "$root$1.new" && mv "$root$1.new" "$root$1"
}
is_ours() { grep -qxF "$mark" "$root$1" 2>/dev/null; }
quoted() { printf "'%s'" "$(printf %s "$1" | sed "s/'/'\\\\''/g")"; }

while [ $# -gt 0 ]; do
  case $1 in
    --robot | --user | --port | --ros)
      [ $# -gt 1 ] || fail "$1 needs a value."
      case $1 in --robot) robot=$2 ;; --user) user=$2 ;; --port) port=$2 ;; *) ros=$2 ;; esac
      shift ;;
    --container) ros=container ;;
    --dry-run) dry=yes ;;
    --undo) undo=yes ;;
    -h | --help) sed -n '2,4s/^# //p' "$0"; exit 0 ;;
    *) fail "there is no option '$1'. See --help." ;;
  esac
  shift
done
[ "$dry$root" ] || [ "$(id -u)" = 0 ] || fail "this needs root. Run it with sudo."

if [ "$undo" ]; then
  if is_ours $unit; then run systemctl disable --now microduck; fi
  if grep -qs $image "$root$command"; then run podman rmi --ignore $image; fi
  for file in $command $unit $rules $limits $realtime; do
    if is_ours "$file"; then run rm "$root$file"; fi
  done
  run rm -rf "$root$home/venv" "$root$home/ros"
  run systemctl daemon-reload
  report "Removed. Your profile, recordings and $settings stay, as do the packages from apt."
  exit 0
fi

case $robot in official | factory | hd1910) ;; *) fail "--robot is official, factory or hd1910." ;; esac
command -v apt-get >/dev/null ||
  fail "there is no apt here. The factory image has no Python and cannot run this stack: on a laptop, run \`microduck up --backend robotd\` (docs/robotd.md)."
[ "$user" ] && [ "$user" != root ] || fail "the duck should not run as root. Give --user NAME."
user_home=$(getent passwd "$user" | cut -d: -f6)
[ "$user_home" ] || fail "there is no user '$user'. Give another with --user."
for file in $command $unit $rules $limits $realtime; do
  [ ! -e "$root$file" ] || is_ours "$file" || fail "$file is there already, and is not from this installer. Move it away."
done
[ "$dry$root" ] || ! systemctl is-active --quiet microduck ||
  fail "the duck is running from the files that this replaces. Hold it, and run: sudo systemctl stop microduck"

# ROS is where it was the last time, or else the first of these that this computer can have.
[ "$ros" ] || ros=$(cat "$root$home/ros" 2>/dev/null || true)
if [ -z "$ros" ]; then
  if [ -e "$root/opt/ros/jazzy/setup.sh" ]; then ros=$root/opt/ros/jazzy
  elif [ "$(uname -m)" = x86_64 ]; then ros=wheels
  else ros=container; fi
fi
python=python3 environment=''
case $ros in
  container) ;;
  wheels) [ "$(uname -m)" = x86_64 ] || fail "the ROS wheels are for x86_64 alone. Give --ros FOLDER, or --container." ;;
  *)
    ros=${ros%/setup.*sh}
    [ -e "$ros/setup.sh" ] || fail "there is no $ros/setup.sh. Give --ros the folder of a ROS 2 Jazzy install."
    ros=$(cd "$ros" && pwd)
    [ ! -x "$ros/bin/python3" ] || python=$ros/bin/python3  # a conda environment brings its own
    # What its setup script sets is written into the command. That is quicker than sourcing it
    # each time, and whatever else a shell has sourced then does no harm.
    for name in ROS_DISTRO AMENT_PREFIX_PATH LD_LIBRARY_PATH PYTHONPATH; do
      value=$(env -i PATH="$ros/bin:/usr/bin:/bin" AMENT_CURRENT_PREFIX="$ros" COLCON_CURRENT_PREFIX="$ros" \
        sh -c '. "$1/setup.sh" >&2; printenv "$2" || true' - "$ros" $name)
      case $name=$value in
        ROS_DISTRO= | ROS_DISTRO=jazzy | ROS_DISTRO=kilted) ;;
        ROS_DISTRO=*) fail "$ros is ROS 2 $value. Give --ros the folder of a Jazzy install." ;;
      esac
      environment="$environment $name=$(quoted "$value")"
    done ;;
esac

packages='python3-venv python3-dev gcc ca-certificates'
[ "$ros" != container ] || packages="$packages podman crun"
run apt-get update
# shellcheck disable=SC2086
run apt-get install -y --no-install-recommends $packages libc6-dev
[ "$ros" = "$(cat "$root$home/ros" 2>/dev/null)" ] || run rm -rf "$root$home/venv"
run "$python" -m venv --system-site-packages "$root$home/venv"
echo "$ros" | write $home/ros 644
# pip builds inside the folder that it is given, and must leave no files of root's in the clone.
build=$(mktemp -d)
trap 'rm -rf "$build"' EXIT
(cd "$source_folder" && run cp -r microduck_*/ board config launch resource scripts package.xml pyproject.toml setup.py LICENSE NOTICE "$build")
pip() { run "$root$home/venv/bin/pip" install --quiet --disable-pip-version-check "$@"; }

if [ "$ros" = container ]; then
  pip "${build}[hardware]"
  # The host's network, because Armbian installs no nftables, without which podman has none of its own.
  run podman build --network host --tag $image --file "$build/board/Containerfile" \
    ${BASE_IMAGE:+--build-arg BASE_IMAGE="$BASE_IMAGE"} "$build"
  write $command 755 <<END
#!/bin/sh
$mark
# A stop needs no ROS, so it never waits for a container or for a password.
case \${1:-} in estop | relax) exec $home/venv/bin/microduck "\$@" ;; esac
names=ROS_DOMAIN_ID,ROS_AUTOMATIC_DISCOVERY_RANGE,MICRODUCK_REALTIME,MICRODUCK_HOME
[ "\$(id -u)" = 0 ] || exec sudo --preserve-env=\$names $command "\$@"
terminal=; [ -t 0 ] && terminal=--tty
own=$(quoted "$user_home")
case \$PWD in "\$own"/*) here=\$PWD ;; *) here=\$own ;; esac
# Under systemd it stays in the unit's cgroup, so that stopping the unit stops the duck.
# The host's processes and sockets are shared, so that robotd is seen and estop finds the driver.
exec podman run --rm --interactive \$terminal \${INVOCATION_ID:+--cgroups=split} \\
  --privileged --network host --pid host --pids-limit=0 --ulimit rtprio=41 --ulimit memlock=-1:-1 \\
  --user $(id -u "$user"):$(id -g "$user") \\
  \$(getent group dialout input i2c robot | awk -F: '{print "--group-add", \$3}') \\
  \$(echo ",\$names" | sed 's/,/ --env /g') --env HOME="\$own" --volume "\$own:\$own" --workdir "\$here" \\
  \$(for path in /dev /boot /tmp /run/robotd.sock /run/tofd; do [ -e \$path ] && echo --volume \$path:\$path; done) \\
  $image "\$@"
END
else
  if [ "$ros" = wheels ]; then
    pip --no-deps --require-hashes --requirement "$source_folder/requirements/ros-wheels.txt"
    environment=' PYTHONPATH= AMENT_PREFIX_PATH= LD_LIBRARY_PATH='
  fi
  pip "${build}[$extras]"
  run sh -c "export$environment; exec \"\$0\" -c 'import rclpy, nav_msgs, std_srvs, trajectory_msgs'" "$root$home/venv/bin/python" ||
    fail "the ROS in $ros lacks rclpy or the common messages. Install its ros-core, or give another --ros."
  write $command 755 <<END
#!/bin/sh
$mark
export$environment
exec $home/venv/bin/microduck "\$@"
END
fi

for group in dialout input i2c robot; do
  if getent group $group >/dev/null; then run usermod -aG $group "$user"; fi
done
printf '%s\n' "$mark" "$user - rtprio 41" "$user - memlock unlimited" | write $limits 644
# Such a kernel, like Radxa's, refuses real-time priority to every unit and every login otherwise.
if { zcat "$root/proc/config.gz" || cat "$root/boot/config-$(uname -r)"; } 2>/dev/null | grep -qx CONFIG_RT_GROUP_SCHED=y; then
  printf '%s\nkernel.sched_rt_runtime_us = -1\n' "$mark" | write $realtime 644
  run sh -c '{ echo -1 >"$0"; } 2>/dev/null' "$root/proc/sys/kernel/sched_rt_runtime_us" ||
    echo "Real-time priority will be allowed after a reboot."
fi
{ echo "$mark"; cat "$source_folder/config/99-microduck.rules"; } | write $rules 644
service_user=$user
[ "$ros" != container ] || service_user=root  # podman starts the container as the user
{
  echo "$mark"
  sed -e "s/^User=.*/User=$service_user/" -e "s|^WorkingDirectory=.*|WorkingDirectory=$user_home|" \
    "$source_folder/config/microduck.service"
} | write $unit 644
profile=$user_home/duck.yaml
if [ ! -e "$root$profile" ]; then
  # Only a Radxa is known to have the bus on a UART. The udev rule names a USB adapter.
  if [ -z "$port" ] && grep -qs radxa "$root/proc/device-tree/compatible"; then port=/dev/ttyS2; fi
  printf "format_version: 1\nextends: %s\nbus: {port: '%s'}\n" "$robot" \
    "$(printf %s "${port:-/dev/microduck}" | sed "s/'/''/g")" | write "$profile" 644
  run chown "$user:" "$root$profile"
elif [ "$port" ]; then
  echo "$profile is there already, so it keeps its port. To change that: microduck setup --port $port --out $profile"
fi
if [ ! -e "$root$settings" ]; then
  printf 'ROS_SETUP=/dev/null\nMICRODUCK=%s\nROBOT="%s"\nARGS=\n' $command "$profile" | write $settings 644
fi
run udevadm control --reload || echo "Plug the adapter in again after a reboot, for its name /dev/microduck."
run systemctl daemon-reload

report "Installed. The duck does not start by itself until: sudo systemctl enable --now microduck"
report "Log in again, so that your new groups count. Then run: microduck setup --out $profile"
