# Runs a package manager so that what it installs is neither started now nor enabled for the next boot.
# The first argument is the folder that stands for /, and the rest are the command.
set -eu
policy=$1/usr/sbin/policy-rc.d
preset=$1/run/systemd/system-preset/00-chat-switchboard-tests.preset
aside=$policy.before-chat-switchboard-tests
shift

restore() {
  rm -f "$policy" "$preset"
  if [ -e "$aside" ] || [ -L "$aside" ]; then mv "$aside" "$policy"; fi
}

# Two at once would each take the other's policy for the machine's own.
exec 9<"$(dirname "$policy")"
flock 9
mkdir -p "$(dirname "$preset")"
# A run that was killed has left its own policy there.
if ! grep -qs chat-switchboard-tests "$policy" && { [ -e "$policy" ] || [ -L "$policy" ]; }; then
  mv "$policy" "$aside"
fi
trap restore EXIT
trap 'exit 1' HUP INT TERM
printf '#!/bin/sh\n# Left by chat-switchboard-tests, and safe to remove.\nexit 101\n' >"$policy"
chmod 755 "$policy"
echo 'disable *' >"$preset"
"$@" 9<&-
