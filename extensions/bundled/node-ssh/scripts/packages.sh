# Arguments: an action, then the names of packages.
action=$1
shift
if command -v apt-get >/dev/null; then
  export DEBIAN_FRONTEND=noninteractive
  # Otherwise apt takes an unknown name with a dot or a plus for a regular expression, and installs every match.
  options="-o Dpkg::Options::=--force-confold -o APT::Cmd::Pattern-Only=true"
  case $action in
    installed) dpkg-query -W -f '${Package} ${Version} ${db:Status-Status}\n' -- "$@" ;;
    upgradable) apt-get -s dist-upgrade | sed -n 's/^Inst //p' ;;
    # Without --no-remove, apt would take away whatever conflicts, which nobody approved.
    install) apt-get -q update >/dev/null && apt-get -qy --no-remove $options install -- "$@" ;;
    upgrade) apt-get -q update >/dev/null && apt-get -qy --no-remove $options --only-upgrade install -- "$@" ;;
    # dpkg refuses where others depend on a package, and apt would remove those too.
    remove) dpkg --remove -- "$@" ;;
  esac
elif command -v dnf >/dev/null; then
  case $action in
    installed) rpm -q -- "$@" ;;
    upgradable) dnf -q list --upgrades ;;
    install | upgrade) dnf -y "$action" "$@" ;;
    remove) rpm -e -- "$@" ;;
  esac
else
  echo "This host has neither apt nor dnf." >&2
  exit 127
fi
