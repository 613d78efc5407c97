#!/bin/sh
# Installs the stack on the robot's computer. It may be run again, and --undo takes it away.
#   sudo board/install.sh [--robot hd1910] [--user NAME] [--container] [--dry-run] [--undo]
set -eu

source_folder=$(cd "$(dirname "$0")/.." && pwd)
root=${DESTDIR:-}  # puts the files under another root
robot=official user=${SUDO_USER:-} way='' undo='' dry=''
image=localhost/microduck
ros_setup=/opt/ros/jazzy/setup.sh
home=/opt/microduck
command=/usr/local/bin/microduck
unit=/etc/systemd/system/microduck.service
rules=/etc/udev/rules.d/99-microduck.rules
limits=/etc/security/limits.d/microduck.conf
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

while [ $# -gt 0 ]; do
  case $1 in
    --robot | --user)
      [ $# -gt 1 ] || fail "$1 needs a value."
      if [ "$1" = --robot ]; then robot=$2; else user=$2; fi
      shift ;;
    --container) way=container ;;
    --dry-run) dry=yes ;;
    --undo) undo=yes ;;
    -h | --help) sed -n '2,3s/^# *//p' "$0"; exit 0 ;;
    *) fail "there is no option '$1'. See --help." ;;
  esac
  shift
done
[ "$dry$root" ] || [ "$(id -u)" = 0 ] || fail "this needs root. Run it with sudo."

if [ "$undo" ]; then
  if is_ours $unit; then run systemctl disable --now microduck; fi
  if grep -qs $image "$root$command"; then run podman rmi --ignore $image; fi
  for file in $command $unit $rules $limits; do
    if is_ours "$file"; then run rm "$root$file"; fi
  done
  run rm -rf "$root$home/venv"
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
for file in $command $unit $rules $limits; do
  [ ! -e "$root$file" ] || is_ours "$file" || fail "$file is there already, and is not from this installer. Move it away."
done
if [ -z "$way" ] && [ -e "$root$ros_setup" ]; then way=native; fi

run apt-get update
if [ "$way" = native ]; then
  run apt-get install -y python3-venv python3-dev gcc
  run python3 -m venv --system-site-packages "$root$home/venv"
  run "$root$home/venv/bin/pip" install "${source_folder}[hardware,record,gamepad]"
  write $command 755 <<END
#!/bin/sh
$mark
. $ros_setup
exec $home/venv/bin/microduck "\$@"
END
else
  run apt-get install -y podman
  run podman build --tag $image --file "$source_folder/board/Containerfile" "$source_folder"
  # The host's processes and sockets are shared, so that robotd is seen and estop finds the driver.
  write $command 755 <<END
#!/bin/sh
$mark
[ "\$(id -u)" = 0 ] || exec sudo --preserve-env=ROS_DOMAIN_ID $command "\$@"
terminal=; [ -t 0 ] && terminal=--tty
case \$PWD in "$user_home"/*) here=\$PWD ;; *) here="$user_home" ;; esac
exec podman run --rm --interactive \$terminal --privileged --network host --pid host \\
  --ulimit rtprio=41 --user $(id -u "$user"):$(id -g "$user") \\
  \$(getent group dialout input i2c | awk -F: '{print "--group-add", \$3}') \\
  --env ROS_DOMAIN_ID --env HOME="$user_home" --volume "$user_home:$user_home" --workdir "\$here" \\
  --volume /dev:/dev --volume /boot:/boot:ro --volume /tmp:/tmp $image "\$@"
END
fi

for group in dialout input i2c; do
  if getent group $group >/dev/null; then run usermod -aG $group "$user"; fi
done
printf '%s\n%s - rtprio 41\n' "$mark" "$user" | write $limits 644
{ echo "$mark"; cat "$source_folder/config/99-microduck.rules"; } | write $rules 644
service_user=$user
[ "$way" = native ] || service_user=root  # podman starts the container as the user
{ echo "$mark"; sed "s/^User=.*/User=$service_user/" "$source_folder/config/microduck.service"; } | write $unit 644
profile=$user_home/duck.yaml
if [ ! -e "$root$profile" ]; then
  printf 'format_version: 1\nextends: %s\nbus: {port: /dev/ttyS2}\n' "$robot" | write "$profile" 644
  run chown "$user:" "$root$profile"
fi
if [ ! -e "$root$settings" ]; then
  printf 'ROS_SETUP=/dev/null\nMICRODUCK=%s\nROBOT="%s"\nARGS=\n' $command "$profile" | write $settings 644
fi
run udevadm control --reload
run systemctl daemon-reload

report "Installed. The duck does not start by itself until: sudo systemctl enable --now microduck"
report "Log in again, so that your new groups count. Now the doctor looks at the robot:"
run "$root$command" doctor --robot "$profile" || echo "Mend that, and run: microduck doctor --robot $profile"
