# Arguments: an action, then the names of packages.
action=$1
shift
if command -v apt-get >/dev/null; then
  export DEBIAN_FRONTEND=noninteractive
  keep=Dpkg::Options::=--force-confold
  case $action in
    installed) dpkg-query -W -f '${Package} ${Version} ${db:Status-Status}\n' -- "$@" ;;
    upgradable) apt-get -s dist-upgrade | sed -n 's/^Inst //p' ;;
    # Without --no-remove, apt would take away whatever conflicts, which nobody approved.
    install) apt-get -q update >/dev/null && apt-get -qy --no-remove -o $keep install -- "$@" ;;
    upgrade) apt-get -q update >/dev/null && apt-get -qy --no-remove -o $keep --only-upgrade install -- "$@" ;;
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
