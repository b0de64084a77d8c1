# One line for each figure.
echo "cpus $(nproc)"
echo "load $(cut -d' ' -f1 /proc/loadavg)"
echo "uptime $(cut -d. -f1 /proc/uptime)"
awk '/^MemTotal:/ {print "memory", $2} /^MemAvailable:/ {print "available", $2}' /proc/meminfo
df -Pk / | awk 'NR == 2 {print "disk", $5 + 0}'
