# Each part starts with "## TITLE". A program that hangs or is missing spoils only its own part.
part() {
  echo "## $1"
  shift
  timeout 4 "$@" 2>&1 | tail -n 25 | cut -c 1-240
}
part "System" sh -c '. /etc/os-release; echo "$PRETTY_NAME, kernel $(uname -r)"'
part "Failed services" systemctl --failed --no-legend --plain
part "Kubelet's log" journalctl -u kubelet -n 25 --no-pager -q
part "Kernel warnings" dmesg --level=warn,err,crit
part "Disks" df -hl -x tmpfs -x devtmpfs -x overlay -x squashfs
# Names only: a command line can hold a password.
part "Busiest processes" sh -c 'ps -eo pid,pcpu,pmem,comm --sort=-pcpu | head -n 8'
